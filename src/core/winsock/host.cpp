#include "core/winsock/host.h"

#include <algorithm>

#include "core/winsock/addresses.h"

namespace relan::winsock {
namespace {

Protocol backend_protocol(Protocol protocol, bool ipv6) {
  if (!ipv6) return protocol;
  return is_stream(protocol) ? Protocol::kTcp6 : Protocol::kUdp6;
}

}  // namespace

Result<std::unique_ptr<WinsockSocket>> WinsockHost::open(WinsockSocket::Kind kind) {
  if (switches_.offline) return WsaError{RELAN_WSAENETDOWN};
  if (!network_.carries(backend_protocol(kind.protocol, kind.ipv6))) return WsaError{RELAN_WSAEAFNOSUPPORT};
  if (sockets_.size() >= kMaxSockets) return WsaError{RELAN_WSAEMFILE};
  return std::make_unique<WinsockSocket>(*this, kind);
}

void WinsockHost::remove(WinsockSocket& socket) {
  std::erase(sockets_, &socket);
  advertiser_.remove(socket.id);
}

// Flushes repeatedly, since data or a close on a local connection can unblock a socket already visited.
void WinsockHost::run(Time now) {
  now_ = now;
  advertiser_.run(now);
  for (bool moved = true; std::exchange(moved, false);) {
    for (WinsockSocket* socket : sockets_) moved = socket->flush() || moved;
    moved = closing_.remove_if([this](Closing& closing) { return advance_closing(closing); }) > 0 || moved;
  }
  for (WinsockSocket* socket : sockets_) socket->notify_watcher();
}

Time WinsockHost::next_deadline() const {
  Time next = advertiser_.next_deadline();
  for (const Closing& closing : closing_) next = std::min(next, closing.deadline);
  return next;
}

bool WinsockHost::has_unsent() const {
  return std::ranges::any_of(sockets_, [](const WinsockSocket* socket) { return socket->unsent() > 0; }) ||
         std::ranges::any_of(closing_,
                             [](const Closing& closing) { return closing.connection.unsent() > 0; });
}

void WinsockHost::reset_unsent() {
  closing_.remove_if([](const Closing& closing) { return closing.connection.unsent() > 0; });
  for (WinsockSocket* socket : sockets_) {
    if (socket->unsent() > 0) socket->abort();
  }
}

void WinsockHost::close_gracefully(BufferedStream connection) {
  connection.finish();
  closing_.push_back({std::move(connection), now_ + kCloseTimeout});
  if (closing_.size() <= kMaxClosing) return;
  // Prefer to evict a connection that only awaits the peer's close, since no data is lost.
  const auto idle =
      std::ranges::find_if(closing_, [](const Closing& entry) { return entry.connection.finished(); });
  if (idle == closing_.end()) drops_.add(Drop::kCloseAbandoned);
  closing_.erase(idle == closing_.end() ? closing_.begin() : idle);
}

// Advances a closing connection and returns whether to destroy it. Data that arrives causes a reset.
bool WinsockHost::advance_closing(Closing& closing) {
  BufferedStream& connection = closing.connection;
  if (connection.flush()) closing.deadline = now_ + kCloseTimeout;
  const ByteStream::Status status = connection.stream().status();
  if (status.error != 0 || !connection.stream().unread().empty()) return true;
  if (connection.finished() && (status.peer_finished || connection.stream().hand_close_to_os())) return true;
  if (now_ >= closing.deadline && !connection.finished()) drops_.add(Drop::kCloseAbandoned);
  return now_ >= closing.deadline;
}

Result<std::unique_ptr<BoundEndpoint>> WinsockHost::bind(const WinsockSocket& socket,
                                                         WinsockSocket::Binding wanted) {
  SocketName& real = wanted.name;
  const auto mapping = std::ranges::find(switches_.portmap, real.port, &std::pair<uint16_t, uint16_t>::first);
  if (mapping != switches_.portmap.end()) real.port = mapping->second;
  Endpoint local = real;
  const auto own = own_address(local.address);
  // An IPX socket binds to every adapter, whichever node its address names.
  real.address = is_ipx(socket.protocol()) ? kAnyAddress : own.value_or(kAnyAddress);
  if (real.address == kAnyAddress) wanted.width = std::max(wanted.width, 1);
  const int error = own ? find_conflict(socket, wanted) : RELAN_WSAEADDRNOTAVAIL;
  auto port = error != 0
                  ? WsaError{error}
                  : network_.bind(backend_protocol(socket.protocol(), real.ipv6), real, socket.options());
  if (port.error == 0) local.port = port.value->local().port;
  trace("bind", socket, local, port.error);
  return port;
}

// Follows Microsoft's table in "Using SO_REUSEADDR and SO_EXCLUSIVEADDRUSE", for sockets of one user. With
// IPX, only the later socket needs SO_REUSEADDR.
int WinsockHost::find_conflict(const WinsockSocket& socket, const WinsockSocket::Binding& wanted) const {
  if (wanted.name.port == 0 || socket.protocol() == Protocol::kEcho) return 0;
  for (const WinsockSocket* other : sockets_) {
    const auto taken =
        other->protocol() == socket.protocol() ? other->binding(wanted.name.ipv6) : std::nullopt;
    if (!taken || taken->name.port != wanted.name.port) continue;
    if (taken->width > wanted.width && other->options().exclusive != 0) return RELAN_WSAEACCES;
    if (taken->width < wanted.width && socket.options().exclusive != 0) return RELAN_WSAEADDRINUSE;
    if (taken->width != wanted.width || taken->name.address != wanted.name.address) continue;
    if (socket.options().share == 0) return RELAN_WSAEADDRINUSE;
    if (other->options().share == 0 && !is_ipx(socket.protocol())) return RELAN_WSAEACCES;
  }
  return 0;
}

Ipv4 WinsockHost::real_address(Ipv4 address) { return address == switches_.adapter_ip ? kLoopback : address; }

std::optional<Ipv4> WinsockHost::own_address(Ipv4 address) {
  if (address == switches_.adapter_ip) return kAnyAddress;
  if (address == kAnyAddress || address.is_loopback()) return address;
  const std::vector<AdapterInfo>& real = network_.adapters();
  if (std::ranges::find(real, address, &AdapterInfo::address) == real.end()) return std::nullopt;
  return address;
}

std::optional<Ipv4> WinsockHost::multicast_adapter(Ipv4 address) {
  const std::vector<AdapterInfo>& real = network_.adapters();
  const uint32_t position = address.value - kAdapterIndex;
  return position < real.size() ? real[position].address : own_address(address);
}

std::vector<AdapterInfo> WinsockHost::adapters() {
  std::vector<AdapterInfo> adapters = network_.adapters();
  for (AdapterInfo& adapter : adapters) adapter.address = switches_.adapter_ip.value_or(adapter.address);
  return adapters;
}

HostEntry WinsockHost::look_up(std::string_view name) {
  if (name.size() > 1 && name.ends_with('.')) name.remove_suffix(1);
  for (const lan::Alias& alias : switches_.aliases) {
    if (!equals_ignoring_case(alias.host, name)) continue;
    name = alias.member;
    break;
  }
  HostEntry found{std::string(name)};
  if (name.empty() || equals_ignoring_case(name, this->name())) {
    found.name = this->name();
    for (const AdapterInfo& adapter : adapters()) found.addresses.push_back(adapter.address);
    if (found.addresses.empty()) found.addresses = {kLoopback};
  } else if (equals_ignoring_case(name, "localhost")) {
    found.addresses = {kLoopback};
  } else if (const auto number = parse_classic_address(name);
             number && name.find(' ') == std::string_view::npos) {
    found.addresses = {*number};
  } else if (const auto address = network_.find(name)) {
    found.addresses = {*address};
  }
  return found;
}

std::optional<std::string> WinsockHost::name_of(Ipv4 address) {
  if (address == kLoopback) return "localhost";
  if (address != kAnyAddress && own_address(address)) return name();
  return network_.name_of(address);
}

int WinsockHost::advertise(WinsockSocket& socket, uint16_t type, std::string_view name) {
  if (!is_ipx(socket.protocol())) return RELAN_WSAEAFNOSUPPORT;
  const auto bound = socket.binding(false);
  if (!bound || name.empty() || name.size() > sap::kMaxNameLength) return RELAN_WSAEINVAL;
  return advertiser_.add(socket.id, {type, std::string(name), bound->name});
}

void WinsockHost::trace(std::string_view call, const WinsockSocket& socket, std::optional<Endpoint> other,
                        int error, std::optional<ByteView> data) {
  if (switches_.trace == 0) return;
  constexpr std::array<std::string_view, 5> kTraceLabels = {" udp ", " tcp ", " ipx ", " spx ", " icmp "};
  std::string line = "trace: ";
  line.append(call).append(kTraceLabels.at(static_cast<size_t>(socket.protocol())));
  line.append("socket ").append(std::to_string(socket.id));
  if (other) line.append(" ").append(to_string(*other));
  if (data) line.append(", ").append(std::to_string(data->size())).append(" bytes");
  if (error != 0) line.append(", error ").append(std::to_string(error));
  if (data && !data->empty() && switches_.trace > 1)
    line.append(": ").append(to_hex(data->first(std::min(data->size(), kMaxTracedBytes))));
  log_(line);
}

void WinsockHost::trace_lookup(std::string_view name, const HostEntry& found) {
  if (switches_.trace == 0) return;
  std::string line = "trace: resolve " + printable(name) + ":";
  for (const Ipv4 address : found.addresses) line.append(" ").append(to_string(address));
  log_(found.addresses.empty() ? line + " not found" : line);
}

}  // namespace relan::winsock
