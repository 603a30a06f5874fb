// The types that describe how packets reach a peer, and what is known about our own NAT.
#pragma once

#include <string_view>

#include "core/bytes/ip_endpoint.h"
#include "core/bytes/time.h"

namespace relan::paths {

enum class PathKind : uint8_t { kRelayTcp, kRelayUdp, kDirect };

struct Route {
  PathKind kind = PathKind::kRelayTcp;
  IpEndpoint address;  // the peer's; set only for kDirect

  friend bool operator==(const Route&, const Route&) = default;
};

// The path that our datagrams to one peer take.
struct PathStatus {
  Route route;
  std::optional<Duration> rtt;  // these three are set only for a UDP path
  std::optional<double> loss;   // the share of our packets that was lost, before repair
  bool repairing = false;       // datagrams are being repeated
};

enum class NatKind : uint8_t {
  kUnknown,          // nobody on the internet has reported our address
  kNone,             // our own address is public
  kCone,             // the router keeps our port, or uses one public port for all destinations
  kLikelySymmetric,  // the router changes our port, and only one destination has reported that port
  kSymmetric,        // the router uses another public port for each destination
  kNoUdp,            // the relay's UDP port does not answer
};

// The state of the relay's UDP port.
enum class RelayUdp : uint8_t {
  kUnused,   // the relay offers none, its address is unknown, or we have no UDP socket
  kPending,  // the first answer is still awaited
  kAnswers,
  kSilent,
};

struct NatStatus {
  NatKind kind = NatKind::kUnknown;
  std::optional<IpEndpoint> public_address;
  RelayUdp relay_udp = RelayUdp::kUnused;
};

constexpr std::string_view name(PathKind kind) {
  constexpr std::array<std::string_view, 3> kNames{"relay_tcp", "relay_udp", "direct"};
  return kNames[static_cast<size_t>(kind)];
}

constexpr std::string_view name(NatKind kind) {
  constexpr std::array<std::string_view, 6> kNames{"unknown",          "none",      "cone",
                                                   "likely_symmetric", "symmetric", "no_udp"};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace relan::paths
