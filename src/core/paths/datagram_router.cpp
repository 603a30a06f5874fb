#include "core/paths/datagram_router.h"

namespace relan::paths {
namespace {

// In the first byte of a kAddresses message: the relay's UDP port forwards to the sender.
constexpr uint8_t kBoundFlag = 0x01;

std::optional<IpEndpoint> first_public(const std::vector<IpEndpoint>& addresses, bool ipv4) {
  const auto found = std::ranges::find_if(
      addresses, [&](const IpEndpoint& one) { return one.is_public() && one.ipv4().has_value() == ipv4; });
  return found == addresses.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

DatagramRouter::DatagramRouter(Options options) : options_(std::move(options)) {
  if (has_udp() && options_.offer)
    binding_.emplace(*options_.socket, *options_.offer, options_.udp_keys, options_.direct);
}

void DatagramRouter::add_peer(room::Index peer, const crypto::Key& send_key) {
  // std::make_unique cannot construct an aggregate whose member cannot be moved.
  peers_.emplace_back(new Peer{{*this, peer, send_key}});  // NOLINT(modernize-make-unique)
}

void DatagramRouter::remove_peer(room::Index peer) {
  std::erase_if(peers_, [&](const auto& one) { return one->channel.peer() == peer; });
}

void DatagramRouter::handle_link(bool up, const std::vector<IpEndpoint>& relay_addresses, Time now) {
  is_link_up_ = up;
  if (!has_udp()) return;
  if (up) relay_addresses_ = relay_addresses;
  if (binding_) binding_->restart(relay_addresses_, now);
  refresh(now);
  for (const auto& peer : peers_) peer->channel.finder().restart(now);
}

void DatagramRouter::handle_peer_back(room::Index peer, Time now) {
  if (has_udp()) find(peer)->channel.finder().restart(now);
}

void DatagramRouter::handle_link_message(room::Index from, ByteView message, Time now) {
  find(from)->channel.handle_message({}, message, now);
}

void DatagramRouter::handle_addresses(room::Index from, ByteView addresses, Time now) {
  if (!has_udp()) return;
  Reader reader(addresses);
  std::vector<Route> routes;
  if ((reader.u8() & kBoundFlag) != 0 && binding_) routes.push_back({PathKind::kRelayUdp});
  const size_t count = reader.u8();
  for (size_t i = 0; i < std::min(count, PathFinder::kMaxAnnounced); ++i) {
    IpEndpoint address = IpEndpoint::read(reader);
    // The relay sees a peer on its own machine, such as the host, at a loopback address.
    if (address.is_loopback())
      address.ip = relay_addresses_.empty() ? IpEndpoint().ip : relay_addresses_[0].ip;
    if (options_.direct && address.is_unicast()) routes.push_back({PathKind::kDirect, address});
  }
  if (!reader.ok()) return drops().add(room::Drop::kMalformedPacket);
  find(from)->channel.finder().set_announced(routes, now);
}

void DatagramRouter::send(room::Index to, Parts datagram, Time now) {
  if (to != room::kEveryone && find(to) == nullptr) return drops().add(room::Drop::kNoSuchMember);
  for (const auto& peer : peers_) {
    if (to == room::kEveryone || to == peer->channel.peer()) peer->channel.send(datagram, now);
  }
}

std::optional<DatagramRouter::Received> DatagramRouter::poll(Time now) {
  while (received_.empty()) {
    const auto packet = has_udp() ? options_.socket->receive() : std::nullopt;
    if (!packet) return std::nullopt;
    handle_packet(*packet, now);
  }
  const ByteView entry = received_.take();
  return Received{entry.front(), entry.subspan(1)};
}

void DatagramRouter::handle_packet(const link::UdpSocket::Packet& packet, Time now) {
  Reader reader(packet.data);
  const auto type = static_cast<room::UdpType>(reader.u8());
  if (type == room::UdpType::kAddress && binding_) {
    if (binding_->handle_address(packet.from, packet.data, drops(), now)) update_announcement(now);
    return;
  }
  const bool is_direct = type == room::UdpType::kDirect && options_.direct && packet.from.is_unicast();
  // Without the check of the source, a peer could test a guess at our address even under --no-direct.
  const bool is_forwarded = type == room::UdpType::kForwarded && binding_ && binding_->is_relay(packet.from);
  Peer* peer = find(reader.u8());
  if (!reader.ok() || (!is_direct && !is_forwarded)) return drops().add(room::Drop::kMalformedPacket);
  if (peer == nullptr) return drops().add(room::Drop::kUnknownSender);
  const Route route = is_direct ? Route{PathKind::kDirect, packet.from} : Route{PathKind::kRelayUdp};
  peer->channel.handle_message(route, reader.rest(), now);
}

void DatagramRouter::flush(Time now) {
  if (!has_udp()) return;
  for (const auto& peer : peers_) peer->channel.flush(now);
  if (now >= next_refresh_) {
    if (binding_) binding_->keep_alive(now);
    refresh(now);
  }
  if (binding_ && binding_->handle_timeout(now)) update_announcement(now);
  // An announcement that waited in the link's queue during an outage would be out of date.
  for (const auto& peer : peers_) {
    if (is_link_up_ && peer->needs_addresses &&
        peer->announcements.try_spend(kAnnouncementCost, kAnnouncementBurst, now))
      peer->needs_addresses = !options_.send_addresses(peer->channel.peer(), announcement_, now);
  }
}

Time DatagramRouter::next_deadline() const {
  if (!received_.empty()) return {};
  if (!has_udp()) return kNever;
  Time next = std::min(
      {next_refresh_, options_.socket->next_deadline(), binding_ ? binding_->next_deadline() : kNever});
  for (const auto& peer : peers_) {
    next = std::min(next, peer->channel.next_deadline());
    if (is_link_up_ && peer->needs_addresses)
      next = std::min(next, peer->announcements.available_at(kAnnouncementBurst));
  }
  return next;
}

void DatagramRouter::move_to_link(Time now) {
  if (!has_udp()) return;
  for (const auto& peer : peers_) peer->channel.move_to_link(now);
}

bool DatagramRouter::has_direct_path() const {
  return has_udp() && std::ranges::any_of(peers_, [](const auto& peer) { return peer->channel.is_direct(); });
}

PathStatus DatagramRouter::path_to(room::Index peer, Time now) const {
  return find(peer) == nullptr ? PathStatus() : find(peer)->channel.status(now);
}

// The kind of NAT shows in whether two destinations see the same public port. Where only one has reported, a
// router that keeps our own port is taken for a cone.
NatStatus DatagramRouter::nat() const {
  const std::vector<IpEndpoint> by_relay = binding_ ? binding_->observed() : std::vector<IpEndpoint>();
  const auto ipv4_by_relay = first_public(by_relay, /*ipv4=*/true);
  NatStatus status{.public_address = ipv4_by_relay ? ipv4_by_relay : observed_by_peer_,
                   .relay_udp = binding_ ? binding_->state() : RelayUdp::kUnused};
  if (!status.public_address) status.public_address = first_public(by_relay, /*ipv4=*/false);
  if (!status.public_address) {
    if (status.relay_udp == RelayUdp::kSilent) status.kind = NatKind::kNoUdp;
  } else if (std::ranges::count(local_addresses_, *status.public_address) > 0) {
    status.kind = NatKind::kNone;
  } else if (ipv4_by_relay && observed_by_peer_) {
    status.kind = ipv4_by_relay == observed_by_peer_ ? NatKind::kCone : NatKind::kSymmetric;
  } else {
    const bool keeps_port =
        std::ranges::count(local_addresses_, status.public_address->port, &IpEndpoint::port) > 0;
    status.kind = keeps_port ? NatKind::kCone : NatKind::kLikelySymmetric;
  }
  return status;
}

bool DatagramRouter::transmit(room::Index to, const Route& route, ByteView message, Time now) {
  if (!has_udp() || route.kind == PathKind::kRelayTcp) {
    options_.send_datagram(to, message, now);
    return true;
  }
  if (route.kind == PathKind::kRelayUdp) return binding_.value().forward(to, message);
  Writer<room::kMaxUdpPacket> packet;
  packet.u8(static_cast<uint8_t>(room::UdpType::kDirect)).u8(options_.index).bytes(message);
  return options_.socket->send(route.address, packet.view());
}

// The cause may be a new address or NAT mapping of ours. The announcement also makes the peer probe again.
void DatagramRouter::handle_path_failure(room::Index peer, Time now) {
  if (!has_udp()) return;
  find(peer)->needs_addresses = true;
  if (binding_) binding_->restart(relay_addresses_, now);
  if (now > last_lookup_ + RelayBinding::kFirstInterval) refresh(now);
}

void DatagramRouter::handle_observed(const IpEndpoint& address) {
  if (address.ipv4() && address.is_public()) observed_by_peer_ = address;
}

uint64_t DatagramRouter::random() {
  const crypto::Key bytes = crypto::derive(options_.seed, "", {Writer<8>().u64(random_numbers_++).view()});
  return Reader(bytes).u64();
}

DatagramRouter::Peer* DatagramRouter::find(room::Index peer) const {
  const auto found = std::ranges::find(peers_, peer, [](const auto& one) { return one->channel.peer(); });
  return found == peers_.end() ? nullptr : found->get();
}

void DatagramRouter::refresh(Time now) {
  last_lookup_ = now;
  next_refresh_ = now + kRefreshInterval;
  local_addresses_ = options_.socket->local_addresses();
  update_announcement(now);
}

// If our addresses have changed, schedules an announcement and new probes for each peer.
void DatagramRouter::update_announcement(Time now) {
  std::vector<IpEndpoint> addresses;
  const auto add = [&](const std::vector<IpEndpoint>& more, size_t limit) {
    for (const IpEndpoint& address : more) {
      if (!options_.direct || limit == 0 || std::ranges::count(addresses, address) > 0) continue;
      addresses.push_back(address);
      --limit;
    }
  };
  std::vector<IpEndpoint> observed = binding_ ? binding_->observed() : std::vector<IpEndpoint>();
  // Through a tunnel, the host's relay sees only the tunnel's end on the host's own machine.
  if (const auto guess = options_.socket->likely_public_address())
    std::ranges::replace_if(observed, std::not_fn(&IpEndpoint::is_public), *guess);
  add(observed, PathFinder::kMaxAnnounced - kMaxLocalAddresses);
  // A relay on loopback is our own, whose address the peers know, or is behind a tunnel that hides our
  // address.
  if (relay_addresses_.empty() || !relay_addresses_[0].is_loopback())
    add(local_addresses_, kMaxLocalAddresses);
  Writer<2 + PathFinder::kMaxAnnounced * IpEndpoint::kWireSize> message;
  message.u8(binding_ && binding_->is_bound() ? kBoundFlag : 0).u8(static_cast<uint8_t>(addresses.size()));
  for (const IpEndpoint& address : addresses) message.bytes(address.encode().view());
  if (std::ranges::equal(message.view(), announcement_)) return;

  announcement_.assign(message.view().begin(), message.view().end());
  observed_by_peer_.reset();
  for (const auto& peer : peers_) {
    peer->needs_addresses = true;
    peer->channel.finder().restart(now);
  }
}

}  // namespace relan::paths
