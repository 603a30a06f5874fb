#pragma once

#include <relan/winsock.h>

#include "core/bytes/non_copyable.h"
#include "games/blur/protocol/machine.h"

namespace relan::cli {

// Blur's two sockets, on the library's WinSock, so that its switches apply. Failures throw launcher::Error.
class BlurSockets : NonCopyable {
 public:
  enum class Role : uint8_t { kHost, kPlayer, kOnlooker };

  // Only a host needs the discovery port. An onlooker leaves all the ports to the game.
  BlurSockets(Role role, bool verbose);
  ~BlurSockets() { relan_WSACleanup(); }

  [[nodiscard]] const blur::Machine& machine() const { return machine_; }
  // Until it is done.
  void run(blur::Agent& agent) const;

 private:
  std::array<relan_SOCKET, 2> sockets_{};  // in the order of blur::Socket
  blur::Machine machine_;
};

}  // namespace relan::cli
