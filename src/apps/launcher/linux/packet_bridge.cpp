#include "apps/launcher/linux/packet_bridge.h"

#include "apps/launcher/linux/bound_ports.h"

namespace relan::launcher {

PacketBridge::PacketBridge(os::EventLoop& loop, lan::LanStack& stack, diagnostics::Monitor& monitor,
                           GameProcess& game, Drops& drops, bool internet, SlirpNat::Notify notify)
    : loop_(loop),
      stack_(stack),
      monitor_(monitor),
      drops_(drops),
      address_(stack.address()),
      control_(loop, std::move(game.fds().control_socket), drops,
               [this](ByteView frame) { handle_frame(frame); }),
      datagrams_(loop, std::move(game.fds().datagram_socket), drops,
                 [this](ByteView frame) { handle_frame(frame); }),
      tcp_(loop, stack, ip_, game, control_, address_, drops) {
  monitor.set_port_lister([network = game.fds().game_namespace.get()] { return bound_ports(network); });
  if (internet) internet_.emplace(loop, control_, address_, drops, std::move(notify));
}

void PacketBridge::follow_address(GameProcess& game) {
  tcp_.remove_all();  // while the resets can still reach the game
  address_ = stack_.address();
  game.set_address(address_);
  if (internet_) internet_->set_address(address_);
}

void PacketBridge::handle_event(const lan::Event& event) {
  if (const auto* datagram = std::get_if<lan::Datagram>(&event)) {
    send_to_game({.ip = {.from = datagram->from.address, .to = datagram->to.address},
                  .source_port = datagram->from.port,
                  .destination_port = datagram->to.port,
                  .data = datagram->data});
  } else if (const auto* reply = std::get_if<lan::EchoReply>(&event)) {
    send_to_game({.type = lan::IpPacket::Type::kEchoReply,
                  .ip = {.from = reply->from, .to = address_},
                  .data = reply->data});
  } else if (const auto* incoming = std::get_if<lan::StreamIncoming>(&event)) {
    tcp_.handle_incoming(incoming->id);
  } else if (const auto* changed = std::get_if<lan::StreamChanged>(&event)) {
    tcp_.handle_changed(changed->id);
  } else if (std::holds_alternative<lan::IpxDatagram>(event)) {
    drops_.add(Drop::kNotCarried);
  }
}

void PacketBridge::send_to_game(const lan::IpPacket& packet) {
  const packet::Head head = packet::head_of(address_, packet);
  if (head.size() + packet.data.size() <= packet::kMaxFrame) return datagrams_.send(head.view(), packet.data);
  for (const Bytes& part : packet::split(head.view(), packet.data, ++last_fragment_id_))
    datagrams_.send(part);
}

void PacketBridge::run_once() {
  tcp_.run_once();
  if (internet_) internet_->run_once();
}

Time PacketBridge::next_deadline() const {
  return std::min(tcp_.next_deadline(), internet_ ? internet_->next_deadline() : kNever);
}

void PacketBridge::drain() {
  while (datagrams_.read()) {
  }
  count_overflow();
}

void PacketBridge::count_overflow() {
  control_.count_overflow();
  datagrams_.count_overflow();
}

void PacketBridge::handle_frame(ByteView frame) {
  if (!packet::Reassembler::is_fragment(frame)) return handle_whole_frame(frame);
  if (const auto whole = fragments_.add(frame)) handle_whole_frame(*whole);
}

void PacketBridge::handle_whole_frame(ByteView frame) {
  const auto parsed = packet::parse(frame);
  if (std::holds_alternative<packet::LinkControl>(parsed)) return;
  if (const auto* ip = std::get_if<packet::Ip>(&parsed)) {
    const bool inside = lan::on_subnet(ip->destination) || lan::is_group(ip->destination);
    return inside ? handle_inside(*ip) : handle_outside(*ip, frame);
  }
  // Answer for unused addresses too: our ICMP error is immediate, while an ARP timeout takes 3 s.
  const auto* request = std::get_if<packet::ArpRequest>(&parsed);
  if (request == nullptr || request->target == address_) return drops_.add(Drop::kNotCarried);
  control_.send(packet::arp_reply(address_, *request).view());
}

void PacketBridge::handle_inside(const packet::Ip& ip) {
  using Sent = lan::LanStack::Sent;
  using Type = lan::IpPacket::Type;
  const Time now = loop_.now();
  const bool to_group = lan::is_group(ip.destination);
  const auto* echo = std::get_if<packet::Echo>(&ip.body);
  Sent sent = Sent::kQueued;
  if (const auto* udp = std::get_if<packet::Udp>(&ip.body)) {
    sent = ip_.send({Type::kUdp, ip.header(), udp->source_port, udp->destination_port, udp->data}, now);
  } else if (const auto* syn = std::get_if<packet::Syn>(&ip.body)) {
    tcp_.handle_syn(ip, *syn);
  } else if (echo != nullptr && ip.ipv6) {
    sent = ip_.send({echo->is_reply ? Type::kEchoReply : Type::kEchoRequest, ip.header(), 0, 0, echo->data},
                    now);
  } else if (echo != nullptr && !to_group) {
    sent = stack_.send_echo(ip.destination, echo->data, now);
  } else if (const auto* error = std::get_if<packet::PortUnreachable>(&ip.body);
             error != nullptr && !to_group) {
    ip_.send({Type::kPortUnreachable, ip.header(), error->closed_port, error->remote_port}, now);
  } else {
    drops_.add(Drop::kNotCarried);
  }
  if (sent == Sent::kUnreachable && !to_group)
    control_.send(packet::unreachable(address_, packet::Unreachable::kHost, ip.quote).view());
}

// Handles a packet that leaves the LAN. If it cannot be forwarded, an ICMP error spares the game a timeout.
void PacketBridge::handle_outside(const packet::Ip& ip, ByteView frame) {
  if (internet_ && SlirpNat::may_forward(ip)) return internet_->handle_packet(ip, frame);
  drops_.add(Drop::kOutsideLan);
  if (const auto* udp = std::get_if<packet::Udp>(&ip.body); udp != nullptr && !internet_)
    monitor_.observe_external({ip.destination, udp->destination_port}, udp->data);
  if (const auto* syn = std::get_if<packet::Syn>(&ip.body)) {
    if (!internet_) monitor_.observe_external({ip.destination, syn->destination_port});
    tcp_.send_unreachable(packet::Unreachable::kNetworkProhibited, ip.quote);
  } else if (std::holds_alternative<packet::Udp>(ip.body) || std::holds_alternative<packet::Echo>(ip.body)) {
    control_.send(packet::unreachable(address_, packet::Unreachable::kNetworkProhibited, ip.quote).view());
  }
}

}  // namespace relan::launcher
