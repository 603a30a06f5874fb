#include "apps/launcher/linux/netlink.h"

#include <arpa/inet.h>
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <linux/veth.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <cstring>

#include "core/bytes/bytes.h"

namespace relan::launcher {

// Netlink is in the machine's byte order, with every part aligned to four bytes.
class Netlink::Request {
 public:
  template <typename Body>
  Request(uint16_t type, int flags, const Body& body) {
    append(nlmsghdr{.nlmsg_type = type,
                    .nlmsg_flags = static_cast<uint16_t>(NLM_F_REQUEST | NLM_F_ACK | flags)});
    append(body);
  }

  template <typename Value>
  void append(const Value& value) {
    append_bytes(&value, sizeof value);
  }

  template <typename Value>
  void add(uint16_t type, const Value& value) {
    append(rtattr{.rta_len = RTA_LENGTH(sizeof value), .rta_type = type});
    append(value);
  }

  void add(uint16_t type, Ipv4 address) { add(type, htonl(address.value)); }

  void add(uint16_t type, const std::string& text) {
    append(rtattr{.rta_len = static_cast<uint16_t>(RTA_LENGTH(text.size() + 1)), .rta_type = type});
    append_bytes(text.c_str(), text.size() + 1);
  }

  template <typename Fill>
  void nest(uint16_t type, Fill fill) {
    const size_t start = bytes_.size();
    append(rtattr{.rta_type = type});
    fill();
    const auto size = static_cast<uint16_t>(bytes_.size() - start);
    std::memcpy(&bytes_[start], &size, sizeof size);
  }

  ByteView finish() {
    const auto size = static_cast<uint32_t>(bytes_.size());
    std::memcpy(bytes_.data(), &size, sizeof size);
    return bytes_;
  }

 private:
  void append_bytes(const void* data, size_t size) {
    const size_t start = bytes_.size();
    bytes_.resize(start + NLMSG_ALIGN(size));
    std::memcpy(&bytes_[start], data, size);
  }

  Bytes bytes_;
};

namespace {

constexpr int kCreate = NLM_F_CREATE | NLM_F_EXCL;

ifreq about(const std::string& name) {
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  return request;
}

}  // namespace

Netlink::Netlink()
    : socket_(os::check(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE), "open netlink")) {}

void Netlink::add_veth(const VethEnd& ours, const VethEnd& peer, int peer_namespace, uint32_t mtu) {
  Request request(RTM_NEWLINK, kCreate, ifinfomsg{.ifi_index = ours.index});
  request.add(IFLA_IFNAME, ours.name);
  request.add(IFLA_MTU, mtu);
  request.nest(IFLA_LINKINFO, [&] {
    request.add(IFLA_INFO_KIND, std::string("veth"));
    request.nest(IFLA_INFO_DATA, [&] {
      request.nest(VETH_INFO_PEER, [&] {
        request.append(ifinfomsg{.ifi_index = peer.index});
        request.add(IFLA_IFNAME, peer.name);
        request.add(IFLA_MTU, mtu);
        request.add(IFLA_NET_NS_FD, peer_namespace);
      });
    });
  });
  perform(request, "make a veth pair");
}

void Netlink::set_flags(int device, unsigned flags) {
  Request request(RTM_NEWLINK, 0, ifinfomsg{.ifi_index = device, .ifi_flags = flags, .ifi_change = flags});
  perform(request, "bring an adapter up");
}

void Netlink::set_mac(int device, const Mac& mac) {
  Request request(RTM_NEWLINK, 0, ifinfomsg{.ifi_index = device});
  request.add(IFLA_ADDRESS, mac);
  perform(request, "set a hardware address");
}

void Netlink::add_address(int device, Ipv4 address, uint8_t prefix, Ipv4 broadcast) {
  Request request(
      RTM_NEWADDR, kCreate,
      ifaddrmsg{.ifa_family = AF_INET, .ifa_prefixlen = prefix, .ifa_index = static_cast<uint32_t>(device)});
  request.add(IFA_LOCAL, address);
  request.add(IFA_BROADCAST, broadcast);
  perform(request, "set an address");
}

void Netlink::remove_address(int device, Ipv4 address) {
  Request request(RTM_DELADDR, 0,
                  ifaddrmsg{.ifa_family = AF_INET, .ifa_index = static_cast<uint32_t>(device)});
  request.add(IFA_LOCAL, address);
  perform(request, "remove an address");
}

void Netlink::add_route(const Route& route) {
  Request request = route_request(RTM_NEWROUTE, kCreate, route);
  perform(request, "add a route");
}

void Netlink::remove_route(const Route& route) {
  Request request = route_request(RTM_DELROUTE, 0, route);
  perform(request, "remove a route");
}

Netlink::Request Netlink::route_request(uint16_t type, int flags, const Route& route) {
  rtmsg body{.rtm_family = AF_INET,
             .rtm_dst_len = route.prefix,
             .rtm_table = RT_TABLE_MAIN,
             .rtm_protocol = RTPROT_STATIC,
             .rtm_scope = RT_SCOPE_LINK,
             .rtm_type = RTN_UNICAST};
  if (route.local) {
    body.rtm_table = RT_TABLE_LOCAL;
    body.rtm_scope = RT_SCOPE_HOST;
    body.rtm_type = RTN_LOCAL;
  } else if (route.gateway != Ipv4{}) {
    body.rtm_scope = RT_SCOPE_UNIVERSE;
    body.rtm_flags = RTNH_F_ONLINK;
  }
  Request request(type, flags, body);
  request.add(RTA_DST, route.destination);
  request.add(RTA_OIF, route.device);
  request.add(RTA_PRIORITY, route.metric);
  if (route.gateway != Ipv4{}) request.add(RTA_GATEWAY, route.gateway);
  return request;
}

void Netlink::add_neighbour(int device, Ipv4 address, const Mac& mac) {
  Request request(RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_REPLACE,
                  ndmsg{.ndm_family = AF_INET, .ndm_ifindex = device, .ndm_state = NUD_PERMANENT});
  request.add(NDA_DST, address);
  request.add(NDA_LLADDR, mac);
  perform(request, "add a neighbour");
}

void Netlink::compute_checksums(const std::string& name) {
  ethtool_value offload{.cmd = ETHTOOL_STXCSUM, .data = 0};
  ifreq request = about(name);
  request.ifr_data = reinterpret_cast<char*>(&offload);
  os::check(ioctl(socket_.get(), SIOCETHTOOL, &request), "turn checksum offload off");
}

int Netlink::index_of(const std::string& name) const {
  ifreq request = about(name);
  os::check(ioctl(socket_.get(), SIOCGIFINDEX, &request), "find an adapter");
  return request.ifr_ifindex;
}

bool Netlink::is_running(const std::string& name) const {
  ifreq request = about(name);
  os::check(ioctl(socket_.get(), SIOCGIFFLAGS, &request), "read an adapter's state");
  return (request.ifr_flags & IFF_RUNNING) != 0;
}

void Netlink::perform(Request& request, const char* action) {
  const ByteView bytes = request.finish();
  os::check(send(socket_.get(), bytes.data(), bytes.size(), 0), action);
  struct {
    nlmsghdr header;
    nlmsgerr result;
  } answer{};
  os::check(recv(socket_.get(), &answer, sizeof answer, 0), action);
  errno = -answer.result.error;
  os::check(answer.result.error, action);
}

}  // namespace relan::launcher
