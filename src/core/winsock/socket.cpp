// WinsockSocket's life cycle: bind, listen, connect and close.
#include "core/winsock/socket.h"

#include "core/winsock/host.h"

namespace relan::winsock {
namespace {

using Kind = WinsockSocket::Kind;

bool is_ipx_number(int protocol) { return protocol >= RELAN_NSPROTO_IPX && protocol <= RELAN_NSPROTO_SPXII; }

Result<Kind> choose_ipx_kind(int type, int protocol) {
  const bool spx = protocol == RELAN_NSPROTO_SPX || protocol == RELAN_NSPROTO_SPXII;
  if (type == 0) type = spx ? RELAN_SOCK_SEQPACKET : RELAN_SOCK_DGRAM;
  const bool stream = type == RELAN_SOCK_STREAM || type == RELAN_SOCK_SEQPACKET;
  if (type != RELAN_SOCK_DGRAM && !stream) return WsaError{RELAN_WSAESOCKTNOSUPPORT};
  if (protocol != 0 && (!is_ipx_number(protocol) || stream != spx)) return WsaError{RELAN_WSAEPROTONOSUPPORT};
  if (stream) return Kind{Protocol::kSpx, type};
  return Kind{Protocol::kIpx, type, static_cast<uint8_t>(protocol != 0 ? protocol - RELAN_NSPROTO_IPX : 0)};
}

Result<Kind> choose_ip_kind(bool ipv6, int type, int protocol) {
  if (type == 0 && protocol == RELAN_IPPROTO_RAW) type = RELAN_SOCK_RAW;
  if (type == 0) type = protocol == RELAN_IPPROTO_UDP ? RELAN_SOCK_DGRAM : RELAN_SOCK_STREAM;
  if (type == RELAN_SOCK_STREAM && (protocol == 0 || protocol == RELAN_IPPROTO_TCP))
    return Kind{Protocol::kTcp, type, 0, ipv6};
  if (type == RELAN_SOCK_DGRAM && (protocol == 0 || protocol == RELAN_IPPROTO_UDP))
    return Kind{Protocol::kUdp, type, 0, ipv6};
  if (type == RELAN_SOCK_RAW && protocol == RELAN_IPPROTO_ICMP && !ipv6) return Kind{Protocol::kEcho, type};
  // Windows refuses raw sockets in the same way to a user who is no administrator.
  if (type == RELAN_SOCK_RAW) return WsaError{RELAN_WSAEACCES};
  return WsaError{type < RELAN_SOCK_RAW ? RELAN_WSAEPROTONOSUPPORT : RELAN_WSAESOCKTNOSUPPORT};
}

}  // namespace

Result<Kind> WinsockSocket::choose_kind(int family, int type, int protocol) {
  if (family == RELAN_AF_UNSPEC && protocol == 0) return WsaError{RELAN_WSAEINVAL};
  if (type < 0 || type > RELAN_SOCK_SEQPACKET) return WsaError{RELAN_WSAESOCKTNOSUPPORT};
  if (family == RELAN_AF_UNSPEC) family = is_ipx_number(protocol) ? RELAN_AF_IPX : RELAN_AF_INET;
  if (family == RELAN_AF_IPX) return choose_ipx_kind(type, protocol);
  if (family != RELAN_AF_INET && family != RELAN_AF_INET6) return WsaError{RELAN_WSAEAFNOSUPPORT};
  return choose_ip_kind(family == RELAN_AF_INET6, type, protocol);
}

WinsockSocket::WinsockSocket(WinsockHost& host, Kind kind) : host_(host), kind_(kind) {
  options_.ipx_type = kind.ipx_type;
  options_.dont_fragment = kind.protocol == Protocol::kTcp ? 1 : 0;
  host.add(*this);
}

WinsockSocket::~WinsockSocket() {
  host_.remove(*this);
  watcher_ = {};
  close_connection();
}

void WinsockSocket::close_connection() {
  poll_connect();
  const bool abrupt = options_.linger != 0 && options_.linger_seconds == 0;
  if (state_ == State::kConnected && !abrupt && connection_->unread().empty())
    host_.close_gracefully(std::move(*connection_));
  connection_.reset();
}

int WinsockSocket::disconnect() {
  poll_connect();
  if (state_ != State::kConnected) return RELAN_WSAENOTCONN;
  close_connection();
  state_ = State::kIdle;
  receiving_ = sending_ = true;
  armed_ = RELAN_FD_WRITE | RELAN_FD_CLOSE;
  announced_ = {};
  events_ = {};
  return 0;
}

// A dual-stack socket on the IPv6 wildcard also binds the IPv4 wildcard, on the same port.
int WinsockSocket::bind(const SocketName& local) {
  if (is_bound() || connection_) return RELAN_WSAEINVAL;
  const bool is_dual = kind_.ipv6 && options_.ipv6_only == 0;
  if (local.is_ipv6_group() || (kind_.ipv6 && !local.ipv6 && !is_dual)) return RELAN_WSAEADDRNOTAVAIL;
  const int wildcard_width = is_dual && local.ipv6 ? 2 : 1;
  Binding wanted{local, local.address == kAnyAddress ? wildcard_width : 0};
  decltype(endpoints_) made;
  for (const bool ipv6 : {false, true}) {
    if (ipv6 != local.ipv6 && wanted.width < 2) continue;
    wanted.name.ipv6 = ipv6;
    auto endpoint = host_.bind(*this, wanted);
    if (endpoint.error != 0) return endpoint.error;
    if (wanted.name.port == 0) wanted.name.port = endpoint.value->local().port;
    made.at(ipv6 ? 1 : 0) = std::move(endpoint.value);
  }
  endpoints_ = std::move(made);
  return 0;
}

std::optional<WinsockSocket::Binding> WinsockSocket::binding(bool ipv6) const {
  const auto& endpoint = endpoints_.at(ipv6 ? 1 : 0);
  if (!endpoint) return std::nullopt;
  const int wildcard_width = endpoints_[0] && endpoints_[1] ? 2 : 1;
  return Binding{{endpoint->local(), ipv6}, endpoint->local().address == kAnyAddress ? wildcard_width : 0};
}

Result<BoundEndpoint*> WinsockSocket::endpoint_for(const SocketName& to) {
  if (kind_.ipv6 && !to.ipv6 && options_.ipv6_only != 0) return WsaError{RELAN_WSAEADDRNOTAVAIL};
  if (const int error = is_bound() ? 0 : bind({{}, kind_.ipv6}); error != 0) return WsaError{error};
  BoundEndpoint* const endpoint = endpoints_.at(to.ipv6 ? 1 : 0).get();
  if (endpoint == nullptr) return WsaError{RELAN_WSAENETUNREACH};
  return endpoint;
}

int WinsockSocket::listen() {
  if (!is_stream(protocol())) return RELAN_WSAEOPNOTSUPP;
  poll_connect();
  if (state_ == State::kListening) return 0;
  if (state_ == State::kConnected) return RELAN_WSAEISCONN;
  if (!is_bound() || state_ != State::kIdle) return RELAN_WSAEINVAL;
  for (const auto& endpoint : endpoints_) {
    if (const int error = endpoint ? endpoint->listen() : 0; error != 0) return error;
  }
  state_ = State::kListening;
  return 0;
}

bool WinsockSocket::has_pending_accept() {
  for (int turn = 0; turn < 2 && state_ == State::kListening && !pending_accept_.value; ++turn) {
    const bool ipv6 = std::exchange(ipv6_goes_first_, !ipv6_goes_first_);
    if (const auto& endpoint = endpoints_.at(ipv6 ? 1 : 0)) pending_accept_ = {endpoint->accept(), ipv6};
  }
  return pending_accept_.value != nullptr;
}

Result<WinsockSocket::Ends> WinsockSocket::next_connection() {
  if (!is_stream(protocol())) return WsaError{RELAN_WSAEOPNOTSUPP};
  if (state_ != State::kListening) return WsaError{RELAN_WSAEINVAL};
  if (!has_pending_accept()) return WsaError{RELAN_WSAEWOULDBLOCK};
  const auto& [stream, ipv6] = pending_accept_;
  return Ends{{stream->local, ipv6}, {stream->remote, ipv6}};
}

Result<std::unique_ptr<WinsockSocket>> WinsockSocket::accept() {
  reenable(kConnections);
  if (const int error = next_connection().error; error != 0) return WsaError{error};
  auto made = host_.open(kind_);
  if (made.error != 0) return made;
  accept_into(*made.value);
  made.value->nonblocking = nonblocking;
  made.value->watcher_ = watcher_;
  return made;
}

int WinsockSocket::accept_into(WinsockSocket& other) {
  if (other.protocol() != protocol() || other.family() != family() || other.is_bound() || other.connection_)
    return RELAN_WSAEINVAL;
  if (const int error = next_connection().error; error != 0) return error;
  reenable(kConnections);
  other.options_ = options_;
  other.options_.error = 0;
  other.is_connection_ipv6_ = pending_accept_.ipv6;
  other.adopt(std::move(pending_accept_.value));
  other.state_ = State::kConnected;
  other.connected_at_ = host_.now();
  return 0;
}

void WinsockSocket::adopt(std::unique_ptr<ByteStream> stream) {
  using Framing = BufferedStream::Framing;
  const Framing spx = keeps_boundaries() ? Framing::kMessages : Framing::kByteStream;
  stream->configure(options_);
  connection_.emplace(std::move(stream), protocol() == Protocol::kSpx ? spx : Framing::kNone);
  connection_->set_urgent_inline(options_.oob_inline != 0);
}

int WinsockSocket::connect(SocketName to) {
  if (!to.ipv6) to.address = host_.real_address(to.address);
  if (!is_stream(protocol())) return connect_datagrams(to);
  poll_connect();
  if (state_ == State::kListening) return RELAN_WSAEINVAL;
  if (state_ == State::kConnecting) return RELAN_WSAEALREADY;
  if (state_ == State::kConnected) return RELAN_WSAEISCONN;
  if (to.address == kAnyAddress || to.port == 0) return RELAN_WSAEADDRNOTAVAIL;
  const auto endpoint = endpoint_for(to);
  if (endpoint.error != 0) return endpoint.error;
  auto stream = endpoint.value->connect(to);
  host_.trace("connect", *this, to, stream.error);
  if (stream.error != 0) return stream.error;
  is_connection_ipv6_ = to.ipv6;
  adopt(std::move(stream.value));
  state_ = State::kConnecting;
  connect_error_ = 0;
  events_.fired &= ~RELAN_FD_CONNECT;
  armed_ |= RELAN_FD_WRITE;
  return RELAN_WSAEWOULDBLOCK;
}

// A window gets FD_WRITE for this, and no FD_CONNECT.
int WinsockSocket::connect_datagrams(const SocketName& to) {
  if (to.address == kAnyAddress) {
    peer_.reset();
    return 0;
  }
  if (!may_broadcast() && to.address == kLimitedBroadcast) return RELAN_WSAEACCES;
  int error = host_.network().source_for(to.address).error;
  if (error == 0) error = endpoint_for(to).error;
  host_.trace("connect", *this, to, error);
  if (error != 0) return error;
  peer_ = to;
  if (watcher_.posts_messages) {
    armed_ |= RELAN_FD_WRITE;
  } else {
    fire_event(RELAN_FD_CONNECT);
  }
  return 0;
}

// A reset counts as a successful connect, since the peer may accept, write and reset between two polls.
void WinsockSocket::poll_connect() {
  if (state_ != State::kConnecting) return;
  const ByteStream::Status status = connection_->stream().status();
  if (status.connecting) return;
  if (status.error == 0 || status.error == RELAN_WSAECONNRESET) {
    state_ = State::kConnected;
    connected_at_ = host_.now();
  } else {
    state_ = State::kIdle;
    connect_error_ = status.error;
    connection_.reset();
  }
  options_.error = connect_error_;
  fire_event(RELAN_FD_CONNECT, connect_error_);
}

int WinsockSocket::connect_result() {
  poll_connect();
  return state_ == State::kConnecting ? RELAN_WSAEWOULDBLOCK : connect_error_;
}

int WinsockSocket::shutdown(int how) {
  if (how < RELAN_SD_RECEIVE || how > RELAN_SD_BOTH) return RELAN_WSAEINVAL;
  poll_connect();
  if (is_stream(protocol()) && state_ != State::kConnected) return RELAN_WSAENOTCONN;
  receiving_ = receiving_ && how == RELAN_SD_SEND;
  sending_ = sending_ && how == RELAN_SD_RECEIVE;
  if (!sending_ && connection_) connection_->finish();
  return 0;
}

Result<SocketName> WinsockSocket::local() {
  poll_connect();
  if (state_ == State::kConnected) return SocketName(connection_->stream().local, is_connection_ipv6_);
  const auto bound = binding(peer_ ? peer_->ipv6 : endpoints_[1] != nullptr);
  if (!bound) return WsaError{RELAN_WSAEINVAL};
  SocketName local = bound->name;
  if (local.address == kAnyAddress && (peer_ || is_ipx(protocol())))
    local.address = host_.network().source_for(peer_ ? peer_->address : kLimitedBroadcast).value;
  return local;
}

Result<SocketName> WinsockSocket::peer() {
  poll_connect();
  if (peer_) return *peer_;
  if (state_ == State::kConnected) return SocketName(connection_->stream().remote, is_connection_ipv6_);
  return WsaError{RELAN_WSAENOTCONN};
}

}  // namespace relan::winsock
