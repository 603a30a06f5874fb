// WinsockSocket's getsockopt() and setsockopt().
#include <algorithm>

#include "core/winsock/addresses.h"
#include "core/winsock/host.h"
#include "core/winsock/socket.h"

namespace relan::winsock {
namespace {

using Options = WinsockSocket::Options;

constexpr int32_t kIpxMaxSize = 1470;  // Ethernet's MTU minus the IPX header. Not enforced

enum class AppliesTo : uint8_t { kAll, kStreams, kDatagrams };

struct PlainOption {
  int level;
  int name;
  int32_t Options::* field;
  bool is_flag = true;
  AppliesTo sockets = AppliesTo::kAll;
};

constexpr int kSocket = RELAN_SOL_SOCKET;
constexpr int kIp = RELAN_IPPROTO_IP;
constexpr int kIpv6 = RELAN_IPPROTO_IPV6;
constexpr int kIpx = RELAN_NSPROTO_IPX;

constexpr auto kPlainOptions = std::to_array<PlainOption>({
    {kSocket, RELAN_SO_DEBUG, &Options::debug},
    {kSocket, RELAN_SO_REUSEADDR, &Options::share},
    {kSocket, RELAN_SO_EXCLUSIVEADDRUSE, &Options::exclusive},
    {kSocket, RELAN_SO_DONTROUTE, &Options::dont_route},
    {kSocket, RELAN_SO_KEEPALIVE, &Options::keep_alive, true, AppliesTo::kStreams},
    {kSocket, RELAN_SO_OOBINLINE, &Options::oob_inline, true, AppliesTo::kStreams},
    {kSocket, RELAN_SO_BROADCAST, &Options::broadcast, true, AppliesTo::kDatagrams},
    {kSocket, RELAN_SO_SNDBUF, &Options::send_buffer, false},
    {kSocket, RELAN_SO_RCVBUF, &Options::receive_buffer, false},
    {kSocket, RELAN_SO_SNDTIMEO, &Options::send_timeout, false},
    {kSocket, RELAN_SO_RCVTIMEO, &Options::receive_timeout, false},
    {kSocket, RELAN_SO_ERROR, &Options::error, false},
    {kSocket, RELAN_SO_CONDITIONAL_ACCEPT, &Options::conditional_accept, true, AppliesTo::kStreams},
    {RELAN_IPPROTO_TCP, RELAN_TCP_NODELAY, &Options::no_delay},
    {RELAN_IPPROTO_TCP, RELAN_TCP_KEEPIDLE, &Options::keep_alive_idle, false},
    {RELAN_IPPROTO_TCP, RELAN_TCP_KEEPCNT, &Options::keep_alive_count, false},
    {RELAN_IPPROTO_TCP, RELAN_TCP_KEEPINTVL, &Options::keep_alive_interval, false},
    {kIp, RELAN_IP_TOS, &Options::tos, false},
    {kIp, RELAN_IP_TTL, &Options::ttl, false},
    {kIp, RELAN_IP_DONTFRAGMENT, &Options::dont_fragment},
    {kIp, RELAN_IP_MULTICAST_TTL, &Options::multicast_ttl, false, AppliesTo::kDatagrams},
    {kIp, RELAN_IP_MULTICAST_LOOP, &Options::multicast_loop, true, AppliesTo::kDatagrams},
    {kIp, RELAN_IP_PKTINFO, &Options::packet_info, true, AppliesTo::kDatagrams},
    {kIp, RELAN_IP_RECVTTL, &Options::receive_ttl, true, AppliesTo::kDatagrams},
    {kIp, RELAN_IP_RECVTOS, &Options::receive_tos, true, AppliesTo::kDatagrams},
    {kIp, RELAN_IP_UNICAST_IF, &Options::unicast_adapter, false},
    {kIpv6, RELAN_IPV6_V6ONLY, &Options::ipv6_only},
    {kIpv6, RELAN_IPV6_TCLASS, &Options::tos, false},
    {kIpv6, RELAN_IPV6_PROTECTION_LEVEL, &Options::protection_level, false},
    {kIpv6, RELAN_IPV6_MULTICAST_IF, &Options::ipv6_multicast_adapter, false, AppliesTo::kDatagrams},
    {kIpx, RELAN_IPX_PTYPE, &Options::ipx_type, false},
    {kIpx, RELAN_IPX_FILTERPTYPE, &Options::ipx_filter, false},
    {kIpx, RELAN_IPX_RECEIVE_BROADCAST, &Options::ipx_broadcasts},
    {kIpx, RELAN_IPX_EXTENDED_ADDRESS, &Options::ipx_extended, true, AppliesTo::kDatagrams},
    {kIpx, RELAN_IPX_DSTYPE, &Options::spx_type, false},
    {kIpx, RELAN_IPX_IMMEDIATESPXACK, &Options::spx_immediate_ack, true, AppliesTo::kStreams},
});

const PlainOption* find_plain_option(Protocol protocol, int level, int name) {
  const AppliesTo others = is_stream(protocol) ? AppliesTo::kDatagrams : AppliesTo::kStreams;
  for (const PlainOption& option : kPlainOptions) {
    if (option.level == level && option.name == name && option.sockets != others) return &option;
  }
  // IPv6's other options have the numbers of IPv4's, and share their values.
  return level == kIpv6 && name != RELAN_IP_TOS ? find_plain_option(protocol, kIp, name) : nullptr;
}

bool holds_a_byte(const PlainOption& option) {
  const auto field = option.field;
  return field == &Options::ttl || field == &Options::multicast_ttl || field == &Options::tos ||
         (option.level == kIpx && !option.is_flag);
}

// Returns whether the socket's other options, or its being bound, forbid the value.
bool conflicts(const Options& options, bool is_bound, const PlainOption& option, int32_t value) {
  if (option.field == &Options::share) return value != 0 && options.exclusive != 0;
  if (option.field == &Options::exclusive) return value != 0 && (options.share != 0 || is_bound);
  return option.field == &Options::ipv6_only && is_bound;
}

template <typename Group>
int change_membership(std::vector<Group>& groups, const Group& group, bool join) {
  if (!join) return std::erase(groups, group) > 0 ? 0 : RELAN_WSAEINVAL;
  if (std::ranges::find(groups, group) != groups.end()) return RELAN_WSAEADDRNOTAVAIL;
  if (groups.size() == WinsockSocket::kMaxGroups) return RELAN_WSAENOBUFS;
  groups.push_back(group);
  return 0;
}

// Games pass a char or a short for some options.
std::optional<int32_t> read_number(ByteView value, bool may_be_short) {
  if (value.size() >= sizeof(int32_t)) return load<int32_t>(value);
  if (value.empty() || !may_be_short) return std::nullopt;
  return value.front();
}

template <typename Value>
Result<size_t> write_option(const Value& value, MutableBytes buffer) {
  if (!store(value, buffer)) return WsaError{RELAN_WSAEFAULT};
  return sizeof value;
}

}  // namespace

bool WinsockSocket::has_level(int level, int name) const {
  if (level == kIp && name == RELAN_IP_HDRINCL) return protocol() == Protocol::kEcho;
  if (level == kIpv6) return kind_.ipv6 || (name == RELAN_IPV6_V6ONLY && !is_ipx(protocol()));
  if (level == RELAN_IPPROTO_TCP) return protocol() == Protocol::kTcp;
  return level == kSocket || level == (is_ipx(protocol()) ? kIpx : kIp);
}

Result<size_t> WinsockSocket::get_option(int level, int name, MutableBytes value) {
  if (!has_level(level, name)) return WsaError{RELAN_WSAEINVAL};
  poll_connect();
  if (level == kSocket && name == RELAN_SO_LINGER && is_stream(protocol())) {
    const auto seconds = static_cast<uint16_t>(options_.linger_seconds);
    return write_option(relan_linger{static_cast<uint16_t>(options_.linger), seconds}, value);
  }
  if (level == kIpx && name == RELAN_IPX_ADDRESS) return get_ipx_address(value);
  const PlainOption* plain = find_plain_option(protocol(), level, name);
  const Result<int32_t> number = plain != nullptr ? options_.*plain->field : computed_option(level, name);
  if (number.error != 0) return WsaError{number.error};
  const bool may_be_short =
      plain != nullptr ? plain->is_flag || holds_a_byte(*plain) : name == RELAN_SO_DONTLINGER;
  if (may_be_short && value.size() < sizeof(int32_t))
    return write_option(static_cast<uint8_t>(number.value), value);
  return write_option(number.value, value);
}

Result<int32_t> WinsockSocket::computed_option(int level, int name) {
  const bool stream = is_stream(protocol());
  if (level == kSocket && name == RELAN_SO_TYPE) return kind_.type;
  if (level == kSocket && name == RELAN_SO_CONNECT_TIME) {
    const auto seconds = static_cast<int32_t>((host_.now() - connected_at_) / std::chrono::seconds(1));
    return state_ == State::kConnected ? seconds : -1;
  }
  if (level == kSocket && name == RELAN_SO_ACCEPTCONN) return state_ == State::kListening ? 1 : 0;
  if (level == kSocket && name == RELAN_SO_DONTLINGER && stream) return options_.linger == 0 ? 1 : 0;
  if (level == kSocket && name == RELAN_SO_MAX_MSG_SIZE)
    return static_cast<int32_t>(stream ? BufferedStream::kMaxMessage : kMaxDatagram);
  if (level == kIp && name == RELAN_IP_MULTICAST_IF && !stream)
    return static_cast<int32_t>(to_windows(options_.multicast_adapter));
  if (level == kIpx && name == RELAN_IPX_MAXSIZE) return kIpxMaxSize;
  if (level == kIpx && name == RELAN_IPX_MAX_ADAPTER_NUM) return 1;
  return WsaError{RELAN_WSAENOPROTOOPT};
}

Result<size_t> WinsockSocket::get_ipx_address(MutableBytes value) {
  auto data = load<relan_IPX_ADDRESS_DATA>(value);
  if (!data) return WsaError{RELAN_WSAEFAULT};
  if (data->adapternum != 0) return WsaError{RELAN_WSAEINVAL};
  const relan_sockaddr_ipx own = to_ipx({host_.network().source_for(kLimitedBroadcast).value});
  *data = {.status = 1, .maxpkt = kIpxMaxSize, .linkspeed = 1'000'000};  // in 100 bit/s
  std::memcpy(data->nodenum, own.sa_nodenum, sizeof own.sa_nodenum);
  return write_option(*data, value);
}

int WinsockSocket::set_option(int level, int name, ByteView value) {
  if (!has_level(level, name)) return RELAN_WSAEINVAL;
  if (const PlainOption* option = find_plain_option(protocol(), level, name)) {
    const auto number = read_number(value, option->is_flag || level != kSocket);
    if (!number) return RELAN_WSAEFAULT;
    if (holds_a_byte(*option) && (*number < 0 || *number > 255)) return RELAN_WSAEINVAL;
    if (conflicts(options_, is_bound(), *option, *number)) return RELAN_WSAEINVAL;
    options_.*option->field = option->is_flag && *number != 0 ? 1 : *number;
  } else if (const int error = set_special_option(level, name, value); error != 0) {
    return error;
  }
  for (const auto& endpoint : endpoints_) {
    if (endpoint) endpoint->configure(options_);
  }
  if (!connection_) return 0;
  connection_->stream().configure(options_);
  connection_->set_urgent_inline(options_.oob_inline != 0);
  return 0;
}

int WinsockSocket::set_special_socket_option(int name, ByteView value) {
  const bool stream = is_stream(protocol());
  // Jane's WWII Fighters sets both of these on an IPX socket, and gives up if either call fails.
  if (protocol() == Protocol::kIpx && (name == RELAN_SO_LINGER || name == RELAN_IPX_RECEIVE_BROADCAST))
    return 0;
  if (name == RELAN_SO_LINGER && stream) {
    const auto linger = load<relan_linger>(value);
    if (!linger) return RELAN_WSAEFAULT;
    options_.linger = linger->l_onoff != 0 ? 1 : 0;
    options_.linger_seconds = linger->l_linger;
    return 0;
  }
  if (name == RELAN_SO_DONTLINGER && stream) {
    const auto number = read_number(value, true);
    if (number) options_.linger = *number == 0 ? 1 : 0;
    return number ? 0 : RELAN_WSAEFAULT;
  }
  return name == RELAN_SO_TYPE && !stream ? RELAN_WSAEINVAL : RELAN_WSAENOPROTOOPT;
}

int WinsockSocket::set_special_option(int level, int name, ByteView value) {
  if (level == kSocket) return set_special_socket_option(name, value);
  if (level == kIpx && name == RELAN_IPX_STOPFILTERPTYPE) {
    options_.ipx_filter = -1;
    return 0;
  }
  if (is_stream(protocol()) || level == kIpx) return RELAN_WSAENOPROTOOPT;
  if (name == RELAN_IP_ADD_MEMBERSHIP || name == RELAN_IP_DROP_MEMBERSHIP) {
    const bool join = name == RELAN_IP_ADD_MEMBERSHIP;
    return level == kIpv6 ? change_ipv6_group(join, value) : change_group(join, value);
  }
  if (name != RELAN_IP_MULTICAST_IF) return RELAN_WSAENOPROTOOPT;
  const auto address = load<uint32_t>(value);
  if (!address) return RELAN_WSAEFAULT;
  const auto adapter = host_.multicast_adapter(from_windows(*address));
  if (adapter) options_.multicast_adapter = *adapter;
  return adapter ? 0 : RELAN_WSAEADDRNOTAVAIL;
}

int WinsockSocket::change_group(bool join, ByteView value) {
  const auto request = load<relan_ip_mreq>(value);
  if (!request) return RELAN_WSAEFAULT;
  const auto adapter = host_.multicast_adapter(from_windows(request->imr_interface.S_un.S_addr));
  const MulticastGroup group{from_windows(request->imr_multiaddr.S_un.S_addr), adapter.value_or(kAnyAddress)};
  if (!adapter || !group.address.is_multicast()) return RELAN_WSAEADDRNOTAVAIL;
  return change_membership(options_.groups, group, join);
}

int WinsockSocket::change_ipv6_group(bool join, ByteView value) {
  const auto request = load<relan_ipv6_mreq>(value);
  if (!request) return RELAN_WSAEFAULT;
  const auto group = std::bit_cast<lan::Ipv6>(request->ipv6mr_multiaddr);
  if (group.front() != 0xFF || request->ipv6mr_interface > kAdapterIndex) return RELAN_WSAEADDRNOTAVAIL;
  return change_membership(options_.ipv6_groups, group, join);
}

}  // namespace relan::winsock
