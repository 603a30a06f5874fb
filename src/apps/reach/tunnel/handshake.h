// The packets that open a tunnel. A guest probes with HELLO, which the host answers with WELCOME: together
// they are a Noise NNpsk0 handshake. The host probes with KNOCK, which the guest answers with HELLO. All
// three have one size, so an answer is never larger than its cause.
#pragma once

#include "apps/reach/tunnel/setup.h"
#include "core/crypto/noise.h"

namespace relan::tunnel {

// A packet's first byte. The session's id follows. A packet of the DHT starts with 'd'.
enum class Type : uint8_t { kKnock = 0x10, kHello = 0x11, kWelcome = 0x12, kData = 0x13 };

using SessionId = uint32_t;
using TransportKeys = crypto::NoiseHandshake::TransportKeys;

inline constexpr size_t kPacketHeader = 1 + sizeof(SessionId);
inline constexpr size_t kProbeSize = kPacketHeader + sizeof(crypto::PublicKey) + crypto::kTagSize;

Bytes make_knock(const room::RoomSecret& secret, SessionId id);

// The guest's side.
class Initiator {
 public:
  Initiator(const Setup& setup, SessionId id);

  [[nodiscard]] ByteView hello() const { return hello_; }
  [[nodiscard]] bool is_knock(ByteView packet) const { return crypto::equal(packet, knock_); }
  // Returns nullopt for a forgery, after which another WELCOME may still be tried.
  [[nodiscard]] std::optional<TransportKeys> finish(ByteView welcome) const;

 private:
  crypto::NoiseHandshake noise_;
  Bytes hello_;
  Bytes knock_;
};

// The host's side, for any number of guests.
class Responder {
 public:
  struct Accepted {
    Bytes welcome;
    TransportKeys keys;
  };

  explicit Responder(const Setup& setup);

  // Returns nullopt for a forgery, which costs no operation on the curve.
  std::optional<Accepted> accept(SessionId id, ByteView hello);

 private:
  const Setup& setup_;
  crypto::KeyPair ephemeral_;  // for the next authentic HELLO
};

}  // namespace relan::tunnel
