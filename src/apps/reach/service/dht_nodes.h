// The nodes from which a search of the DHT starts: the well-known ones or those of RELAN_DHT, and the nodes
// that were good in an earlier run.
#pragma once

#include <filesystem>
#include <variant>
#include <vector>

#include "core/bytes/ip_endpoint.h"
#include "core/link/url.h"

namespace relan::reach {

inline constexpr const char* kDhtVariable = "RELAN_DHT";

// The most nodes that RELAN_DHT may name, and that are remembered.
inline constexpr size_t kMaxDhtNodes = 32;

// Parses a list of HOST:PORT, with commas or white space between. The error is a sentence fragment.
std::variant<std::vector<link::HostPort>, std::string> parse_dht_nodes(std::string_view text);

struct DhtNodes {
  // Throws std::runtime_error, with advice, if RELAN_DHT is malformed.
  static DhtNodes from_environment();

  // A file that is missing, damaged or cannot be written only costs time, so neither function reports that.
  [[nodiscard]] std::vector<IpEndpoint> recall() const;
  void remember(const std::vector<IpEndpoint>& nodes) const;

  std::vector<link::HostPort> bootstrap;
  // Nodes are recalled only for the same kind of DHT, so that RELAN_DHT does not lead into the public one.
  bool is_public = true;
  std::filesystem::path file;  // empty if the player has no folder for caches
};

}  // namespace relan::reach
