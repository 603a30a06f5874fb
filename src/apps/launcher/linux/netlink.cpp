#include "apps/launcher/linux/netlink.h"

#include <arpa/inet.h>
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <linux/veth.h>
#include <net/if.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <sys/ioctl.h>

#include <memory>

namespace relan::launcher {

// A netlink request. libnl gives it a page, and the largest request takes under 200 bytes, so adding to the
// message cannot fail.
class Netlink::Request {
 public:
  template <typename Body>
  Request(int type, int flags, Body body)
      : message(nlmsg_alloc_simple(type, NLM_F_REQUEST | NLM_F_ACK | flags), nlmsg_free) {
    if (!message) throw std::bad_alloc();
    nlmsg_append(get(), &body, sizeof body, NLMSG_ALIGNTO);
  }

  [[nodiscard]] nl_msg* get() const { return message.get(); }
  void put_address(int type, Ipv4 address) const { nla_put_u32(get(), type, htonl(address.value)); }
  void put_address(int type, const lan::Ipv6& address) const {
    nla_put(get(), type, static_cast<int>(address.size()), address.data());
  }
  void put_segment_sizes(uint32_t mtu, uint32_t advertised_mss) const {
    if (mtu == 0) return;
    nlattr* metrics = nla_nest_start(get(), RTA_METRICS);
    nla_put_u32(get(), RTAX_MTU, mtu);
    nla_put_u32(get(), RTAX_ADVMSS, advertised_mss);
    nla_nest_end(get(), metrics);
  }

