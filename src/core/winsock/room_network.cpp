// RoomNetwork's LanNode, addresses and names. The rest of the class is in room_endpoints.cpp.
#include "core/winsock/room_network.h"

#include "core/lan/names.h"

namespace relan::winsock {

RoomNetwork::~RoomNetwork() {
  if (node_) node_->transport().abandon();
}

void RoomNetwork::join(link::Network network, link::Invite invite, Time now) {
  node_options_ = {wrap_network ? wrap_network(std::move(network)) : std::move(network),
                   std::move(invite),
                   name_,
                   hold_seconds,
                   /*rejoin=*/true,
                   make_transport,
                   profile,
                   features};
  make_node(now);
}

void RoomNetwork::make_node(Time now) {
  ip_.reset();
  node_ = std::make_unique<lan::LanNode>(node_options_, now);
  node_->stack().announce_full_ip();
  ip_.emplace(node_->stack(), [this](const lan::IpPacket& packet) { handle_ip_packet(packet); });
}

void RoomNetwork::leave() {
  retry_at_ = kNever;
  if (node_) node_->leave(now_);
}

void RoomNetwork::run(Time now) {
  now_ = now;
  if (now >= retry_at_) {
    retry_at_ = kNever;
    make_node(now);
  }
  if (!node_) return;
  while (const auto event = node_->poll_event(now)) handle_event(*event);
  if (on_run && !adapters_.empty()) on_run(*node_, now);
}

void RoomNetwork::flush() {
  if (node_) node_->flush(now_);
}

Time RoomNetwork::next_deadline() const {
  return node_ ? std::min(retry_at_, node_->next_deadline()) : kNever;
}

void RoomNetwork::handle_event(const lan::Event& event) {
  if (const auto* datagram = std::get_if<lan::Datagram>(&event)) {
    handle_datagram(Protocol::kUdp, *datagram,
                    {.ttl = lan::IpHeader{.to = datagram->to.address}.default_ttl()});
  } else if (const auto* ipx = std::get_if<lan::IpxDatagram>(&event)) {
    handle_datagram(Protocol::kIpx, ipx->datagram, {ipx->type});
  } else if (const auto* reply = std::get_if<lan::EchoReply>(&event)) {
    deliver(Protocol::kEcho, {{reply->from}, {address()}, reply->data}, {});
  } else if (const auto* incoming = std::get_if<lan::StreamIncoming>(&event)) {
    handle_incoming(incoming->id);
  } else if (const auto* change = std::get_if<lan::MembershipChanged>(&event)) {
    handle_membership(*change);
  } else if (const auto* member = std::get_if<lan::MemberChanged>(&event); member != nullptr && on_notice) {
    on_notice(*member);
  }
}

void RoomNetwork::handle_datagram(Protocol protocol, const lan::Datagram& datagram,
                                  const PacketDetails& details) {
  if (netdrop_ && !lan::is_group(datagram.to.address)) return drops_.add(Drop::kNetdrop);
  deliver(protocol, datagram, details);
}

// Ignores "port unreachable". Windows would fail the next recvfrom(), and many games then stop receiving.
void RoomNetwork::handle_ip_packet(const lan::IpPacket& packet) {
  using Type = lan::IpPacket::Type;
  const lan::IpHeader& ip = packet.ip;
  if (packet.type == Type::kEchoRequest) {
    ip_->send({.type = Type::kEchoReply, .ip = ip.reversed(), .data = packet.data}, now_);
  } else if (packet.type == Type::kUdp) {
    handle_datagram(ip.ipv6 ? Protocol::kUdp6 : Protocol::kUdp,
                    {{ip.from, packet.source_port}, {ip.to, packet.destination_port}, packet.data},
                    {.ttl = ip.effective_ttl(), .group = ip.group});
  }
}

void RoomNetwork::handle_membership(lan::MembershipChanged change) {
  using What = lan::MembershipChanged::What;
  using Kind = link::Failure::Kind;
  if (change.what == What::kJoined || change.what == What::kRejoined) {
    adapters_ = {virtual_adapter(change.address)};
    last_failure_.reset();
  } else if (change.what == What::kFailed) {
    has_failed_before_ = true;
    const Kind kind = change.failure.value().kind;
    if (adapters_.empty() && kind != Kind::kRefused && kind != Kind::kUntrusted &&
        kind != Kind::kNotAllowed && kind != Kind::kPlainOnly) {
      change.what = What::kRetrying;
      retry_at_ = now_ + kRetryInterval;
    }
    // Report a failure once, and not after every retry.
    const auto previous = std::exchange(last_failure_, change.failure);
    if (previous && previous->kind == kind) return;
  }
  if (on_notice) on_notice(change);
}

std::optional<link::Failure> RoomNetwork::failure() const {
  return last_failure_ || !node_ ? last_failure_ : node_->failure();
}

std::string RoomNetwork::drop_summary() const { return node_ ? node_->drop_summary() : ""; }

Result<Ipv4> RoomNetwork::source_for(Ipv4 to) {
  if (to.is_loopback()) return kLoopback;
  if (lan::is_group(to) || (!adapters_.empty() && lan::on_subnet(to))) return address();
  return WsaError{RELAN_WSAENETUNREACH};
}

std::optional<Ipv4> RoomNetwork::find(std::string_view name) {
  if (adapters_.empty()) return std::nullopt;
  const lan::Directory& directory = node_->stack().directory();
  if (const size_t dot = name.find('.');
      dot > 0 && dot < name.size() && equals_ignoring_case(name.substr(dot), lan::kLocalDomain))
    name = name.substr(0, dot);
  if (equals_ignoring_case(directory.name(), name)) return address();
  for (const auto& [index, entry] : directory.entries()) {
    if (equals_ignoring_case(entry.name, name)) return lan::address_of(index);
  }
  const auto index = parse_decimal(name.substr(name.rfind('-') + 1), lan::kMaxMembers - 1);
  if (!index || !equals_ignoring_case(name, lan::stock_name(static_cast<room::Index>(*index))))
    return std::nullopt;
  return lan::address_of(static_cast<room::Index>(*index));
}

std::optional<std::string> RoomNetwork::name_of(Ipv4 address) {
  const auto index = lan::index_of(address);
  if (!node_ || !index) return std::nullopt;
  const auto& entries = node_->stack().directory().entries();
  const auto found = entries.find(*index);
  if (found == entries.end()) return std::nullopt;
  return found->second.name.empty() ? lan::stock_name(*index) : found->second.name;
}

}  // namespace relan::winsock
