// A room network's ports, and how datagrams and connections find them.
#include <algorithm>
#include <list>

#include "core/winsock/channels.h"
#include "core/winsock/room_network.h"

namespace relan::winsock {
namespace {

constexpr uint16_t kFirstAutomaticPort = 49152;
constexpr size_t kAutomaticPorts = 65536 - kFirstAutomaticPort;

size_t cost_of(ByteView datagram) { return datagram.size() + 64; }

}  // namespace

class RoomNetwork::RoomPort final : public Port {
 public:
  RoomPort(RoomNetwork& network, Protocol given_protocol, Endpoint local, PortOptions given_options)
      : protocol(given_protocol), options(std::move(given_options)), network_(network), bound_(local) {
    network.ports_.push_back(this);
  }
  ~RoomPort() override { std::erase(network_.ports_, this); }

  // A port on our address in the room follows that if it changes.
  [[nodiscard]] Endpoint local() const override {
    const bool fixed = bound_.address == kAnyAddress || bound_.address.is_loopback();
    return {fixed ? bound_.address : network_.address(), bound_.port};
  }

  void configure(const PortOptions& next) override { options = next; }

  int send(Endpoint to, ByteView data, uint8_t ipx_type) override {
    return network_.send(*this, to, data, ipx_type);
  }

  std::optional<Packet> receive() override {
    if (packets_.empty()) return std::nullopt;
    Packet packet = std::move(packets_.front());
    packets_.pop_front();
    queued_ -= cost_of(packet.data);
    return packet;
  }

  int listen() override {
    listening = true;
    return 0;
  }

  std::unique_ptr<Channel> accept() override {
    if (waiting.empty()) return nullptr;
    auto channel = std::move(waiting.front());
    waiting.pop_front();
    return channel;
  }

  Result<std::unique_ptr<Channel>> connect(Endpoint to) override { return network_.connect(*this, to); }

  // As on Windows, a port on the adapter's address hears its broadcasts too.
  // And IP_MULTICAST_LOOP is the receiver's choice.
  [[nodiscard]] bool hears_group(Ipv4 from, Endpoint to) const {
    if (to.port != bound_.port || bound_.address.is_loopback()) return false;
    if (to.address.is_multicast() && options.multicast_loop == 0 && network_.is_ours(from)) return false;
    return !to.address.is_multicast() ||
           std::ranges::any_of(options.groups, [&](Group group) { return group.address == to.address; });
  }

  void queue(const lan::Datagram& datagram, uint8_t ipx_type) {
    const size_t limit = std::clamp(static_cast<size_t>(std::max(options.receive_buffer, 0)),
                                    kLeastReceiveBuffer, 8 * kLeastReceiveBuffer);
    if (queued_ + cost_of(datagram.data) > limit) return network_.drops_.add(Drop::kSocketOverflow);
    queued_ += cost_of(datagram.data);
    packets_.push_back({datagram.from, Bytes(datagram.data.begin(), datagram.data.end()), ipx_type,
                        lan::is_group(datagram.to.address)});
  }

  // Ours as `to` sees it.
  [[nodiscard]] Result<Endpoint> source_for(Ipv4 to) const {
    const auto routed = network_.source_for(to);
    if (routed.error != 0) return Error{routed.error};
    if (bound_.address.is_loopback() && !network_.is_ours(to)) return Error{RELAN_WSAENETUNREACH};
    return Endpoint{bound_.address == kAnyAddress ? routed.value : local().address, bound_.port};
  }

  const Protocol protocol;
  PortOptions options;
  bool listening = false;
  std::list<std::unique_ptr<Channel>> waiting;

