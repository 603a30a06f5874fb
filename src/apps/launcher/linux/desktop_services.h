// Reads from a game's environment which of the desktop's services the game will connect to. Socket files work
// in every network namespace, so only TCP ports and abstract Unix sockets matter here.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/launcher/common/steam.h"

namespace relan::launcher {

inline constexpr uint16_t kFirstDisplayPort = 6000;

using DesktopVariables = std::map<std::string, std::string, std::less<>>;

// Returns those of the caller's environment variables that the functions below read.
DesktopVariables desktop_variables();

// A service outside the room. The game connects to `port` on its own loopback, or else to `abstract_name`.
struct LocalService {
  std::string description;  // for a hint, such as "your display"
  uint16_t port = 0;
  std::string host;           // where the port really is; empty for the machine's loopback
  std::string abstract_name;  // without the leading NUL
  // Clients try this socket file too, so they need no forwarding while a server listens there.
  std::string socket_file;
};

struct XDisplay {
  enum class Place : uint8_t { kUnixSocket, kLoopback, kOtherHost };

  Place place = Place::kUnixSocket;
  std::string host;  // for kOtherHost
  uint16_t number = 0;
  std::string screen;  // such as ".0", or empty
};

// Parses a value of DISPLAY: [PROTOCOL/][HOST]:NUMBER[.SCREEN].
std::optional<XDisplay> parse_display(std::string_view text);

// Returns the ports of Steam's client, or none unless Steam started the game.
std::vector<uint16_t> steam_ports(const DesktopVariables& variables);

// Returns Steam's client, the display, the session bus and the sound server.
std::vector<LocalService> desktop_services(const DesktopVariables& variables);

// Returns the sound server's host if PULSE_SERVER names only servers on other machines.
std::optional<std::string> remote_sound_server(const DesktopVariables& variables);

// Returns the path of the system bus's socket. The path is empty if the bus has no socket file.
std::string system_bus_path(const DesktopVariables& variables);

}  // namespace relan::launcher
