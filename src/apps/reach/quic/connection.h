// Reliable, congestion-controlled byte streams over packets, by ngtcp2 (QUIC with BBR). Does no I/O.
//
// The caller has already authenticated the other end, and encrypts each packet, so QUIC runs without TLS and
// without encryption of its own. The caller also chooses the route, so QUIC sees one path that never changes.
#pragma once

#include <memory>
#include <optional>

#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"
#include "core/crypto/crypto.h"

namespace relan::quic {

inline constexpr size_t kMaxPacket = 1200;

using StreamId = int64_t;

class Connection : NonCopyable {
 public:
  enum class Role : uint8_t { kClient, kServer };

  // The most streams that are open at once. Only the client opens streams.
  static constexpr size_t kMaxStreams = 32;

  Connection(Role role, crypto::RandomBytes random, Time now);
  ~Connection();

  void handle_packet(ByteView packet, Time now);
  // Runs the timers, and returns the next packet to send, which is valid until the next call. Call this
  // function until it returns nullopt: after handle_packet(), after any call on a stream, and at the
  // deadline.
  std::optional<ByteView> poll_packet(Time now);
  [[nodiscard]] Time next_deadline() const;
  // For the next 2 s, limits the bytes in flight to what keeps the path's queue short. BBR alone lets that
  // queue grow to a round trip or more, which a game's datagrams would have to wait for.
  void yield_to_datagrams(Time now);
  // After a protocol error. There is no idle timeout: the caller decides when the other end is gone.
  [[nodiscard]] bool has_failed() const;

  // The client's open() returns nullopt until the handshake has finished, and at kMaxStreams.
  std::optional<StreamId> open();
  // The server's accept() returns each new stream once, when its first data has arrived.
  std::optional<StreamId> accept();

  // How many bytes write() takes now. Little unsent data is buffered, so that the writer can still reorder.
  [[nodiscard]] size_t space(StreamId id) const;
  void write(StreamId id, ByteView bytes);
  // Ends our direction after the written data.
  void finish(StreamId id);

  // The received bytes that have not been consumed. Consuming them lets the other end send more.
  [[nodiscard]] ByteView peek(StreamId id) const;
  void consume(StreamId id, size_t count);
  // Whether the other end has finished or reset the stream, and every received byte has been consumed.
  [[nodiscard]] bool at_end(StreamId id) const;

  // Releases the id, which must not be used again. Data before a finish() is still delivered. Without a
  // finish(), the stream is reset.
  void close(StreamId id);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace relan::quic
