#include "apps/relay/server/flow_socket.h"

#include <linux/sock_diag.h>

#include <cstring>

namespace relan::server {
namespace {

// Space for one IP_PKTINFO or IPV6_PKTINFO message. An IPv6 socket uses the latter for IPv4 packets too.
struct alignas(cmsghdr) PacketInfoBuffer {
  std::array<uint8_t, CMSG_SPACE(sizeof(in6_pktinfo))> bytes{};
};

IpEndpoint local_address_in(const msghdr& message) {
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header == nullptr) return {};
  if (header->cmsg_level == IPPROTO_IP) {
    in_pktinfo info{};
    std::memcpy(&info, CMSG_DATA(header), sizeof info);
    return IpEndpoint::of(Endpoint{{ntohl(info.ipi_spec_dst.s_addr)}});
  }
  IpEndpoint local;
  std::memcpy(local.ip.data(), CMSG_DATA(header) + offsetof(in6_pktinfo, ipi6_addr), local.ip.size());
  return local;
}

template <typename Info>
void attach_packet_info(msghdr& message, int level, int type, const Info& info) {
  const cmsghdr header{.cmsg_len = CMSG_LEN(sizeof info), .cmsg_level = level, .cmsg_type = type};
  auto* const control = static_cast<uint8_t*>(message.msg_control);
  std::memcpy(control, &header, sizeof header);
  std::memcpy(control + CMSG_LEN(0), &info, sizeof info);
  message.msg_controllen = CMSG_SPACE(sizeof info);
}

}  // namespace

void report_local_addresses(int fd, int family) {
  if (family == AF_INET6) {
    os::set_option(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
  } else {
    os::set_option(fd, IPPROTO_IP, IP_PKTINFO, 1);
  }
}

ssize_t receive_flow(int fd, MutableBytes buffer, room::UdpRelay::Flow& flow) {
  sockaddr_in6 remote{};
  iovec data{buffer.data(), buffer.size()};
  PacketInfoBuffer control;
  msghdr message{.msg_name = &remote,
                 .msg_namelen = sizeof remote,
                 .msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.bytes.data(),
                 .msg_controllen = control.bytes.size()};
  const ssize_t size = recvmsg(fd, &message, 0);
  if (size < 0) return size;
  flow = {os::SocketAddress(reinterpret_cast<sockaddr*>(&remote), message.msg_namelen).endpoint(),
          local_address_in(message)};
  return size;
}

ssize_t send_flow(int fd, int family, ByteView packet, const room::UdpRelay::Flow& flow) {
  const os::SocketAddress remote(flow.remote, family);
  // sendmsg() writes through none of these pointers.
  iovec data{const_cast<uint8_t*>(packet.data()), packet.size()};
  PacketInfoBuffer control;
  msghdr message{.msg_name = const_cast<sockaddr*>(remote.get()),
                 .msg_namelen = remote.size(),
                 .msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.bytes.data()};
  if (family == AF_INET6) {
    in6_pktinfo info{};
    std::memcpy(&info.ipi6_addr, flow.local.ip.data(), flow.local.ip.size());
    attach_packet_info(message, IPPROTO_IPV6, IPV6_PKTINFO, info);
  } else {
    const in_addr source{htonl(flow.local.ipv4().value_or(kAnyAddress).value)};
    attach_packet_info(message, IPPROTO_IP, IP_PKTINFO, in_pktinfo{.ipi_spec_dst = source});
  }
  return sendmsg(fd, &message, os::kSendFlags);
}

uint64_t receive_overflows(int fd) {
  std::array<uint32_t, SK_MEMINFO_VARS> info{};
  socklen_t size = sizeof info;
  return getsockopt(fd, SOL_SOCKET, SO_MEMINFO, info.data(), &size) == 0 ? info[SK_MEMINFO_DROPS] : 0;
}

}  // namespace relan::server
