#pragma once

#include "core/crypto/crypto.h"
#include "core/link/link.h"
#include "core/link/tunnel.h"
#include "core/link/udp_socket.h"

namespace relan::link {

// What a member needs from the system to reach a room. A plain room uses only the dialer.
struct Network {
  Dialer dialer;
  crypto::RandomBytes random;
  // Opens the socket for direct paths and the relay's UDP port. If the function is empty or returns null, all
  // traffic uses the link.
  std::function<std::unique_ptr<UdpSocket>()> open_udp;
  // Whether peers may learn our addresses, and exchange packets with us without the relay.
  bool direct = true;
  // For a hosted invite. Without a tunnel, only the addresses in the invite are tried.
  std::shared_ptr<Tunnel> tunnel;
};

}  // namespace relan::link
