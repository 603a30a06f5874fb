#include "apps/reach/tunnel/host.h"

namespace relan::tunnel {

Host::Host(Setup setup, Time now) : End(std::move(setup)) { enter_dht(dht::Board::kHostId, now); }

void Host::handle_probe(const Path& path, Type type, SessionId id, ByteView packet, Time now) {
  if (type != Type::kHello) return drops_.add(Drop::kMalformed);
  if (const Session* session = find(id)) {
    if (session->is_confirmed()) return drops_.add(Drop::kReplayed);
    const Greeting& greeting = greetings_[id];
    return crypto::equal(packet, greeting.hello) ? setup_.send(path, greeting.welcome)
                                                 : drops_.add(Drop::kForged);
  }
  const auto accepted = responder_.accept(id, packet);
  if (!accepted) return drops_.add(Drop::kForged);
  if (!make_space(share_key(path.remote), now)) return drops_.add(Drop::kTooManySessions);
  sessions_.emplace_back(setup_, drops_, Session::Options{id, /*is_host=*/true, accepted->keys, path}, now);
  std::erase_if(greetings_, [this](const auto& greeting) { return find(greeting.first) == nullptr; });
  greetings_[id] = {{packet.begin(), packet.end()}, accepted->welcome};
  setup_.send(path, accepted->welcome);
}

bool Host::make_space(const ShareKey& address, Time now) {
  const auto is_own = [&](const Session& session) {
    return address && share_key(session.path().remote) == address;
  };
  const bool has_share =
      std::cmp_greater_equal(std::ranges::count_if(sessions_, is_own), kMaxSessionsPerAddress);
  if (!has_share && sessions_.size() < kMaxSessions) return true;
  const auto worst = std::ranges::min_element(sessions_, {}, [&](const Session& session) {
    return std::tuple(has_share && !is_own(session), session.is_alive(now), session.is_confirmed(),
                      session.last_received());
  });
  if (worst->is_alive(now)) return false;
  drops_.add(Drop::kTooManySessions);
  sessions_.erase(worst);
  return true;
}

// A guest's id in the DHT is also the id of the session that the guest wants.
void Host::handle_peer(uint32_t id, const Contact& peer, Time now) {
  if (id == dht::Board::kHostId) return handle_other_host(peer.rank.value_or(0), now);
  if (peer.rank && contact().rank >= peer.rank) return;
  if (!waiting_.contains(id) && waiting_.size() == kMaxGuests) {
    drops_.add(Drop::kTooManyGuests);
    waiting_.erase(
        std::ranges::min_element(waiting_, {}, [](const auto& one) { return one.second.puncher.end(); }));
  }
  waiting_.insert_or_assign(id, Waiting{peer, Puncher(contact(), peer, setup_.random_number(), now),
                                        make_knock(setup_.secret, id)});
}

// The entry of a host that has ended can displace ours once, from a node that we had not read before.
void Host::handle_other_host(uint64_t rank, Time now) {
  if (rank >= contact().rank || std::exchange(other_rank_, rank) != rank) return;
  rival_until_ = now + kRivalTime;
  board_->pause_until(now + kYieldTime);
}

void Host::handle_own_change(Time now) {
  board_->publish(contact().encode(), now);
  for (auto& [id, guest] : waiting_)
    guest.puncher = Puncher(contact(), guest.contact, setup_.random_number(), now);
}

void Host::punch(Time now) {
  std::erase_if(waiting_, [&](const auto& entry) {
    const Session* session = find(entry.first);
    return entry.second.puncher.has_ended(now) || (session != nullptr && session->is_confirmed());
  });
  for (auto& [id, guest] : waiting_) {
    while (const auto path = guest.puncher.poll_known(now)) setup_.send(*path, guest.knock);
  }
  // The guest whose guess has waited longest goes first.
  while (!waiting_.empty()) {
    Waiting& guest = std::ranges::min_element(waiting_, {}, [](const auto& one) {
                       return one.second.puncher.next_guess();
                     })->second;
    if (now < guest.puncher.next_guess() || !guesses_.try_spend(kGuessCost, Puncher::kMaxGuessBurst, now))
      break;
    setup_.send(guest.puncher.poll_guess(now).value(), guest.knock);
  }
}

Time Host::next_punch() const {
  Time next = kNever;
  for (const auto& [id, guest] : waiting_) {
    next = std::min({next, guest.puncher.next_known(),
                     std::max(guest.puncher.next_guess(), guesses_.available_at(Puncher::kMaxGuessBurst))});
  }
  return next;
}

bool Host::uses_spares() const {
  return std::ranges::any_of(waiting_, [](const auto& entry) { return entry.second.puncher.uses_spares(); });
}

}  // namespace relan::tunnel
