// What the two ends of a tunnel need from the system, and the reasons for which they drop a packet.
#pragma once

#include <functional>

#include "core/bytes/counters.h"
#include "core/bytes/ip_endpoint.h"
#include "core/room/room_secret.h"

namespace relan::tunnel {

// Socket 0 is the main socket, which the DHT knows. Sockets 1 to kSpareSockets are for guessing ports.
inline constexpr uint16_t kSpareSockets = 256;

// One of our UDP sockets, and an address that it exchanges packets with.
struct Path {
  uint16_t socket = 0;
  IpEndpoint remote;

  friend bool operator==(const Path&, const Path&) = default;
};

enum class Drop : uint8_t {
  kMalformed,
  kForged,
  kReplayed,
  kUnknownSession,
  kTooManySessions,
  kTooManyGuests,  // that wait for a punch at once
  kAnswerRate,
  kSendFailed,
  kTooManyChannels,
  kUnknownChannel,
  kNoTunnel,  // a local connection or datagram found no open tunnel, or no free stream in it
  kCount,
};

constexpr std::string_view name(Drop drop) {
  constexpr std::array<std::string_view, static_cast<size_t>(Drop::kCount)> kNames{
      "tunnel_malformed",         "tunnel_forged",          "tunnel_replayed",    "tunnel_unknown_session",
      "tunnel_too_many_sessions", "tunnel_too_many_guests", "tunnel_answer_rate", "tunnel_send_failed",
      "tunnel_too_many_channels", "tunnel_unknown_channel", "tunnel_not_open"};
  return kNames[static_cast<size_t>(drop)];
}

using Drops = Counters<Drop>;

struct Setup {
  room::RoomSecret secret;
  crypto::RandomBytes random;
  std::function<std::array<uint8_t, 20>(ByteView)> sha1;
  // Opens the path's socket if necessary.
  std::function<void(const Path&, ByteView packet)> send;

  [[nodiscard]] uint32_t random_number() const {
    std::array<uint8_t, 4> bytes{};
    random(bytes);
    return Reader(bytes).u32();
  }
};

}  // namespace relan::tunnel
