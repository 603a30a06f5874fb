// Opens the UDP, TCP and ICMP echo endpoints of PosixNetwork.
#pragma once

#include "platform/winsock/posix/network.h"
#include "platform/winsock/transfers.h"

namespace relan::os_winsock {

using EndpointPtr = std::unique_ptr<winsock::BoundEndpoint>;

// Base class of the UDP and TCP endpoints. Registers itself in PosixNetwork::endpoints.
class PosixEndpoint : public winsock::BoundEndpoint {
 public:
  PosixEndpoint(PosixNetwork& network, winsock::Protocol type, Endpoint local)
      : protocol(type), network_(network), local_(local) {
    network.endpoints.push_back(this);
  }
  ~PosixEndpoint() override { std::erase(network_.endpoints, this); }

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
  // TCP: as on Windows, TIME_WAIT must not block a bind(). UDP: the caller checks the game's SO_BROADCAST.
  os::set_option(fd.get(), SOL_SOCKET, type == SOCK_STREAM ? SO_REUSEADDR : SO_BROADCAST, 1);
  if (os::bind_to(fd.get(), os::SocketAddress(local)) == 0) return fd;
  const int error = errno;
  fd.reset();
  errno = error;
  return fd;
}

EndpointPtr make_udp_endpoint(PosixNetwork& network, os::Fd fd);
EndpointPtr make_tcp_endpoint(PosixNetwork& network, os::Fd fd, bool share);
winsock::Result<EndpointPtr> open_echo_endpoint(PosixNetwork& network, Endpoint local);

}  // namespace relan::os_winsock
