#pragma once

#include <relan/winsock.h>

#include "games/blur/machine.h"

namespace relan::cli {

// Blur's two sockets, on the library's WinSock, so that its switches apply. Failures throw launch::Error.
class BlurSockets {
 public:
  enum class Role : uint8_t { kHost, kPlayer, kOnlooker };

  // Only a host needs the discovery port. An onlooker leaves all the ports to the game.
  BlurSockets(Role role, bool verbose);
  BlurSockets(const BlurSockets&) = delete;
  BlurSockets& operator=(const BlurSockets&) = delete;
  ~BlurSockets() { relan_WSACleanup(); }

  [[nodiscard]] const blur::Machine& machine() const { return machine_; }
  // Until it is done.
  void run(blur::Agent& agent) const;

 private:
  std::array<relan_SOCKET, 2> sockets_{};  // in the order of blur::Socket
  blur::Machine machine_;
};

}  // namespace relan::cli