 private:
  RoomNetwork& network_;
  Endpoint bound_;
  std::list<Packet> packets_;
  size_t queued_ = 0;
};

Result<std::unique_ptr<Port>> RoomNetwork::bind(Protocol protocol, Endpoint local,
                                                const PortOptions& options) {
  if (protocol == Protocol::kEcho) {
    local.port = 0;
  } else if (local.port == 0) {
    local.port = free_port(protocol);
    if (local.port == 0) return Error{RELAN_WSAENOBUFS};
  }
  return {std::make_unique<RoomPort>(*this, protocol, local, options)};
}

// The count keeps rising, so that frames of an old stream cannot meet a new one.
uint16_t RoomNetwork::free_port(Protocol protocol) {
  for (size_t tries = 0; tries < kAutomaticPorts; ++tries) {
    const auto number = static_cast<uint16_t>(kFirstAutomaticPort + next_port_++ % kAutomaticPorts);
    const auto has_it = [&](const RoomPort* port) {
      return is_ipx(port->protocol) == is_ipx(protocol) && port->local().port == number;
    };
    if (std::ranges::none_of(ports_, has_it)) return number;
  }
  return 0;
}

int RoomNetwork::send(const RoomPort& from, Endpoint to, ByteView data, uint8_t ipx_type) {
  const auto source = from.source_for(to.address);
  if (source.error != 0) return source.error;
  const bool loops = lan::is_group(to.address);
  if (is_ours(to.address) && from.protocol == Protocol::kEcho) {
    deliver(Protocol::kEcho, {{to.address}, source.value, data}, 0);
  } else if (from.protocol != Protocol::kEcho && (is_ours(to.address) || loops)) {
    deliver(from.protocol, {source.value, to, data}, ipx_type);
  }
  if (is_ours(to.address) || adapters_.empty()) return 0;

  // On a LAN, what is sent to nobody is lost without a word.
  lan::LanStack& stack = node_->stack();
  auto sent = lan::LanStack::Sent::kQueued;
  if (from.protocol == Protocol::kEcho) {
    sent = stack.send_echo(to.address, data, now_);
  } else if (from.protocol == Protocol::kIpx) {
    sent = stack.send_ipx(source.value.port, to, ipx_type, data, now_);
  } else if (!to.address.is_multicast() || from.options.multicast_ttl > 0) {
    sent = stack.send_datagram(source.value.port, to, data, now_);
  }
  return sent == lan::LanStack::Sent::kTooLarge ? RELAN_WSAEMSGSIZE : 0;
}

void RoomNetwork::deliver(Protocol protocol, const lan::Datagram& datagram, uint8_t ipx_type) {
  bool heard = false;
  const RoomPort* chosen = port_for(protocol, datagram.to);
  for (RoomPort* port : ports_) {
    if (port->protocol != protocol) continue;
    const bool hears = lan::is_group(datagram.to.address)
                           ? port->hears_group(datagram.from.address, datagram.to)
                           : port == chosen;
    if (!hears && protocol != Protocol::kEcho) continue;
    port->queue(datagram, ipx_type);
    heard = true;
  }
  if (!heard && !lan::is_group(datagram.to.address)) drops_.add(Drop::kNoSuchPort);
}

// Of those that share a port, one on that very address goes before one on any, and then the first bound.
RoomNetwork::RoomPort* RoomNetwork::port_for(Protocol protocol, Endpoint to) const {
  RoomPort* on_any = nullptr;
  for (RoomPort* port : ports_) {
    if (port->protocol != protocol || (is_stream(protocol) && !port->listening)) continue;
    if (port->local() == to) return port;
    if (on_any == nullptr && port->local() == Endpoint{kAnyAddress, to.port}) on_any = port;
  }
  return on_any;
}

RoomNetwork::RoomPort* RoomNetwork::listener_for(Protocol protocol, Endpoint to) {
  RoomPort* listener = port_for(protocol, to);
  if (listener != nullptr && std::ssize(listener->waiting) < kBacklog) return listener;
  drops_.add(listener == nullptr ? Drop::kNoSuchPort : Drop::kBacklogFull);
  return nullptr;
}

Result<std::unique_ptr<Channel>> RoomNetwork::connect(const RoomPort& from, Endpoint to) {
  const auto source = from.source_for(to.address);
  if (source.error != 0) return Error{source.error};
  if (lan::is_group(to.address)) return Error{RELAN_WSAENETUNREACH};
  if (is_ours(to.address)) {
    RoomPort* listener = listener_for(from.protocol, to);
    if (listener == nullptr) return make_failed_channel(RELAN_WSAECONNREFUSED);
    auto ends = make_local_channels(source.value, to);
    listener->waiting.push_back(std::move(ends[1]));
    return std::move(ends[0]);
  }
  lan::LanStack& stack = node_->stack();
  const auto stream = stack.connect(source.value.port, to, now_, from.protocol == Protocol::kSpx);
  if (const auto* id = std::get_if<lan::StreamId>(&stream)) {
    return make_stream_channel(stack.streams(), *id, address(), now_);
  }
  const auto error = *std::get_if<lan::Streams::Error>(&stream);
  if (error == lan::Streams::Error::kUnreachable) return make_failed_channel(RELAN_WSAEHOSTUNREACH);
  return Error{error == lan::Streams::Error::kInUse ? RELAN_WSAEADDRINUSE : RELAN_WSAENOBUFS};
}

void RoomNetwork::handle_incoming(lan::StreamId id) {
  lan::Streams& streams = node_->stack().streams();
  const lan::Streams::Key key = streams.key(id);
  RoomPort* listener = listener_for(key.spx ? Protocol::kSpx : Protocol::kTcp, {address(), key.local_port});
  if (listener == nullptr) return streams.close(id, now_);
  streams.accept(id, now_);
  listener->waiting.push_back(make_stream_channel(streams, id, address(), now_));
}

}  // namespace relan::winsock
