#pragma once

#include "platform/winsock/descriptor.h"
#include "platform/winsock/network.h"

namespace relan::posix_winsock {

using OpenedPort = winsock::Result<std::unique_ptr<winsock::Port>>;

// A UDP or TCP port, which its network knows of.
class Port : public winsock::Port {
 public:
  Port(PosixNetwork& network, winsock::Protocol given, Endpoint local)
      : protocol(given), network_(network), local_(local) {
    network.ports.push_back(this);
  }
  ~Port() override { std::erase(network_.ports, this); }

  [[nodiscard]] Endpoint local() const override { return local_; }
  // Lets another socket bind its number from now on.
  virtual void share() = 0;

  const winsock::Protocol protocol;

 protected:
  PosixNetwork& network_;
  const Endpoint local_;
};

// BSD wants both options for what Windows does with one.
inline void allow_sharing(int fd) {
  os::set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
  os::set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1);
}

// Invalid, with errno set, on failure.
inline os::Fd bind_socket(int type, Endpoint local, bool share) {
  os::Fd fd = os::make_socket(AF_INET, type);
  if (!fd) return fd;
  if (share) allow_sharing(fd.get());
  // On Windows, connections that are closing keep nobody from their port.
  os::set_option(fd.get(), SOL_SOCKET, type == SOCK_STREAM ? SO_REUSEADDR : SO_BROADCAST, 1);
  const os::SocketAddress address(local);
  if (bind(fd.get(), address.get(), address.size()) == 0) return fd;
  const int error = errno;
  fd.reset();
  errno = error;
  return fd;
}

OpenedPort open_udp_port(PosixNetwork& network, Endpoint local, bool share);
OpenedPort open_tcp_port(PosixNetwork& network, Endpoint local, bool share);
OpenedPort open_echo_port(PosixNetwork& network, Endpoint local);

}  // namespace relan::posix_winsock
