// Opens Blur's two UDP sockets (discovery and peer traffic), and runs a ProtocolTask on them.
#pragma once

#include <relan/winsock.h>

#include "core/bytes/non_copyable.h"
#include "games/blur/protocol/task.h"

namespace relan::blur {

// Uses librelan's WinSock emulation, so environment variables such as RELAN_LANSIM (a simulated LAN) apply.
// Failures throw launcher::CommandError.
class GameSockets : NonCopyable {
 public:
  enum class Role : uint8_t { kHost, kPlayer, kScanner };

  // Only kHost requires the discovery port. kScanner binds ephemeral ports, and leaves Blur's ports free.
  GameSockets(Role role, bool verbose);
  ~GameSockets() { relan_WSACleanup(); }

  [[nodiscard]] const TaskContext& context() const { return context_; }
  // Blocks until the task is done.
  void run(ProtocolTask& task) const;

 private:
  std::array<relan_SOCKET, 2> sockets_{};  // indexed by SocketKind
  TaskContext context_;
};

}  // namespace relan::blur
