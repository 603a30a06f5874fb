#include "apps/launcher/linux/adapter.h"

namespace relan::launcher {

Adapter::Adapter(os::EventLoop& loop, lan::LanStack& station, diagnostics::Monitor& monitor, Game& game,
                 Drops& drops, bool internet)
    : loop_(loop),
      station_(station),
      monitor_(monitor),
      drops_(drops),
      game_(station.address()),
      control_(loop, std::move(game.plumbing().control_tap), drops,
               [this](ByteView frame) { handle_frame(frame); }),
      datagrams_(loop, std::move(game.plumbing().datagram_tap), drops,
                 [this](ByteView frame) { handle_frame(frame); }),
      tcp_(loop, station, rejecter_, drops, [&game] { return game.open_tcp_socket(); }) {
  if (internet) internet_.emplace(loop, control_, game_);
}

void Adapter::follow_address(Game& game) {
  tcp_.remove_all();  // while the resets can still reach the game
  game_ = station_.address();
  game.set_address(game_);
  if (internet_) internet_.emplace(loop_, control_, game_);
}

void Adapter::handle_event(const lan::Event& event) {
  if (const auto* datagram = std::get_if<lan::Datagram>(&event)) {
    datagrams_.send(packet::udp(game_, datagram->from, datagram->to, datagram->data).view(), datagram->data);
  } else if (const auto* reply = std::get_if<lan::EchoReply>(&event)) {
    datagrams_.send(packet::echo_reply(game_, reply->from, reply->data).view(), reply->data);
  } else if (const auto* incoming = std::get_if<lan::StreamIncoming>(&event)) {
    tcp_.handle_incoming(incoming->id);
  } else if (const auto* changed = std::get_if<lan::StreamChanged>(&event)) {
    tcp_.handle_changed(changed->id);
  } else if (std::holds_alternative<lan::IpxDatagram>(event)) {
    drops_.add(Drop::kNotCarried);
  }
}

void Adapter::run_once() {
  tcp_.run_once();
  rejecter_.handle_timeout(loop_.now());
  if (internet_) internet_->run_once();
}

Time Adapter::next_deadline() const {
  return std::min(
      {tcp_.next_deadline(), rejecter_.next_deadline(), internet_ ? internet_->next_deadline() : kNever});
}

void Adapter::drain() {
  while (datagrams_.read()) {
  }
  count_overflow();
}

void Adapter::count_overflow() {
  control_.count_overflow();
  datagrams_.count_overflow();
}

void Adapter::handle_frame(ByteView frame) {
  const auto parsed = packet::parse(frame);
  if (const auto* ip = std::get_if<packet::Ip>(&parsed)) {
    const bool inside = lan::on_subnet(ip->destination) || lan::is_group(ip->destination);
    return inside ? handle_inside(*ip) : handle_outside(*ip, frame);
  }
  // Absent members get an answer too, since ICMP tells of them in no time and silence takes 3 s.
  const auto* request = std::get_if<packet::ArpRequest>(&parsed);
  if (request == nullptr || request->target == game_) return drops_.add(Drop::kNotCarried);
  control_.send(packet::arp_reply(game_, *request).view());
}

void Adapter::handle_inside(const packet::Ip& ip) {
  using Sent = lan::LanStack::Sent;
  const bool to_group = lan::is_group(ip.destination);
  Sent sent = Sent::kQueued;
  if (const auto* udp = std::get_if<packet::Udp>(&ip.body)) {
    sent = station_.send_datagram(udp->source_port, {ip.destination, udp->destination_port}, udp->data,
                                  loop_.now());
  } else if (const auto* syn = std::get_if<packet::Syn>(&ip.body)) {
    tcp_.handle_syn(ip, *syn);
  } else if (const auto* echo = std::get_if<packet::EchoRequest>(&ip.body); echo != nullptr && !to_group) {
    sent = station_.send_echo(ip.destination, echo->data, loop_.now());
  } else {
    drops_.add(Drop::kNotCarried);
  }
  if (sent == Sent::kUnreachable && !to_group) rejecter_.unreachable(packet::Unreachable::kHost, ip.quote);
}

// Silence would hold up every game that calls a master server or asks for its address.
void Adapter::handle_outside(const packet::Ip& ip, ByteView frame) {
  if (internet_ && Internet::admits(ip)) return internet_->handle_frame(frame);
  drops_.add(Drop::kOutsideLan);
  if (const auto* udp = std::get_if<packet::Udp>(&ip.body); udp != nullptr && !internet_)
    monitor_.see_outside({ip.destination, udp->destination_port}, false, loop_.now());
  if (const auto* syn = std::get_if<packet::Syn>(&ip.body)) {
    if (!internet_) monitor_.see_outside({ip.destination, syn->destination_port}, true, loop_.now());
    rejecter_.unreachable_to_tcp(packet::Unreachable::kNetworkProhibited, ip.quote, loop_.now());
  } else if (!std::holds_alternative<std::monostate>(ip.body)) {
    rejecter_.unreachable(packet::Unreachable::kNetworkProhibited, ip.quote);
  }
}

}  // namespace relan::launcher
