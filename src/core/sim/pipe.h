// Simulated TCP connections, with delay, limited bandwidth and outages.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "core/bytes/byte_queue.h"
#include "core/bytes/time.h"
#include "core/sim/random.h"

namespace relan::sim {

// Traffic shaping, applied to each direction.
struct Shape {
  Duration delay = std::chrono::milliseconds(5);
  Duration jitter = std::chrono::milliseconds(2);  // maximum extra delay
  size_t bytes_per_second = 0;                     // 0 for no limit
  size_t max_chunk = 4 * kKiB;                     // bytes arrive in pieces of any size up to this
  size_t loss_per_mille = 0;                       // of droppable messages; see Pipe::loses_datagram()
};

// One direction of a simulated TCP connection: reliable, in order, and of bounded capacity.
class Pipe {
 public:
  // Model the kernel's send and receive buffers.
  static constexpr size_t kMaxUnsent = 16 * kKiB;
  static constexpr size_t kMaxUnread = 256 * kKiB;

  Pipe(const Shape& shape, uint64_t seed) : shape_(shape), random_(seed) {}

  // Consumes as much of `bytes` as fits.
  void write(ByteQueue& bytes, Time now);
  // Returns the next chunk that has arrived.
  std::optional<Bytes> read(Time now);

  void set_shape(const Shape& shape) { shape_ = shape; }
  // Draws whether the caller should discard a droppable message (room::Class::kDatagram), at the rate of
  // Shape::loss_per_mille. The pipe itself drops no messages.
  bool loses_datagram() { return shape_.loss_per_mille > 0 && random_.below(1000) < shape_.loss_per_mille; }

  // While stalled, nothing arrives and nothing is lost.
  void set_stalled(bool stalled) { stalled_ = stalled; }
  // Like FIN: the reader sees end-of-stream after the bytes already written.
  void close() { closed_ = true; }
  // Like RST: the reader sees end-of-stream at once, and bytes in flight are lost.
  void cut();

  [[nodiscard]] bool has_space() const { return closed_ || unsent_.size() < kMaxUnsent; }
  [[nodiscard]] bool empty() const { return unsent_.empty() && unread_.empty(); }
  [[nodiscard]] bool ended() const { return closed_ && !stalled_ && empty(); }
  // When the reader should call read() again.
  [[nodiscard]] Time next_deadline() const;

 private:
  struct Chunk {
    Time arrival;
    Bytes bytes;
  };

  void transmit(Time now);
  [[nodiscard]] bool can_transmit() const { return !unsent_.empty() && unread_bytes_ < kMaxUnread; }

  Shape shape_;
  Random random_;
  ByteQueue unsent_;
  std::deque<Chunk> unread_;
  size_t unread_bytes_ = 0;
  Time busy_until_;  // when the bandwidth limit allows the next chunk
  bool stalled_ = false;
  bool closed_ = false;
};

// Both directions between a client and the relay.
struct Wire {
  void set_stalled(bool stalled) {
    up.set_stalled(stalled);
    down.set_stalled(stalled);
  }

  void cut() {
    up.cut();
    down.cut();
  }

  Pipe up;    // from the client to the relay
  Pipe down;  // from the relay to the client
};

// The network path from one client to the relay, and the connections that use it.
struct Path {
  // Resets every connection at both ends.
  void cut() {
    for (const auto& wire : wires) wire->cut();
  }

  // Starts an outage, which stalls every connection. A connection attempt made meanwhile never completes.
  void go_down() {
    down = true;
    for (const auto& wire : wires) wire->set_stalled(true);
  }

  // Without `with_old_wires`, old connections stay stalled, as after an address change or a long TCP backoff.
  void restore(bool with_old_wires) {
    down = false;
    for (const auto& wire : wires) wire->set_stalled(!with_old_wires);
  }

  void reshape(const Shape& next) {
    shape = next;
    for (const auto& wire : wires) {
      wire->up.set_shape(next);
      wire->down.set_shape(next);
    }
  }

  Shape shape;
  std::vector<std::shared_ptr<Wire>> wires;  // oldest first
  size_t dials = 0;                          // connection attempts so far
  bool down = false;  // an outage is in progress; unrelated to the direction Wire::down
};

}  // namespace relan::sim
