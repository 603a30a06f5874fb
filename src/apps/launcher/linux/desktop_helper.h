#pragma once

#include "apps/launcher/linux/supervisor_channel.h"

namespace relan::launcher {

struct DesktopHelperSetup {
  int supervisor = -1;      // a descriptor of the supervisor's folder in /proc
  int game_network = -1;    // a descriptor of the game's network namespace
  std::string machine_bus;  // as from system_bus_path()
};

// The body of the process "lan-desktop", which serves the room's system bus and repeats udev's notices. It
// lives in the game's namespaces, but is relan's child and not the supervisor's, so that its daemons do not
// count as programs of the game.
//
// On `requests` it first sends kFailed, or kDone with a socket for read_refused_port(). It then
// answers each kSocket, whose value is an address family, with a stream socket of the game's network
// namespace. Each message on `hints` has a hint as its text. When `requests` closes, the helper kills its
// descendants and returns.
void run_desktop_helper(const SupervisorChannel& requests, const SupervisorChannel& hints,
                        const DesktopHelperSetup& setup);

// Reads one packet, and returns the port of the game's 127.0.0.1 that has refused a TCP
// connection.
std::optional<uint16_t> read_refused_port(int socket);

}  // namespace relan::launcher
