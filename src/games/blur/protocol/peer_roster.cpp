// Joining, dropping, and the host's migration.
#include "games/blur/protocol/peer.h"

namespace relan::blur {

bool Peer::handle_join(PeerId from, ByteView body, Time now) {
  if (!is_host() || roster_.find(from) != nullptr) return false;
  Reader reader(body);
  const bool is_current = reader.u8() == kMessagesVersion;
  const std::string_view name = text_of(reader.rest());
  if (is_current && !is_valid_name(name)) return false;
  std::optional<Refusal> refusal;
  if (roster_.stage.phase != Phase::kLobby || is_taking_over_) refusal = Refusal::kStarted;
  if (roster_.players.size() >= roster_.stage.max_players) refusal = Refusal::kFull;
  if (!is_current) refusal = Refusal::kVersion;
  if (refusal) {
    machine_.log(Level::kFailure, "refused a player at " + to_string(router_.address_of(from)));
    tell(from, Type::kRefusal, Bytes{static_cast<uint8_t>(*refusal)}, now);
    return true;
  }
  uint8_t slot = 0;
  while (std::ranges::count(roster_.players, slot, &Player::slot) > 0) ++slot;
  roster_.players.push_back({slot, ++arrivals_, false, router_.address_of(from), std::string(name)});
  machine_.log(Level::kStep, name_of(from) + " is connecting to the others");
  tell_all(Type::kRoster, roster_.encode(), now);
  return true;
}

bool Peer::handle_refusal(PeerId from, ByteView body) {
  constexpr std::array<const char*, 3> kReasons{
      "it runs another version of relan. Update both", "the game is full. Wait for a place",
      "the race has started, or the host is changing. Try again later"};
  LittleReader reader(body);
  const auto refusal = read_choice(reader, Refusal::kStarted);
  if (!refusal || from != host_ || !roster_.players.empty()) return false;
  stop(End::kNotJoined, std::string("the host refused: ") + kReasons[static_cast<size_t>(*refusal)]);
  return true;
}

// A claim that is passed over is asked for again when our host goes.
bool Peer::handle_roster(PeerId from, ByteView body, bool is_migration, Time now) {
  auto next = Roster::parse(body);
  if (!next || next->find(from) == nullptr) return false;
  const Player* claimant = roster_.find(from);
  const Player* present = host_ ? roster_.find(*host_) : nullptr;
  // One who alone has lost a host that we still hear deposes nobody.
  const bool is_contested = present != nullptr && (next->find(*host_) != nullptr || is_host() ||
                                                   now >= contacts_.at(*host_).heard + kHostsPatience);
  const bool takes_over = is_migration && claimant != nullptr &&
                          (present == nullptr || (is_contested && claimant->slot < present->slot));
  // The claimant may have passed over our own claim, while it still had a host.
  if (is_host() && is_migration && claimant != nullptr && !takes_over)
    tell(from, Type::kMigration, roster_.encode(), now);
  if (from != host_ && !takes_over) return true;
  if (next->find(own_id_) == nullptr) {
    stop(End::kDropped, "the host has dropped us. Join again");
    return true;
  }
  if (from != host_) machine_.log(Level::kNews, name_of(from) + " is the new host");
  host_ = from;
  is_taking_over_ = false;
  adopt(std::move(*next), now);
  if (is_migration) tell(from, Type::kProgress, Bytes{static_cast<uint8_t>(progress_)}, now);
  return true;
}

void Peer::adopt(Roster next, Time now) {
  const auto is_in = [](const Roster& roster, uint32_t arrival) {
    return std::ranges::count(roster.players, arrival, &Player::arrival) > 0;
  };
  const auto we_dropped = [&](const Player& player) {
    return player.id != own_id_ && player.id != host_ &&
           std::ranges::count(dropped_.arrivals, player.arrival) > 0;
  };
  std::erase_if(dropped_.arrivals, [&](uint32_t arrival) { return !is_in(next, arrival); });
  std::erase_if(next.players, we_dropped);
  for (const Player& player : roster_.players) {
    if (player.id == own_id_ || next.find(player.id) != nullptr) continue;
    machine_.log(Level::kNews, name_of(player.id) + " has left");
    contacts_.erase(player.id);
    router_.disconnect(player.id);
  }
  next.stage.phase = std::max(next.stage.phase, roster_.stage.phase);
  const Roster earlier = std::exchange(roster_, std::move(next));
  const uint32_t own_arrival = roster_.find(own_id_)->arrival;
  for (const Player& player : roster_.players) {
    arrivals_ = std::max(arrivals_, player.arrival);
    if (player.id == own_id_) continue;
    const Player* known = earlier.find(player.id);
    if (player.is_meshed && player.arrival > own_arrival && (known == nullptr || !known->is_meshed))
      machine_.log(Level::kNews, name_of(player.id) + " has joined");
    if (known != nullptr && known->arrival == player.arrival) continue;
    contacts_[player.id].heard = now;
    if (player.arrival < own_arrival) router_.connect(player.address, now);
  }
}

bool Peer::handle_progress(PeerId from, ByteView body, Time now) {
  LittleReader reader(body);
  const auto told = read_choice(reader, Progress::kFinished);
  const auto player = std::ranges::find(roster_.players, from, &Player::id);
  if (!told || !is_host() || player == roster_.players.end()) return told.has_value();
  contacts_.at(from).progress = *told;
  if (std::exchange(is_taking_over_, false)) {
    machine_.log(Level::kNews, "now the host");
    if (!machine_.has_discovery_port)
      machine_.log(Level::kFailure, "no search will find this game, since another process had UDP 50001");
  }
  if (*told != Progress::kConnecting && !std::exchange(player->is_meshed, true)) {
    machine_.log(Level::kNews, name_of(from) + " has joined: " + std::to_string(roster_.players.size()) +
                                   "/" + std::to_string(roster_.stage.max_players));
    tell_all(Type::kRoster, roster_.encode(), now);
  }
  return true;
}

// The mesh must be whole, so of two players who have lost each other the later one goes.
void Peer::handle_dropped(PeerId from, const Dropped& dropped, Time now) {
  for (const uint32_t arrival : dropped.arrivals) {
    const auto lost = std::ranges::find(roster_.players, arrival, &Player::arrival);
    const Player* teller = roster_.find(from);
    if (end_ || teller == nullptr || lost == roster_.players.end() || lost->id == own_id_ || lost->id == from)
      continue;
    if (from == host_) {
      drop(lost->id, "has been dropped by the host", now);
    } else if (is_host() && now < contacts_.at(lost->id).heard + kLinger) {
      drop(teller->arrival > arrival ? from : lost->id, "cannot reach all players, and is dropped", now);
    }
  }
}

void Peer::handle_silence(PeerId id, Time now) {
  if (roster_.players.empty())
    return stop(End::kNotJoined,
                "DTLS is established, and the host says nothing. A real Blur cannot be joined");
  if (progress_ == Progress::kConnecting)
    return stop(End::kNotMeshed, "unable to connect to all players in the game: " + name_of(id) +
                                     " does not answer. 'relan blur doctor' says why");
  drop(id, "has gone silent, and is dropped", now);
}

void Peer::drop(PeerId id, const std::string& why, Time now) {
  machine_.log(Level::kFailure, name_of(id) + " " + why);
  const Dropped news{{roster_.find(id)->arrival}};
  std::erase_if(roster_.players, [&](const Player& player) { return player.id == id; });
  contacts_.erase(id);
  router_.disconnect(id);
  if (is_host()) {
    tell_all(Type::kHeartbeat, news.encode(0), now);
    tell_all(Type::kRoster, roster_.encode(), now);
  } else if (dropped_.arrivals.size() < kMaxPlayers) {
    dropped_.arrivals.push_back(news.arrivals.front());
  }
  if (id == host_) host_.reset();
  if (roster_.players.size() == 1 && (!host_ || is_taking_over_)) {
    if (progress_ == Progress::kFinished) return stop(End::kFinished, "the race is over");
    return stop(End::kAlone, "the host has gone, and one player alone does not migrate. Host a new game");
  }
  if (!host_) elect(now);
}

// It is called again whenever another player is dropped, until someone has taken over.
void Peer::elect(Time now) {
  const auto rank = [&](const Player& player) {
    const bool is_meshed = player.id == own_id_ ? progress_ != Progress::kConnecting : player.is_meshed;
    return std::pair(!is_meshed, player.slot);
  };
  const auto chosen = std::ranges::min_element(roster_.players, {}, rank);
  machine_.log(Level::kNews, "migrating to " + name_of(chosen->id));
  if (chosen->id != own_id_) return tell_all(Type::kWhoHosts, {}, now);
  if (progress_ == Progress::kConnecting) return stop(End::kNotJoined, "the host has gone. Search again");
  chosen->is_meshed = true;
  host_ = own_id_;
  is_taking_over_ = true;
  dropped_ = {};
  tell_all(Type::kMigration, roster_.encode(), now);
}

}  // namespace relan::blur
