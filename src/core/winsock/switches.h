// Parses the switches: the RELAN_* settings of the WinSock emulation. See docs/porters/porting.md.
#pragma once

#include <array>
#include <functional>

#include "core/bytes/address.h"
#include "core/lan/names.h"
#include "core/link/invite.h"

namespace relan::winsock {

// Every switch that this module reads, without the prefix. The relan program refuses other RELAN_ variables.
inline constexpr auto kSwitchNames =
    std::to_array<std::string_view>({"URL", "RELAY", "ROOM", "NAME", "OFFLINE", "PORTMAP", "ADAPTER_IP",
                                     "LANSIM", "NETTRACE", "NETDROP", "ALIAS"});

struct Switches {
  std::optional<link::Invite> invite;
  std::string name = "player";
  bool offline = false;                                // opening a socket fails with WSAENETDOWN
  std::vector<std::pair<uint16_t, uint16_t>> portmap;  // the port that the game binds, and its replacement
  std::optional<Ipv4> adapter_ip;                      // a fake address for every adapter to report
  uint8_t lansim = 0;               // our instance number on a LAN simulated on loopback, or 0
  uint8_t trace = 0;                // 1 logs socket calls; 2 also logs their data
  bool netdrop = false;             // drop incoming unicast datagrams, for testing
  std::vector<lan::Alias> aliases;  // host names that resolve to a member's name
};

struct SwitchValue {
  std::string label;  // the name used in messages, such as "RELAN_PORTMAP"
  std::string value;  // empty if unset
};

// Looks up a switch by its name without the prefix. "URL" holds an invite. For a plain room, "RELAY" and
// "ROOM" together can replace "URL".
using SwitchLookup = std::function<SwitchValue(std::string_view key)>;

// On error, both functions return a complete message that names the switch.
std::variant<std::optional<link::Invite>, std::string> read_invite(const SwitchLookup& settings,
                                                                   std::string_view default_room);
std::variant<Switches, std::string> read_switches(const SwitchLookup& settings,
                                                  std::string_view default_room);

}  // namespace relan::winsock