  const std::unique_ptr<nl_msg, void (*)(nl_msg*)> message;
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
  nla_put_string(request.get(), IFLA_IFNAME, ours.name.c_str());
  nla_put_u32(request.get(), IFLA_MTU, mtu);
  nlattr* link_info = nla_nest_start(request.get(), IFLA_LINKINFO);
  nla_put_string(request.get(), IFLA_INFO_KIND, "veth");
  nlattr* data = nla_nest_start(request.get(), IFLA_INFO_DATA);
  nlattr* peer_info = nla_nest_start(request.get(), VETH_INFO_PEER);
  ifinfomsg peer_body{.ifi_index = peer.index};
  nlmsg_append(request.get(), &peer_body, sizeof peer_body, NLMSG_ALIGNTO);
  nla_put_string(request.get(), IFLA_IFNAME, peer.name.c_str());
  nla_put_u32(request.get(), IFLA_MTU, mtu);
  nla_put_s32(request.get(), IFLA_NET_NS_FD, peer_namespace);
  for (nlattr* nest : {peer_info, data, link_info}) nla_nest_end(request.get(), nest);
  perform(request, "make a veth pair");
}

void Netlink::set_flags(int device, unsigned flags) {
  Request request(RTM_NEWLINK, 0, ifinfomsg{.ifi_index = device, .ifi_flags = flags, .ifi_change = flags});
  perform(request, "bring an adapter up");
}

void Netlink::set_mac(int device, const Mac& mac) {
  Request request(RTM_NEWLINK, 0, ifinfomsg{.ifi_index = device});
  nla_put(request.get(), IFLA_ADDRESS, static_cast<int>(mac.size()), mac.data());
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
  nla_put_s32(request.get(), RTA_OIF, route.device);
  nla_put_u32(request.get(), RTA_PRIORITY, route.metric);
  if (route.gateway != Ipv4{}) request.put_address(RTA_GATEWAY, route.gateway);
  request.put_segment_sizes(route.mtu, route.advertised_mss);
  perform(request, action);
}

void Netlink::add_neighbour(int device, Ipv4 address, const Mac& mac) {
  Request request(RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_REPLACE,
                  ndmsg{.ndm_family = AF_INET, .ndm_ifindex = device, .ndm_state = NUD_PERMANENT});
  request.put_address(NDA_DST, address);
  nla_put(request.get(), NDA_LLADDR, static_cast<int>(mac.size()), mac.data());
  perform(request, "add a neighbour");
}

void Netlink::disable_automatic_ipv6_address(int device) {
  Request request(RTM_NEWLINK, 0, ifinfomsg{.ifi_index = device});
  nlattr* families = nla_nest_start(request.get(), IFLA_AF_SPEC);
  nlattr* ipv6 = nla_nest_start(request.get(), AF_INET6);
  nla_put_u8(request.get(), IFLA_INET6_ADDR_GEN_MODE, IN6_ADDR_GEN_MODE_NONE);
  for (nlattr* nest : {ipv6, families}) nla_nest_end(request.get(), nest);
  perform(request, "configure IPv6");
}

void Netlink::add_address(int device, const lan::Ipv6& address) {
  change_address(RTM_NEWADDR, kCreate, device, address, "set an IPv6 address");
}

void Netlink::remove_address(int device, const lan::Ipv6& address) {
  change_address(RTM_DELADDR, 0, device, address, "remove an IPv6 address");
}

void Netlink::change_address(uint16_t type, int flags, int device, const lan::Ipv6& address,
                             const char* action) {
  Request request(type, flags,
                  ifaddrmsg{.ifa_family = AF_INET6,
                            .ifa_prefixlen = 64,
                            .ifa_flags = IFA_F_NODAD,
                            .ifa_index = static_cast<uint32_t>(device)});
  request.put_address(IFA_LOCAL, address);
  perform(request, action);
}

bool Netlink::is_local(int device, const lan::Ipv6& address) {
  constexpr const char* kAction = "look up a route";
  const Request request(RTM_GETROUTE, 0, rtmsg{.rtm_family = AF_INET6, .rtm_dst_len = 128});
  request.put_address(RTA_DST, address);
  nla_put_s32(request.get(), RTA_OIF, device);
  nlmsghdr* header = nlmsg_hdr(request.get());
  header->nlmsg_flags = NLM_F_REQUEST;  // without an acknowledgement, the reply is one route or one error
  os::check(send(socket_.get(), header, header->nlmsg_len, 0), kAction);
  struct {
    nlmsghdr header;
    rtmsg route;
  } reply{};
  os::check(recv(socket_.get(), &reply, sizeof reply, 0), kAction);
  return reply.header.nlmsg_type == RTM_NEWROUTE && reply.route.rtm_type == RTN_LOCAL;
}

void Netlink::add_ipv6_route(const Ipv6Route& route) {
  change_route(RTM_NEWROUTE, kCreate, route, "add an IPv6 route");
}

void Netlink::remove_ipv6_route(const Ipv6Route& route) {
  change_route(RTM_DELROUTE, 0, route, "remove an IPv6 route");
}

void Netlink::change_route(uint16_t type, int flags, const Ipv6Route& route, const char* action) {
  Request request(type, flags,
                  rtmsg{.rtm_family = AF_INET6,
                        .rtm_dst_len = route.prefix,
                        .rtm_table = RT_TABLE_MAIN,
                        .rtm_protocol = RTPROT_STATIC,
                        .rtm_type = static_cast<uint8_t>(route.anycast ? RTN_ANYCAST : RTN_UNICAST)});
  request.put_address(RTA_DST, route.destination);
  nla_put_s32(request.get(), RTA_OIF, route.device);
  request.put_segment_sizes(route.mtu, route.advertised_mss);
  perform(request, action);
}

void Netlink::add_neighbour(int device, const lan::Ipv6& address, const Mac& mac) {
  Request request(RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_REPLACE,
                  ndmsg{.ndm_family = AF_INET6, .ndm_ifindex = device, .ndm_state = NUD_PERMANENT});
  request.put_address(NDA_DST, address);
  nla_put(request.get(), NDA_LLADDR, static_cast<int>(mac.size()), mac.data());
  perform(request, "add an IPv6 neighbour");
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
  const nlmsghdr* header = nlmsg_hdr(request.get());
  os::check(send(socket_.get(), header, header->nlmsg_len, 0), action);
  // Read the reply without libnl, whose own error codes would hide the errno that the player's advice needs.
  struct {
    nlmsghdr header;
    nlmsgerr result;
  } reply{};
  os::check(recv(socket_.get(), &reply, sizeof reply, 0), action);
  errno = -reply.result.error;
  os::check(reply.result.error, action);
}

}  // namespace relan::launcher
