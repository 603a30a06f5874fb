#include "games/blur/protocol/peer.h"

namespace relan::blur {

using Kind = Router::Event::Kind;

Peer::Peer(const Machine& machine, std::string name, const SessionKey& key)
    : machine_(machine),
      name_(std::move(name)),
      key_(key),
      own_id_(machine.address.id()),
      router_({machine.address, key, machine.entropy,
               [&machine](Endpoint to, ByteView datagram) { machine.send(Socket::kPeer, to, datagram); }}) {
  require(is_valid_name(name_));
}

Peer::Peer(const Machine& machine, std::string name, const Stage& stage, Time now)
    : Peer(machine, std::move(name), SessionKey{draw<8>(machine.entropy), draw<16>(machine.entropy)}) {
  host_ = own_id_;
  roster_ = {stage, {{0, ++arrivals_, true, machine.address, name_}}};
  progress_ = Progress::kInLobby;
  machine_.log(Level::kNews, "hosting as " + name_ + " at " + to_string(machine.address) + ", for up to " +
                                 std::to_string(stage.max_players) + " players");
  settle(now);
}

Peer::Peer(const Machine& machine, std::string name, const Reply& game, Time now)
    : Peer(machine, std::move(name), game.key) {
  host_ = game.address.id();
  machine_.log(Level::kStep, "probing " + game.shown_name() + " at " + to_string(game.address));
  router_.connect(game.address, now);
  settle(now);
}

void Peer::handle_datagram(Socket socket, Endpoint from, ByteView datagram, Time now) {
  if (end_) return;
  if (socket == Socket::kDiscovery) return answer_search(from, datagram);
  router_.handle_datagram(from, datagram, now);
  settle(now);
}

void Peer::answer_search(Endpoint from, ByteView datagram) {
  const auto parsed = parse_discovery(datagram);
  if (std::holds_alternative<Unlisted>(parsed)) drops().add(Drop::kMalformed);
  const auto* request = std::get_if<Request>(&parsed);
  if (request == nullptr || !is_host() || is_taking_over_) return;
  Bytes id;
  LittleWriter(id).u32(own_id_);
  Reply reply{.nonce = request->nonce,
              .player_id = block_of<8>(id),
              .key = key_,
              .address = machine_.address,
              .max_players = roster_.stage.max_players,
              .players = static_cast<uint8_t>(roster_.players.size()),
              .flags = Reply::kCustomRace};
  reply.set_name(name_);
  if (!answers(reply, *request)) return;
  machine_.log(Level::kStep, "answering a search from " + relan::to_string(from));
  machine_.send(Socket::kDiscovery, from, encode(reply));
}

void Peer::handle_timeout(Time now) {
  if (end_) return;
  router_.handle_timeout(now);
  std::vector<PeerId> silent;
  for (auto& [id, contact] : contacts_) {
    if (contact.conduit) contact.conduit->handle_timeout(now);
    if (now >= silent_at(id, contact)) silent.push_back(id);
  }
  for (const PeerId id : silent) {
    if (!end_ && contacts_.contains(id)) handle_silence(id, now);
  }
  settle(now);
  if (!end_) send_periodic(now);
}

Time Peer::next_deadline() const {
  if (end_) return kNever;
  Time next = std::min({router_.next_deadline(), step_ends_, next_tick_, next_heartbeat_});
  for (const auto& [id, contact] : contacts_)
    next =
        std::min({next, silent_at(id, contact), contact.conduit ? contact.conduit->next_deadline() : kNever});
  return next;
}

// A stranger is left to the router's timeout.
Time Peer::silent_at(PeerId id, const Contact& contact) const {
  if ((roster_.find(id) == nullptr && id != host_) || roster_.stage.phase == Phase::kOver) return kNever;
  return contact.heard + (is_host() ? kHostsPatience : kOthersPatience);
}

void Peer::settle(Time now) {
  while (!end_) {
    const auto event = router_.poll_event();
    if (!event) return advance(now);
    handle_event(*event, now);
  }
}

void Peer::handle_event(const Router::Event& event, Time now) {
  const PeerId id = event.peer;
  if (event.kind == Kind::kPacket) {
    Contact& contact = contacts_.at(id);
    contact.heard = now;
    for (const Message& message : contact.conduit->handle(Fragment::parse(event.packet).value(), now)) {
      if (!end_ && contacts_.contains(id) && !handle_message(id, message, now))
        drops().add(Drop::kBadMessage);
    }
    return;
  }
  const std::string line = relan::to_string(event.endpoint) + ": " + std::string(describe(event.kind));
  machine_.log(event.is_end() || event.kind == Kind::kProbeRepeated ? Level::kFailure : Level::kStep, line);
  if (event.kind == Kind::kEstablished) handle_established(id, now);
  if (!event.is_end()) return;
  if (roster_.players.empty() && id == host_)
    return stop(End::kNotJoined, "cannot reach the host. 'relan blur doctor' says why");
  if (roster_.find(id) == nullptr) {
    contacts_.erase(id);
  } else if (progress_ == Progress::kConnecting) {
    handle_silence(id, now);
  } else if (contacts_.contains(id)) {
    contacts_.at(id).conduit.reset();
  }
}

void Peer::handle_established(PeerId id, Time now) {
  // A player who shakes hands again has started again.
  if (is_host() && roster_.find(id) != nullptr && contacts_.at(id).conduit) {
    std::erase_if(roster_.players, [&](const Player& player) { return player.id == id; });
    contacts_.erase(id);
    tell_all(Type::kRoster, roster_.encode(), now);
    // Nobody is left to follow, and one wants to join.
    is_taking_over_ = is_taking_over_ && roster_.players.size() > 1;
  }
  Contact& contact = contacts_.try_emplace(id, Contact{.heard = now}).first->second;
  contact.conduit.emplace([this, id](ByteView packet) { router_.send(id, packet); }, drops());
  if (id == host_ && roster_.players.empty()) {
    tell(id, Type::kJoin, bytes_of(char{kMessagesVersion} + name_), now);
  } else if (is_taking_over_ && roster_.find(id) != nullptr) {
    tell(id, Type::kMigration, roster_.encode(), now);
  }
}

// Gives false for one that is malformed, or is not the sender's to send.
bool Peer::handle_message(PeerId from, const Message& message, Time now) {
  const bool is_player = roster_.find(from) != nullptr;
  LittleReader reader(message.body);
  if (message.type != Type::kWhoHosts) contacts_.at(from).has_spoken = true;
  switch (message.type) {
    case Type::kJoin: return handle_join(from, message.body, now);
    case Type::kRefusal: return handle_refusal(from, message.body);
    case Type::kRoster: return handle_roster(from, message.body, false, now);
    case Type::kMigration: return handle_roster(from, message.body, true, now);
    case Type::kProgress: return handle_progress(from, message.body, now);
    case Type::kHeartbeat:
      if (is_player) handle_dropped(from, Dropped::parse(message.body), now);
      return true;
    case Type::kWhoHosts:
      // A stranger is the doctor, and acknowledges nothing.
      if (is_host() && is_player) tell(from, Type::kMigration, roster_.encode(), now);
      if (is_host() && !is_player) contacts_.at(from).conduit->send(Type::kRoster, roster_.encode());
      return true;
    case Type::kRaceStart:
    case Type::kRaceFlow: {
      const auto stage = Stage::read(reader);
      if (stage && from == host_) roster_.stage.phase = std::max(roster_.stage.phase, stage->phase);
      return stage.has_value();
    }
    case Type::kAck:
    case Type::kKeepAlive:
    case Type::kRaceSetup:
    case Type::kCar:
    case Type::kLobby: return true;
  }
  return false;
}

void Peer::tell(PeerId to, Type type, ByteView body, Time now) {
  const auto found = contacts_.find(to);
  if (found != contacts_.end() && found->second.conduit)
    found->second.conduit->send_reliably(type, body, now);
}

void Peer::tell_all(Type type, ByteView body, Time now) {
  for (const Player& player : roster_.players) tell(player.id, type, body, now);
}

void Peer::shout(Type type, ByteView body) {
  for (const auto& [id, contact] : contacts_) {
    if (contact.conduit && (roster_.find(id) != nullptr || id == host_)) contact.conduit->send(type, body);
  }
}

void Peer::stop(End end, const std::string& why) {
  end_ = end;
  machine_.log(end == End::kFinished ? Level::kNews : Level::kFailure, why);
}

std::string Peer::name_of(PeerId id) const {
  const Player* player = roster_.find(id);
  return player == nullptr ? "the host" : player->name + " (slot " + std::to_string(player->slot) + ")";
}

}  // namespace relan::blur
