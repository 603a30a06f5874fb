// WinsockSocket's life cycle: bind, listen, connect and close.
#include "core/winsock/socket.h"

#include "core/winsock/host.h"

namespace relan::winsock {
namespace {

Result<WinsockSocket::Kind> choose_ipx_kind(int type, int protocol) {
  const bool ipx = protocol >= RELAN_NSPROTO_IPX && protocol < RELAN_NSPROTO_SPX;
  const bool spx = protocol == RELAN_NSPROTO_SPX || protocol == RELAN_NSPROTO_SPXII;
  const bool stream = type == RELAN_SOCK_STREAM || type == RELAN_SOCK_SEQPACKET;
  if (type != RELAN_SOCK_DGRAM && !stream) return WsaError{RELAN_WSAESOCKTNOSUPPORT};
  if (protocol != 0 && (stream ? !spx : !ipx)) return WsaError{RELAN_WSAEPROTONOSUPPORT};
  if (stream) return WinsockSocket::Kind{Protocol::kSpx, type};
  return WinsockSocket::Kind{Protocol::kIpx, type,
                             static_cast<uint8_t>(ipx ? protocol - RELAN_NSPROTO_IPX : 0)};
}

}  // namespace

Result<WinsockSocket::Kind> WinsockSocket::choose_kind(int family, int type, int protocol) {
  if (family == RELAN_AF_UNSPEC && protocol == 0) return WsaError{RELAN_WSAEINVAL};
  if (family == RELAN_AF_UNSPEC) family = protocol >= RELAN_NSPROTO_IPX ? RELAN_AF_IPX : RELAN_AF_INET;
  if (family == RELAN_AF_IPX) return choose_ipx_kind(type, protocol);
  if (family != RELAN_AF_INET) return WsaError{RELAN_WSAEAFNOSUPPORT};
  if (type == 0) type = protocol == RELAN_IPPROTO_UDP ? RELAN_SOCK_DGRAM : RELAN_SOCK_STREAM;
  if (type == RELAN_SOCK_STREAM && (protocol == 0 || protocol == RELAN_IPPROTO_TCP))
    return Kind{Protocol::kTcp, type};
  if (type == RELAN_SOCK_DGRAM && (protocol == 0 || protocol == RELAN_IPPROTO_UDP))
    return Kind{Protocol::kUdp, type};
  if (type == RELAN_SOCK_RAW && protocol == RELAN_IPPROTO_ICMP) return Kind{Protocol::kEcho, type};
  return WsaError{type > 0 && type <= RELAN_SOCK_RAW ? RELAN_WSAEPROTONOSUPPORT : RELAN_WSAESOCKTNOSUPPORT};
}

WinsockSocket::WinsockSocket(WinsockHost& host, Kind kind) : host_(host), kind_(kind) {
  options_.ipx_type = kind.ipx_type;
  host.add(*this);
}

WinsockSocket::~WinsockSocket() {
  host_.remove(*this);
  const bool abrupt = options_.linger != 0 && options_.linger_seconds == 0;
  if (state_ == State::kConnected && !abrupt && connection_->unread().empty())
    host_.close_gracefully(std::move(*connection_));
}

int WinsockSocket::bind(Endpoint local) {
  if (endpoint_ || connection_) return RELAN_WSAEINVAL;
  auto port = host_.bind(*this, local);
  endpoint_ = std::move(port.value);
  return port.error;
}

int WinsockSocket::ensure_bound() { return endpoint_ ? 0 : bind({}); }

int WinsockSocket::listen() {
  if (!is_stream(protocol())) return RELAN_WSAEOPNOTSUPP;
  poll_connect();
  if (state_ == State::kListening) return 0;
  if (state_ == State::kConnected) return RELAN_WSAEISCONN;
  if (!endpoint_ || state_ != State::kIdle) return RELAN_WSAEINVAL;
  const int error = endpoint_->listen();
  if (error == 0) state_ = State::kListening;
  return error;
}

bool WinsockSocket::has_pending_accept() {
  if (state_ == State::kListening && !pending_accept_) pending_accept_ = endpoint_->accept();
  return pending_accept_ != nullptr;
}

Result<std::unique_ptr<WinsockSocket>> WinsockSocket::accept() {
  if (!is_stream(protocol())) return WsaError{RELAN_WSAEOPNOTSUPP};
  if (state_ != State::kListening) return WsaError{RELAN_WSAEINVAL};
  armed_ |= RELAN_FD_ACCEPT;
  if (!has_pending_accept()) return WsaError{RELAN_WSAEWOULDBLOCK};
  auto made = host_.open(kind_);
  if (made.error != 0) return made;
  WinsockSocket& accepted = *made.value;
  accepted.options_ = options_;
  accepted.nonblocking = nonblocking;
  accepted.adopt(std::move(pending_accept_));
  accepted.state_ = State::kConnected;
  accepted.watcher_ = watcher_;
  accepted.armed_ = ~RELAN_FD_CONNECT;
  return made;
}

void WinsockSocket::adopt(std::unique_ptr<ByteStream> stream) {
  using Framing = BufferedStream::Framing;
  const Framing spx = keeps_boundaries() ? Framing::kMessages : Framing::kByteStream;
  stream->configure(options_);
  connection_.emplace(std::move(stream), protocol() == Protocol::kSpx ? spx : Framing::kNone);
}

int WinsockSocket::connect(Endpoint to) {
  to.address = host_.real_address(to.address);
  if (!is_stream(protocol())) return connect_datagrams(to);
  poll_connect();
  if (state_ == State::kListening) return RELAN_WSAEINVAL;
  if (state_ == State::kConnecting) return RELAN_WSAEALREADY;
  if (state_ == State::kConnected) return RELAN_WSAEISCONN;
  if (to.address == kAnyAddress || to.port == 0) return RELAN_WSAEADDRNOTAVAIL;
  if (const int error = ensure_bound(); error != 0) return error;
  auto stream = endpoint_->connect(to);
  host_.trace("connect", *this, to, stream.error);
  if (stream.error != 0) return stream.error;
  adopt(std::move(stream.value));
  state_ = State::kConnecting;
  connect_error_ = pending_error_ = 0;
  armed_ |= RELAN_FD_CONNECT | RELAN_FD_WRITE;
  return RELAN_WSAEWOULDBLOCK;
}

int WinsockSocket::connect_datagrams(Endpoint to) {
  if (to.address == kAnyAddress) {
    peer_.reset();
    return 0;
  }
  if (options_.broadcast == 0 && to.address == kLimitedBroadcast) return RELAN_WSAEACCES;
  int error = host_.network().source_for(to.address).error;
  if (error == 0) error = ensure_bound();
  host_.trace("connect", *this, to, error);
  if (error != 0) return error;
  peer_ = to;
  armed_ |= RELAN_FD_CONNECT;
  fire_event(RELAN_FD_CONNECT, true);
  return 0;
}

// A reset counts as a successful connect, since the peer may accept, write and reset between two polls.
void WinsockSocket::poll_connect() {
  if (state_ != State::kConnecting) return;
  const ByteStream::Status status = connection_->stream().status();
  if (status.connecting) return;
  if (status.error == 0 || status.error == RELAN_WSAECONNRESET) {
    state_ = State::kConnected;
  } else {
    state_ = State::kIdle;
    connect_error_ = pending_error_ = status.error;
    connection_.reset();
  }
  fire_event(RELAN_FD_CONNECT, true, connect_error_);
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

Result<Endpoint> WinsockSocket::local() {
  poll_connect();
  if (state_ == State::kConnected) return connection_->stream().local;
  if (!endpoint_) return WsaError{RELAN_WSAEINVAL};
  Endpoint local = endpoint_->local();
  if (local.address == kAnyAddress && (peer_ || is_ipx(protocol())))
    local.address = host_.network().source_for(peer_ ? peer_->address : kLimitedBroadcast).value;
  return local;
}

Result<Endpoint> WinsockSocket::peer() {
  poll_connect();
  if (peer_) return *peer_;
  if (state_ == State::kConnected) return connection_->stream().remote;
  return WsaError{RELAN_WSAENOTCONN};
}

}  // namespace relan::winsock
