// Encodes and parses the packets with which a member finds the room's relay on its own LAN, without the DHT.
// docs/contributors/reaching.md has the bytes.
#pragma once

#include "core/room/room_secret.h"

namespace relan::tunnel {

inline constexpr uint16_t kLanSearchPort = 29301;

// A query and its answer have the same size, so a forged source address gains nothing.
struct LanMessage {
  // Returns nullopt unless a holder of `secret` has made the packet.
  static std::optional<LanMessage> decode(const room::RoomSecret& secret, ByteView packet);
  [[nodiscard]] Bytes encode(const room::RoomSecret& secret) const;

  [[nodiscard]] bool is_query() const { return port == 0; }

  uint64_t nonce = 0;  // an answer repeats the query's
  uint64_t rank = 0;   // in a query, the rank that a relay must be below; in an answer, the relay's
  uint16_t port = 0;   // the relay's TCP port

  friend bool operator==(const LanMessage&, const LanMessage&) = default;
};

}  // namespace relan::tunnel
