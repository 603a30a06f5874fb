// Opens the UDP, TCP and ICMP echo ports of PosixNetwork.
#pragma once

#include "platform/winsock/descriptor.h"
#include "platform/winsock/network.h"

namespace relan::posix_winsock {

using OpenedPort = winsock::Result<std::unique_ptr<winsock::Port>>;

// Base class of the UDP and TCP ports. Registers itself in PosixNetwork::ports.
class PosixPort : public winsock::Port {
 public:
  PosixPort(PosixNetwork& network, winsock::Protocol type, Endpoint local)
      : protocol(type), network_(network), local_(local) {
    network.ports.push_back(this);
  }
  ~PosixPort() override { std::erase(network_.ports, this); }

  [[nodiscard]] Endpoint local() const override { return local_; }
  // Allows other sockets to bind the same port number from now on.
  virtual void share() = 0;

  const winsock::Protocol protocol;

 protected:
  PosixNetwork& network_;
  const Endpoint local_;
};

// BSD needs both options to match Windows' SO_REUSEADDR.
inline void allow_sharing(int fd) {
  os::set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
  os::set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1);
}

// On failure, returns an invalid Fd and sets errno.
inline os::Fd bind_socket(int type, Endpoint local, bool share) {
  os::Fd fd = os::make_socket(AF_INET, type);
  if (!fd) return fd;
  if (share) allow_sharing(fd.get());
  // On Windows, connections in TIME_WAIT do not block a bind().
  os::set_option(fd.get(), SOL_SOCKET, type == SOCK_STREAM ? SO_REUSEADDR : SO_BROADCAST, 1);
  if (os::bind_to(fd.get(), os::SocketAddress(local)) == 0) return fd;
  const int error = errno;
  fd.reset();
  errno = error;
  return fd;
}

OpenedPort open_udp_port(PosixNetwork& network, Endpoint local, bool share);
OpenedPort open_tcp_port(PosixNetwork& network, Endpoint local, bool share);
OpenedPort open_echo_port(PosixNetwork& network, Endpoint local);

}  // namespace relan::posix_winsock
