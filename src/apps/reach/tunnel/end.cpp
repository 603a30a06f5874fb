#include "apps/reach/tunnel/end.h"

#include <utility>

namespace relan::tunnel {

void End::set_bootstrap(std::vector<IpEndpoint> nodes, Time now) {
  bootstrap_ = std::move(nodes);
  if (board_) board_->add_bootstrap(bootstrap_, now);
}

std::optional<End::Received> End::handle_packet(const Path& path, ByteView packet, Time now) {
  Reader reader(packet);
  const uint8_t first = reader.u8();
  const auto type = static_cast<Type>(first);
  const SessionId id = reader.u32();
  if (first == 'd' && board_ && path.socket == 0) {
    board_->handle_packet(path.remote, packet, now);
  } else if (type >= Type::kKnock && type <= Type::kWelcome && packet.size() == kProbeSize) {
    handle_probe(path, type, id, packet, now);
  } else if (Session* session = type == Type::kData ? find(id) : nullptr) {
    if (const auto datagram = session->handle_packet(path, packet, now)) return Received{id, *datagram};
  } else {
    drops_.add(type == Type::kData ? Drop::kUnknownSession : Drop::kMalformed);
  }
  return std::nullopt;
}

void End::run(Time now) {
  sessions_.remove_if([&](const Session& session) { return session.has_ended(now); });
  if (board_) {
    board_->handle_timeout(now);
    update_contact(now);
    while (const auto entry = board_->poll_entry()) {
      const auto peer = Contact::decode(entry->payload);
      peer ? handle_peer(entry->id, *peer, now) : drops_.add(Drop::kMalformed);
    }
  }
  punch(now);
}

void End::flush(Time now) {
  for (Session& session : sessions_) session.flush(now);
}

Time End::next_deadline() const {
  Time next = std::min(next_punch(), board_ ? board_->next_deadline() : kNever);
  for (const Session& session : sessions_) next = std::min(next, session.next_deadline());
  return next;
}

Session* End::find(SessionId id) {
  const auto found = std::ranges::find(sessions_, id, &Session::id);
  return found == sessions_.end() ? nullptr : &*found;
}

bool End::uses_socket(uint16_t socket) const {
  return uses_spares() ||
         std::ranges::any_of(sessions_, [&](const Session& one) { return one.path().socket == socket; });
}

void End::enter_dht(uint32_t id, Time now) {
  const auto send = [this](const IpEndpoint& to, ByteView packet) { setup_.send({0, to}, packet); };
  board_.emplace(dht::Board::Options{crypto::derive(setup_.secret.bytes(), "relan board"), id, setup_.random,
                                     setup_.sha1, send},
                 now);
  board_->add_bootstrap(good_nodes_, now);
  board_->add_bootstrap(bootstrap_, now);
  has_contact_ = false;
}

void End::leave_dht() {
  if (!board_) return;
  dht_drops_ = board_->drop_summary();
  if (auto nodes = good_nodes(); !nodes.empty()) good_nodes_ = std::move(nodes);
  board_.reset();
}

void End::update_contact(Time now) {
  const dht::Observed& observed = board_->observed();
  if (observed.empty()) return;
  Contact next = local_;
  next.fixed = observed.fixed;
  if (observed.varying) next.varying = IpEndpoint::of({*observed.varying, 1});
  if (next.tcp && next.tcp->is_unspecified()) next.tcp->ip = next.public_ip().value().ip;
  if (std::exchange(has_contact_, true) && next == contact_) return;
  contact_ = std::move(next);
  handle_own_change(now);
}

}  // namespace relan::tunnel
