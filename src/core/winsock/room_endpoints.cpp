// RoomNetwork's bound endpoints, and the routing of datagrams and connections to them.
#include <algorithm>
#include <list>

#include "core/winsock/room_network.h"
#include "core/winsock/room_streams.h"

namespace relan::winsock {
namespace {

constexpr uint16_t kFirstAutomaticPort = 49152;
constexpr size_t kAutomaticPorts = 65536 - kFirstAutomaticPort;

constexpr lan::Ipv6 kAllNodes{0xFF, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};  // ff02::1

size_t cost_of(ByteView datagram) { return datagram.size() + 64; }  // 64 for the queue entry

}  // namespace

class RoomNetwork::RoomEndpoint final : public BoundEndpoint {
 public:
  RoomEndpoint(RoomNetwork& network, Protocol given_protocol, Endpoint local, EndpointOptions given_options)
      : protocol(given_protocol), options(std::move(given_options)), network_(network), bound_(local) {
    network.endpoints_.push_back(this);
  }
  ~RoomEndpoint() override { std::erase(network_.endpoints_, this); }

  // An endpoint bound to the room address follows that address when a rejoin changes it.
  [[nodiscard]] Endpoint local() const override {
    const bool fixed = bound_.address == kAnyAddress || bound_.address.is_loopback();
    return {fixed ? bound_.address : network_.address(), bound_.port};
  }

  void configure(const EndpointOptions& next) override { options = next; }

  int send(Endpoint to, ByteView data, uint8_t ipx_type) override {
    return network_.send(*this, to, data, {ipx_type});
  }

  int send_to_ipv6_group(const lan::Ipv6& group, uint16_t port, ByteView data) override {
    return network_.send(*this, {lan::kSubnetBroadcast, port}, data, {.group = group});
  }

  std::optional<ReceivedDatagram> receive() override {
    if (packets_.empty()) return std::nullopt;
    ReceivedDatagram packet = std::move(packets_.front());
    packets_.pop_front();
    queued_ -= cost_of(packet.data);
    return packet;
  }

  int listen() override {
    listening = true;
    return 0;
  }

  std::unique_ptr<ByteStream> accept() override {
    if (waiting.empty()) return nullptr;
    auto stream = std::move(waiting.front());
    waiting.pop_front();
    return stream;
  }

  [[nodiscard]] size_t backlog() const override { return waiting.size(); }
  Result<std::unique_ptr<ByteStream>> connect(Endpoint to) override { return network_.connect(*this, to); }

  // As on Windows, an endpoint bound to the adapter's address also receives broadcasts, and IP_MULTICAST_LOOP
  // applies to the receiver.
  [[nodiscard]] bool accepts_group(Ipv4 from, Endpoint to, const lan::Ipv6& ipv6_group) const {
    if (to.port != bound_.port || bound_.address.is_loopback()) return false;
    const bool is_multicast = to.address.is_multicast() || is_ipv6(protocol);
    if (is_multicast && options.multicast_loop == 0 && network_.is_local(from)) return false;
    if (is_ipv6(protocol))
      return ipv6_group == kAllNodes || std::ranges::count(options.ipv6_groups, ipv6_group) > 0;
    return !is_multicast || std::ranges::any_of(options.groups, [&](MulticastGroup group) {
      return group.address == to.address;
    });
  }

  void queue(const lan::Datagram& datagram, const PacketDetails& details) {
    const size_t limit = std::clamp(static_cast<size_t>(std::max(options.receive_buffer, 0)),
                                    kMinReceiveBuffer, 8 * kMinReceiveBuffer);
    if (queued_ + cost_of(datagram.data) > limit) return network_.drops_.add(Drop::kSocketOverflow);
    queued_ += cost_of(datagram.data);
    packets_.push_back({datagram.from, Bytes(datagram.data.begin(), datagram.data.end()), details.ipx_type,
                        lan::is_group(datagram.to.address), datagram.to.address, details.group, details.ttl});
  }

