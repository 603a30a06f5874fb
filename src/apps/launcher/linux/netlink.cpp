#include "apps/launcher/linux/netlink.h"

#include <arpa/inet.h>
#include <libmnl/libmnl.h>
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <linux/veth.h>
#include <net/if.h>
#include <sys/ioctl.h>

namespace relan::launcher {

// A netlink request with its buffer. The largest, for a veth pair, takes under 200 bytes.
class Netlink::Request {
 public:
  template <typename Body>
  Request(uint16_t type, int flags, const Body& body) {
    header->nlmsg_type = type;
    header->nlmsg_flags = static_cast<uint16_t>(NLM_F_REQUEST | NLM_F_ACK | flags);
    put_body(body);
  }

  template <typename Body>
  void put_body(const Body& body) {
    *static_cast<Body*>(mnl_nlmsg_put_extra_header(header, sizeof body)) = body;
  }
  void put_address(uint16_t type, Ipv4 address) const {
    mnl_attr_put_u32(header, type, htonl(address.value));
  }

  alignas(nlmsghdr) std::array<char, 512> buffer{};
  nlmsghdr* const header = mnl_nlmsg_put_header(buffer.data());
};

namespace {

constexpr int kCreate = NLM_F_CREATE | NLM_F_EXCL;

ifreq interface_request(const std::string& name) {
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  return request;
}

}  // namespace

Netlink::Netlink()
    : socket_(os::check(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE), "open netlink")) {}

void Netlink::add_veth(const VethEnd& ours, const VethEnd& peer, int peer_namespace, uint32_t mtu) {
  Request request(RTM_NEWLINK, kCreate, ifinfomsg{.ifi_index = ours.index});
  mnl_attr_put_strz(request.header, IFLA_IFNAME, ours.name.c_str());
  mnl_attr_put_u32(request.header, IFLA_MTU, mtu);
  nlattr* link_info = mnl_attr_nest_start(request.header, IFLA_LINKINFO);
  mnl_attr_put_strz(request.header, IFLA_INFO_KIND, "veth");
  nlattr* data = mnl_attr_nest_start(request.header, IFLA_INFO_DATA);
  nlattr* peer_info = mnl_attr_nest_start(request.header, VETH_INFO_PEER);
  request.put_body(ifinfomsg{.ifi_index = peer.index});
  mnl_attr_put_strz(request.header, IFLA_IFNAME, peer.name.c_str());
  mnl_attr_put_u32(request.header, IFLA_MTU, mtu);
  mnl_attr_put_u32(request.header, IFLA_NET_NS_FD, static_cast<uint32_t>(peer_namespace));
  for (nlattr* nest : {peer_info, data, link_info}) mnl_attr_nest_end(request.header, nest);
  perform(request, "make a veth pair");
}

void Netlink::set_flags(int device, unsigned flags) {
  Request request(RTM_NEWLINK, 0, ifinfomsg{.ifi_index = device, .ifi_flags = flags, .ifi_change = flags});
  perform(request, "bring an adapter up");
}

void Netlink::set_mac(int device, const Mac& mac) {
  Request request(RTM_NEWLINK, 0, ifinfomsg{.ifi_index = device});
  mnl_attr_put(request.header, IFLA_ADDRESS, mac.size(), mac.data());
  perform(request, "set a hardware address");
}

void Netlink::add_address(int device, Ipv4 address, uint8_t prefix, Ipv4 broadcast) {
  Request request(
      RTM_NEWADDR, kCreate,
      ifaddrmsg{.ifa_family = AF_INET, .ifa_prefixlen = prefix, .ifa_index = static_cast<uint32_t>(device)});
  request.put_address(IFA_LOCAL, address);
  request.put_address(IFA_BROADCAST, broadcast);
  perform(request, "set an address");
}

void Netlink::remove_address(int device, Ipv4 address) {
  Request request(RTM_DELADDR, 0,
                  ifaddrmsg{.ifa_family = AF_INET, .ifa_index = static_cast<uint32_t>(device)});
  request.put_address(IFA_LOCAL, address);
  perform(request, "remove an address");
}

void Netlink::add_route(const Route& route) { change_route(RTM_NEWROUTE, kCreate, route, "add a route"); }

void Netlink::remove_route(const Route& route) { change_route(RTM_DELROUTE, 0, route, "remove a route"); }

void Netlink::change_route(uint16_t type, int flags, const Route& route, const char* action) {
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
  request.put_address(RTA_DST, route.destination);
  mnl_attr_put_u32(request.header, RTA_OIF, static_cast<uint32_t>(route.device));
  mnl_attr_put_u32(request.header, RTA_PRIORITY, route.metric);
  if (route.gateway != Ipv4{}) request.put_address(RTA_GATEWAY, route.gateway);
  perform(request, action);
}

void Netlink::add_neighbour(int device, Ipv4 address, const Mac& mac) {
  Request request(RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_REPLACE,
                  ndmsg{.ndm_family = AF_INET, .ndm_ifindex = device, .ndm_state = NUD_PERMANENT});
  request.put_address(NDA_DST, address);
  mnl_attr_put(request.header, NDA_LLADDR, mac.size(), mac.data());
  perform(request, "add a neighbour");
}

void Netlink::disable_checksum_offload(const std::string& name) {
  ethtool_value offload{.cmd = ETHTOOL_STXCSUM, .data = 0};
  ifreq request = interface_request(name);
  request.ifr_data = reinterpret_cast<char*>(&offload);
  os::check(ioctl(socket_.get(), SIOCETHTOOL, &request), "turn checksum offload off");
}

int Netlink::index_of(const std::string& name) const {
  ifreq request = interface_request(name);
  os::check(ioctl(socket_.get(), SIOCGIFINDEX, &request), "find an adapter");
  return request.ifr_ifindex;
}

bool Netlink::is_running(const std::string& name) const {
  ifreq request = interface_request(name);
  os::check(ioctl(socket_.get(), SIOCGIFFLAGS, &request), "read an adapter's state");
  return (request.ifr_flags & IFF_RUNNING) != 0;
}

void Netlink::perform(Request& request, const char* action) {
  os::check(send(socket_.get(), request.header, request.header->nlmsg_len, 0), action);
  // An error reply repeats the request, so the buffer must be larger than a request's.
  alignas(nlmsghdr) std::array<char, 1024> reply{};
  const ssize_t size = os::check(recv(socket_.get(), reply.data(), reply.size(), 0), action);
  os::check(mnl_cb_run(reply.data(), static_cast<size_t>(size), 0, 0, nullptr, nullptr), action);
}

}  // namespace relan::launcher
