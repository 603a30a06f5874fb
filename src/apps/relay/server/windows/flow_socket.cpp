#include "apps/relay/server/flow_socket.h"

namespace relan::server {

void report_local_addresses(int /*fd*/, int /*family*/) {}

ssize_t receive_flow(int fd, MutableBytes buffer, room::UdpRelay::Flow& flow) {
  os::SocketAddress remote;
  const ssize_t size = os::receive(fd, buffer, 0, &remote);
  flow = {.remote = remote.endpoint()};
  return size;
}

ssize_t send_flow(int fd, int family, ByteView packet, const room::UdpRelay::Flow& flow) {
  return os::send_to(fd, packet, os::SocketAddress(flow.remote, family));
}

uint64_t receive_overflows(int /*fd*/) { return 0; }

}  // namespace relan::server