  // Returns the source endpoint that `to` would see.
  [[nodiscard]] Result<Endpoint> source_for(Ipv4 to) const {
    const auto routed = network_.source_for(to);
    if (routed.error != 0) return WsaError{routed.error};
    if (bound_.address.is_loopback() && !network_.is_local(to)) return WsaError{RELAN_WSAENETUNREACH};
    return Endpoint{bound_.address == kAnyAddress ? routed.value : local().address, bound_.port};
  }

  const Protocol protocol;
  EndpointOptions options;
  bool listening = false;
  std::list<std::unique_ptr<ByteStream>> waiting;  // connections not yet accepted

 private:
  RoomNetwork& network_;
  Endpoint bound_;
  std::list<ReceivedDatagram> packets_;
  size_t queued_ = 0;
};

Result<std::unique_ptr<BoundEndpoint>> RoomNetwork::bind(Protocol protocol, Endpoint local,
                                                         const EndpointOptions& options) {
  if (protocol == Protocol::kEcho) {
    local.port = 0;
  } else if (local.port == 0) {
    local.port = free_port(protocol);
    if (local.port == 0) return WsaError{RELAN_WSAENOBUFS};
  }
  return {std::make_unique<RoomEndpoint>(*this, protocol, local, options)};
}

// Rotates through the ephemeral ports, so that late frames of an old stream do not reach a new stream.
uint16_t RoomNetwork::free_port(Protocol protocol) {
  for (size_t tries = 0; tries < kAutomaticPorts; ++tries) {
    const auto number = static_cast<uint16_t>(kFirstAutomaticPort + next_port_++ % kAutomaticPorts);
    const auto uses_number = [&](const RoomEndpoint* endpoint) {
      return is_ipx(endpoint->protocol) == is_ipx(protocol) && endpoint->local().port == number;
    };
    if (std::ranges::none_of(endpoints_, uses_number)) return number;
  }
  return 0;
}

int RoomNetwork::send(const RoomEndpoint& from, Endpoint to, ByteView data, const PacketDetails& details) {
  const auto source = from.source_for(to.address);
  if (source.error != 0) return source.error;
  const bool loops = lan::is_group(to.address);  // a broadcast or multicast also reaches our own sockets
  if (is_local(to.address) && from.protocol == Protocol::kEcho) {
    deliver(Protocol::kEcho, {{to.address}, source.value, data}, {});
  } else if (from.protocol != Protocol::kEcho && (is_local(to.address) || loops)) {
    deliver(from.protocol, {source.value, to, data}, details);
  }
  if (is_local(to.address) || adapters_.empty()) return 0;

  // As on a LAN, a datagram to an absent address is dropped silently.
  lan::LanStack& stack = node_->stack();
  auto sent = lan::LanStack::Sent::kQueued;
  if (from.protocol == Protocol::kEcho) {
    sent = stack.send_echo(to.address, data, now_);
  } else if (from.protocol == Protocol::kIpx) {
    sent = stack.send_ipx(source.value.port, to, details.ipx_type, data, now_);
  } else if (from.protocol == Protocol::kUdp6) {
    const lan::IpHeader ip{.to = to.address, .ipv6 = true, .group = details.group};
    if (!loops || (lan::is_group(ip.group) && from.options.multicast_ttl > 0))
      sent = ip_->send({lan::IpPacket::Type::kUdp, ip, source.value.port, to.port, data}, now_);
  } else if (!to.address.is_multicast() || from.options.multicast_ttl > 0) {
    sent = stack.send_datagram(source.value.port, to, data, now_);
  }
  return sent == lan::LanStack::Sent::kTooLarge ? RELAN_WSAEMSGSIZE : 0;
}

void RoomNetwork::deliver(Protocol protocol, const lan::Datagram& datagram, const PacketDetails& details) {
  bool delivered = false;
  const RoomEndpoint* chosen = endpoint_for(protocol, datagram.to);
  for (RoomEndpoint* endpoint : endpoints_) {
    if (endpoint->protocol != protocol) continue;
    const bool accepts = lan::is_group(datagram.to.address)
                             ? endpoint->accepts_group(datagram.from.address, datagram.to, details.group)
                             : endpoint == chosen;
    if (!accepts && protocol != Protocol::kEcho) continue;
    endpoint->queue(datagram, details);
    delivered = true;
  }
  if (!delivered && !lan::is_group(datagram.to.address)) drops_.add(Drop::kNoSuchPort);
}

// Among endpoints that share a port, prefers an exact address over the wildcard, an IPv4 socket over a
// dual-stack one, and then the first bound.
RoomNetwork::RoomEndpoint* RoomNetwork::endpoint_for(Protocol protocol, Endpoint to) const {
  RoomEndpoint* on_any = nullptr;
  for (RoomEndpoint* endpoint : endpoints_) {
    if (endpoint->protocol != protocol || (is_stream(protocol) && !endpoint->listening)) continue;
    if (endpoint->local() == to) return endpoint;
    const bool is_better = on_any == nullptr || on_any->options.ipv6_only < endpoint->options.ipv6_only;
    if (is_better && endpoint->local() == Endpoint{kAnyAddress, to.port}) on_any = endpoint;
  }
  return on_any;
}

RoomNetwork::RoomEndpoint* RoomNetwork::listener_for(Protocol protocol, Endpoint to) {
  RoomEndpoint* listener = endpoint_for(protocol, to);
  if (listener != nullptr && std::ssize(listener->waiting) < kBacklog) return listener;
  drops_.add(listener == nullptr ? Drop::kNoSuchPort : Drop::kBacklogFull);
  return nullptr;
}

Result<std::unique_ptr<ByteStream>> RoomNetwork::connect(const RoomEndpoint& from, Endpoint to) {
  const auto source = from.source_for(to.address);
  if (source.error != 0) return WsaError{source.error};
  if (lan::is_group(to.address)) return WsaError{RELAN_WSAENETUNREACH};
  if (is_local(to.address)) {
    RoomEndpoint* listener = listener_for(from.protocol, to);
    if (listener == nullptr) return make_failed_stream(RELAN_WSAECONNREFUSED);
    auto ends = make_local_streams(source.value, to);
    listener->waiting.push_back(std::move(ends[1]));
    return std::move(ends[0]);
  }
  lan::LanStack& stack = node_->stack();
  const auto stream = is_ipv6(from.protocol)
                          ? ip_->connect(source.value.port, to, now_)
                          : stack.connect(source.value.port, to, now_, from.protocol == Protocol::kSpx);
  if (const auto* id = std::get_if<lan::StreamId>(&stream))
    return make_room_stream(stack.streams(), *id, address(), now_);
  const auto error = *std::get_if<lan::Streams::Error>(&stream);
  if (error == lan::Streams::Error::kUnreachable) return make_failed_stream(RELAN_WSAEHOSTUNREACH);
  return WsaError{error == lan::Streams::Error::kInUse ? RELAN_WSAEADDRINUSE : RELAN_WSAENOBUFS};
}

void RoomNetwork::handle_incoming(lan::StreamId id) {
  lan::Streams& streams = node_->stack().streams();
  const lan::Streams::Key key = streams.key(id);
  const Protocol tcp = key.ipv6 ? Protocol::kTcp6 : Protocol::kTcp;
  RoomEndpoint* listener = listener_for(key.spx ? Protocol::kSpx : tcp, {address(), key.local_port});
  if (listener == nullptr) return streams.close(id, now_);
  streams.accept(id, now_);
  listener->waiting.push_back(make_room_stream(streams, id, address(), now_));
}

}  // namespace relan::winsock
