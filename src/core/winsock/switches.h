// What a port or its player has chosen for a host. docs/porters/porting.md says what each switch means.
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

struct Setting {
  std::string label;  // what to call it in a message, such as "BLUR_PORTMAP"
  std::string value;  // empty if it is not set
};

// Takes a switch's name without its prefix. "RELAY" and "ROOM" together stand in for "URL".
using Settings = std::function<Setting(std::string_view key)>;

// Each error is a whole message, and names the switch.
std::variant<std::optional<link::Url>, std::string> read_room_url(const Settings& settings,
                                                                  std::string_view default_room);
std::variant<Switches, std::string> read_switches(const Settings& settings, std::string_view default_room);

}  // namespace relan::winsock
