#include "games/blur/protocol/headless_peer.h"

namespace relan::blur {

using Kind = DtlsRouter::Event::Kind;

HeadlessPeer::HeadlessPeer(const TaskContext& context, std::string name, const SessionKey& key)
    : context_(context),
      name_(std::move(name)),
      key_(key),
      own_id_(context.address.id()),
      router_(context, key) {
  require(is_valid_name(name_));
}

HeadlessPeer::HeadlessPeer(const TaskContext& context, std::string name, const RaceState& race, Time now)
    : HeadlessPeer(context, std::move(name),
                   SessionKey{random_block<8>(context.entropy), random_block<16>(context.entropy)}) {
  host_ = own_id_;
  roster_ = {race, {{0, ++arrivals_, true, context.address, name_}}};
  progress_ = Progress::kInLobby;
  context_.log(Severity::kInfo, "hosting as " + name_ + " at " + to_string(context.address) + ", for up to " +
                                    std::to_string(race.max_players) + " players");
  drain_events(now);
}

HeadlessPeer::HeadlessPeer(const TaskContext& context, std::string name, const LanReply& game, Time now)
    : HeadlessPeer(context, std::move(name), game.key) {
  host_ = game.address.id();
  context_.log(Severity::kVerbose, "probing " + game.display_name() + " at " + to_string(game.address));
  router_.connect(game.address, now);
  drain_events(now);
}

void HeadlessPeer::handle_datagram(SocketKind socket, Endpoint from, ByteView datagram, Time now) {
  if (end_) return;
  if (socket == SocketKind::kDiscovery) return answer_search(from, datagram);
  router_.handle_datagram(from, datagram, now);
  drain_events(now);
}

void HeadlessPeer::answer_search(Endpoint from, ByteView datagram) {
  const auto parsed = parse_discovery(datagram);
  if (std::holds_alternative<ReplyFault>(parsed)) drops().add(Drop::kMalformed);
  const auto* request = std::get_if<LanRequest>(&parsed);
  if (request == nullptr || !is_host() || is_taking_over_) return;
  LanReply reply{.nonce = request->nonce,
                 .player_id = block_of<8>(little_endian(own_id_)),
                 .key = key_,
                 .address = context_.address,
                 .max_players = roster_.race.max_players,
                 .players = static_cast<uint8_t>(roster_.players.size()),
                 .flags = LanReply::kCustomRace};
  reply.set_name(name_);
  if (!should_answer(reply, *request)) return;
  context_.log(Severity::kVerbose, "answering a search from " + to_string(from));
  context_.send(SocketKind::kDiscovery, from, encode(reply));
}

void HeadlessPeer::handle_timeout(Time now) {
  if (end_) return;
  router_.handle_timeout(now);
  std::vector<PeerId> silent;
  for (auto& [id, contact] : contacts_) {
    if (contact.channel) contact.channel->handle_timeout(now);
    if (now >= silence_deadline(id, contact)) silent.push_back(id);
  }
  for (const PeerId id : silent) {
    if (!end_ && contacts_.contains(id)) handle_silence(id, now);
  }
  drain_events(now);
  if (!end_) send_periodic(now);
}

Time HeadlessPeer::next_deadline() const {
  if (end_) return kNever;
  Time next = std::min({router_.next_deadline(), step_deadline_, next_tick_, next_heartbeat_});
  for (const auto& [id, contact] : contacts_) {
    next = std::min(next, silence_deadline(id, contact));
    if (contact.channel) next = std::min(next, contact.channel->next_deadline());
  }
  return next;
}

// A contact outside the roster has no deadline here. DtlsRouter::kReceiveTimeout removes it.
Time HeadlessPeer::silence_deadline(PeerId id, const Contact& contact) const {
  if ((roster_.find(id) == nullptr && id != host_) || roster_.race.phase == Phase::kOver) return kNever;
  return contact.last_received + (is_host() ? kHostTimeout : kClientTimeout);
}

void HeadlessPeer::drain_events(Time now) {
  while (!end_) {
    const auto event = router_.poll_event();
    if (!event) return advance(now);
    handle_event(*event, now);
  }
}

void HeadlessPeer::handle_event(const DtlsRouter::Event& event, Time now) {
  const PeerId id = event.peer;
  if (event.kind == Kind::kPacket) {
    Contact& contact = contacts_.at(id);
    contact.last_received = now;
    for (const RaceMessage& message : contact.channel->handle(Fragment::parse(event.packet).value(), now)) {
      if (!end_ && contacts_.contains(id) && !handle_message(id, message, now))
        drops().add(Drop::kBadMessage);
    }
    return;
  }
  const std::string line = to_string(event.endpoint) + ": " + std::string(describe(event.kind));
  context_.log(event.is_end() || event.kind == Kind::kProbeRepeated ? Severity::kError : Severity::kVerbose,
               line);
  if (event.kind == Kind::kEstablished) handle_established(id, now);
  if (!event.is_end()) return;
  if (roster_.players.empty() && id == host_)
    return stop(End::kNotJoined, "cannot reach the host. 'relan blur doctor' says why");
  if (roster_.find(id) == nullptr) {
    contacts_.erase(id);
  } else if (progress_ == Progress::kConnecting) {
    handle_silence(id, now);
  } else if (contacts_.contains(id)) {
    contacts_.at(id).channel.reset();
  }
}

void HeadlessPeer::handle_established(PeerId id, Time now) {
  // A second handshake means that the player has restarted.
  if (is_host() && roster_.find(id) != nullptr && contacts_.at(id).channel) {
    std::erase_if(roster_.players, [&](const Racer& player) { return player.id == id; });
    contacts_.erase(id);
    send_to_all(MessageId::kRoster, roster_.encode(), now);
    // With no other player left to accept the migration, complete it so the restarted player can join.
    is_taking_over_ = is_taking_over_ && roster_.players.size() > 1;
  }
  Contact& contact = contacts_.try_emplace(id, Contact{.last_received = now}).first->second;
  contact.channel.emplace([this, id](ByteView packet) { router_.send(id, packet); }, drops());
  if (id == host_ && roster_.players.empty()) {
    send_to(id, MessageId::kJoin, bytes_of(char{kMessagesVersion} + name_), now);
  } else if (is_taking_over_ && roster_.find(id) != nullptr) {
    send_to(id, MessageId::kMigration, roster_.encode(), now);
  }
}

// Returns false if the message is malformed, or if the sender is not allowed to send it.
bool HeadlessPeer::handle_message(PeerId from, const RaceMessage& message, Time now) {
  const bool is_player = roster_.find(from) != nullptr;
  LittleReader reader(message.body);
  if (message.type != MessageId::kWhoHosts) contacts_.at(from).has_sent_message = true;
  switch (message.type) {
    case MessageId::kJoin: return handle_join(from, message.body, now);
    case MessageId::kRefusal: return handle_refusal(from, message.body);
    case MessageId::kRoster: return handle_roster(from, message.body, /*is_migration=*/false, now);
    case MessageId::kMigration: return handle_roster(from, message.body, /*is_migration=*/true, now);
    case MessageId::kProgress: return handle_progress(from, message.body, now);
    case MessageId::kHeartbeat:
      if (is_player) handle_dropped(from, DroppedList::parse(message.body), now);
      return true;
    case MessageId::kWhoHosts:
      // A non-player is "relan blur doctor". It sends no ACKs, so its reply is sent unreliably.
      if (is_host() && is_player) send_to(from, MessageId::kMigration, roster_.encode(), now);
      if (is_host() && !is_player)
        contacts_.at(from).channel->send_unreliably(MessageId::kRoster, roster_.encode());
      return true;
    case MessageId::kRaceStart:
    case MessageId::kRaceFlow: {
      const auto race = RaceState::read(reader);
      if (race && from == host_) roster_.race.phase = std::max(roster_.race.phase, race->phase);
      return race.has_value();
    }
    case MessageId::kAck:
    case MessageId::kKeepAlive:
    case MessageId::kRaceSetup:
    case MessageId::kCar:
    case MessageId::kLobby: return true;
  }
  return false;
}

void HeadlessPeer::send_to(PeerId to, MessageId type, ByteView body, Time now) {
  const auto found = contacts_.find(to);
  if (found != contacts_.end() && found->second.channel)
    found->second.channel->send_reliably(type, body, now);
}

void HeadlessPeer::send_to_all(MessageId type, ByteView body, Time now) {
  for (const Racer& player : roster_.players) send_to(player.id, type, body, now);
}

void HeadlessPeer::broadcast(MessageId type, ByteView body) {
  for (const auto& [id, contact] : contacts_) {
    if (contact.channel && (roster_.find(id) != nullptr || id == host_))
      contact.channel->send_unreliably(type, body);
  }
}

void HeadlessPeer::stop(End end, const std::string& why) {
  end_ = end;
  context_.log(end == End::kFinished ? Severity::kInfo : Severity::kError, why);
}

std::string HeadlessPeer::name_of(PeerId id) const {
  const Racer* player = roster_.find(id);
  return player == nullptr ? "the host" : player->name + " (slot " + std::to_string(player->slot) + ")";
}

}  // namespace relan::blur
