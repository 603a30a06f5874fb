#pragma once

#include <list>

#include "apps/launcher/linux/socket_forwarder.h"

namespace relan::launcher {

// Returns the D-Bus address at which games find the room's system bus.
std::string room_bus_address();

// Gives the room a D-Bus system bus of its own. On the machine's bus, a game would ask the machine's Avahi,
// which searches and announces on the real LAN.
//
// The first connection starts dbus-daemon in the game's network namespace. That daemon starts avahi-daemon
// when a game asks for Avahi, and a bridge offers the machine's other services (bus_bridge.h). If a daemon is
// missing or fails, the game gets an error, and never the machine's Avahi.
class SystemBus : NonCopyable {
 public:
  using Hint = std::function<void(const std::string&)>;

  // The machine's bus, which stays reachable through its folder after that folder has been covered.
  struct MachineBus {
    // Call in the machine's mount namespace. `path` is that of the bus's socket, and may be empty.
    static MachineBus open(const std::string& path);

    os::Fd folder;
    std::string socket_name;
  };

  // Covers the machine's sockets, or throws std::system_error. Construct in the game's namespaces, with every
  // capability there, in a process that has one thread and that reaps its children.
  SystemBus(os::EventLoop& loop, MachineBus machine, Hint hint);

 private:
  void listen_on(os::EventLoop& loop, const std::string& path);
  std::vector<StreamAddress> admit(int client);
  bool start_daemon();
  void start_bridge() const;
  void read_log();

  MachineBus machine_;
  Hint hint_;
  std::list<SocketForwarder> forwarders_;
  std::string avahi_;  // the program's path, or empty if Avahi is not installed
  os::Fd log_;         // dbus-daemon's standard error; valid while the daemon runs
  std::string log_line_;
  bool may_want_printers_ = false;  // the latest client has CUPS, which asks Avahi too, as under Wine
  os::Watch log_watch_;
};

}  // namespace relan::launcher
