#pragma once

#include <vector>

#include "core/bytes/ip_endpoint.h"

namespace relan::tunnel {

// The addresses at which one end of a tunnel may be reached. Each end publishes its contact in the DHT. All
// but `tcp` are addresses of the main socket.
struct Contact {
  static constexpr size_t kMaxFixed = 2;

  // Returns nullopt for a malformed contact. Leaves out any address that is not of the kind that its field
  // needs.
  static std::optional<Contact> decode(ByteView bytes);
  [[nodiscard]] Bytes encode() const;

  // The most likely public IPv4 address.
  [[nodiscard]] std::optional<IpEndpoint> public_ip() const {
    return fixed.empty() || is_symmetric() ? varying : std::optional(fixed.front());
  }
  // Whether DHT nodes have reported the IP address of `address` as this end's.
  [[nodiscard]] bool is_seen_at(const IpEndpoint& address) const;
  // Lying nodes can agree on a fixed endpoint at another address.
  [[nodiscard]] bool is_symmetric() const {
    return varying && std::ranges::count(fixed, varying->ip, &IpEndpoint::ip) == 0;
  }

  std::vector<IpEndpoint> fixed;      // public endpoints that several DHT nodes see
  std::optional<IpEndpoint> varying;  // the public address of a symmetric NAT; the port is meaningless
  std::optional<IpEndpoint> mapped;   // forwarded by the router
  std::optional<IpEndpoint> ipv6;
  std::optional<IpEndpoint> lan;  // the machine's own IPv4 address
  std::optional<IpEndpoint> tcp;  // where a host's relay may answer
  // A host's is the rank of its relay. A guest's is the rank that a host must be below. See room::kAnyRank.
  std::optional<uint64_t> rank;

  friend bool operator==(const Contact&, const Contact&) = default;
};

}  // namespace relan::tunnel
