#pragma once

#include "apps/reach/quic/connection.h"
#include "apps/reach/tunnel/handshake.h"
#include "core/crypto/replay_window.h"

namespace relan::tunnel {

// One open tunnel, at either end. Encrypts the packets of a QUIC connection, whose streams carry links, and
// the datagrams for the relay's UDP port, which pass no queue. Packets go to where the newest packet came
// from.
class Session : NonCopyable {
 public:
  // With IPv6 and UDP headers, a packet of this size fits every path's MTU.
  static constexpr size_t kMaxPacket = 1232;
  static constexpr size_t kMaxDatagram = 1200;
  // An empty packet is sent after this long without another, which also keeps both NATs open.
  static constexpr Duration kKeepAlive = std::chrono::milliseconds(500);
  // Without packets, a session stops counting as alive after the first time, and ends after the second.
  static constexpr Duration kSilence = std::chrono::seconds(2);
  static constexpr Duration kTimeout = std::chrono::seconds(60);

  struct Datagram {
    uint16_t channel = 0;  // stands for one socket of the guest
    ByteView data;         // valid until the next handle_packet()
  };

  struct Options {
    SessionId id = 0;
    bool is_host = false;
    TransportKeys keys;
    Path path;
  };

  Session(const Setup& setup, Drops& drops, const Options& options, Time now);

  // Takes a DATA packet.
  std::optional<Datagram> handle_packet(const Path& path, ByteView packet, Time now);
  void send_datagram(const Datagram& datagram, Time now);
  // Sends what is due. Call this function after using streams().
  void flush(Time now);
  [[nodiscard]] Time next_deadline() const;
  // Has both ends keep the path's queues short, for 2 s or a little longer.
  void yield_to_datagrams(Time now) { yields_until_ = now + std::chrono::seconds(2); }
  // Tells the other end, and ends the session.
  void close(Time now);

  quic::Connection& streams() { return quic_; }
  [[nodiscard]] SessionId id() const { return id_; }
  [[nodiscard]] const Path& path() const { return path_; }
  // Whether the other end has proved that it has the keys. A HELLO proves nothing, because it can be
  // replayed.
  [[nodiscard]] bool is_confirmed() const { return is_confirmed_; }
  [[nodiscard]] Time last_received() const { return last_received_; }
  [[nodiscard]] bool is_alive(Time now) const {
    return is_confirmed_ && now < last_received_ + kSilence && !has_ended(now);
  }
  [[nodiscard]] bool has_ended(Time now) const {
    return is_closed_ || quic_.has_failed() || now >= last_received_ + kTimeout;
  }

 private:
  enum class Content : uint8_t { kKeepAlive, kQuic, kDatagram, kClose };

  void send(Content content, Parts body, Time now);

  const Setup& setup_;
  Drops& drops_;
  SessionId id_;
  crypto::Key send_key_;
  crypto::Key receive_key_;
  uint64_t counter_ = 0;
  crypto::ReplayWindow received_;
  Path path_;
  quic::Connection quic_;
  bool is_confirmed_;
  bool is_closed_ = false;
  Time last_received_;
  Time next_keep_alive_;
  Time yields_until_;
  std::array<uint8_t, kMaxPacket> plain_{};
};

}  // namespace relan::tunnel
