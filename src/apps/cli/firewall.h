// Whether this computer's firewall lets other players reach the built-in relay.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace relan::cli {

// kRestricted means that only some adapters or remote addresses are let in, such as those of the local
// network.
enum class FirewallAccess : uint8_t { kUnknown, kAllowed, kRestricted, kBlocked };

struct FirewallState {
  [[nodiscard]] bool has(FirewallAccess access) const { return tcp == access || udp == access; }

  FirewallAccess tcp = FirewallAccess::kUnknown;
  FirewallAccess udp = FirewallAccess::kUnknown;
};

// Asks Windows' own firewall about this program. A port that is not given, and any on Linux, is kUnknown.
#ifdef _WIN32
FirewallState ask_firewall(uint16_t tcp_port, std::optional<uint16_t> udp_port);
#else
inline FirewallState ask_firewall(uint16_t /*tcp_port*/, std::optional<uint16_t> /*udp_port*/) { return {}; }
#endif

// Returns what the firewall keeps out and what to do about that, or nullopt if nothing is known to be kept
// out.
std::optional<std::string> describe_firewall_problem(FirewallState state);

}  // namespace relan::cli
