// Parses a WinSock host's switches, set by the application or the player. See docs/porters/porting.md.
#pragma once

#include <functional>

#include "core/bytes/address.h"
#include "core/lan/names.h"
#include "core/link/url.h"

namespace relan::winsock {

struct Switches {
  std::optional<link::Url> url;
  std::string name = "player";
  bool offline = false;
  std::vector<std::pair<uint16_t, uint16_t>> portmap;
  std::optional<Ipv4> adapter_ip;
  uint8_t lansim = 0;
  uint8_t trace = 0;
  bool netdrop = false;
  std::vector<lan::Alias> aliases;
};

struct SwitchValue {
  std::string label;  // the name used in messages, such as "RELAN_PORTMAP"
  std::string value;  // empty if unset
};

// Looks up a switch by its name without the prefix. "RELAY" and "ROOM" together can replace "URL".
using SwitchLookup = std::function<SwitchValue(std::string_view key)>;

// On error, both return a complete message that names the switch.
std::variant<std::optional<link::Url>, std::string> read_room_url(const SwitchLookup& settings,
                                                                  std::string_view default_room);
std::variant<Switches, std::string> read_switches(const SwitchLookup& settings,
                                                  std::string_view default_room);

}  // namespace relan::winsock
