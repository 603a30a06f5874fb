// HeadlessPeer's roster: joining, dropping players, and host migration.
#include "games/blur/protocol/headless_peer.h"

namespace relan::blur {

bool HeadlessPeer::handle_join(PeerId from, ByteView body, Time now) {
  if (!is_host() || roster_.find(from) != nullptr) return false;
  Reader reader(body);
  const bool is_current = reader.u8() == kMessagesVersion;
  const std::string_view name = text_of(reader.rest());
  if (is_current && !is_valid_name(name)) return false;
  std::optional<JoinRefusal> refusal;
  if (roster_.race.phase != Phase::kLobby || is_taking_over_) refusal = JoinRefusal::kStarted;
  if (roster_.players.size() >= roster_.race.max_players) refusal = JoinRefusal::kFull;
  if (!is_current) refusal = JoinRefusal::kVersion;
  if (refusal) {
    context_.log(Severity::kError, "refused a player at " + to_string(router_.address_of(from)));
    send_to(from, MessageId::kRefusal, Bytes{static_cast<uint8_t>(*refusal)}, now);
    return true;
  }
  uint8_t slot = 0;
  while (std::ranges::count(roster_.players, slot, &Racer::slot) > 0) ++slot;
  roster_.players.push_back({slot, ++arrivals_, false, router_.address_of(from), std::string(name)});
  context_.log(Severity::kVerbose, name_of(from) + " is connecting to the others");
  send_to_all(MessageId::kRoster, roster_.encode(), now);
  return true;
}

bool HeadlessPeer::handle_refusal(PeerId from, ByteView body) {
  constexpr std::array<const char*, 3> kReasons{
      "it runs another version of relan. Update both", "the game is full. Wait for a place",
      "the race has started, or the host is changing. Try again later"};
  LittleReader reader(body);
  const auto refusal = read_enum(reader, JoinRefusal::kStarted);
  if (!refusal || from != host_ || !roster_.players.empty()) return false;
  stop(End::kNotJoined, std::string("the host refused: ") + kReasons[static_cast<size_t>(*refusal)]);
  return true;
}

// A claim to be the new host may be ignored here. If the current host is then lost, kWhoHosts asks again.
bool HeadlessPeer::handle_roster(PeerId from, ByteView body, bool is_migration, Time now) {
  auto next = RaceRoster::parse(body);
  if (!next || next->find(from) == nullptr) return false;
  const Racer* claimant = roster_.find(from);
  const Racer* current_host = host_ ? roster_.find(*host_) : nullptr;
  // The claimant is the sender, who claims to be the new host. If the claimant's roster omits the current
  // host, the claim is ignored while this peer still receives from the current host.
  const bool is_contested =
      current_host != nullptr && (next->find(*host_) != nullptr || is_host() ||
                                  now >= contacts_.at(*host_).last_received + kHostTimeout);
  const bool takes_over = is_migration && claimant != nullptr &&
                          (current_host == nullptr || (is_contested && claimant->slot < current_host->slot));
  // Repeat this peer's claim: the claimant may have ignored it while it still had a host.
  if (is_host() && is_migration && claimant != nullptr && !takes_over)
    send_to(from, MessageId::kMigration, roster_.encode(), now);
  if (from != host_ && !takes_over) return true;
  if (next->find(own_id_) == nullptr) {
    stop(End::kDropped, "the host has dropped us. Join again");
    return true;
  }
  if (from != host_) context_.log(Severity::kInfo, name_of(from) + " is the new host");
  host_ = from;
  is_taking_over_ = false;
  apply_roster(std::move(*next), now);
  if (is_migration) send_to(from, MessageId::kProgress, Bytes{static_cast<uint8_t>(progress_)}, now);
  return true;
}

void HeadlessPeer::apply_roster(RaceRoster next, Time now) {
  const auto is_in = [](const RaceRoster& roster, uint32_t arrival) {
    return std::ranges::count(roster.players, arrival, &Racer::arrival) > 0;
  };
  const auto is_dropped_locally = [&](const Racer& player) {
    return player.id != own_id_ && player.id != host_ &&
           std::ranges::count(dropped_.arrivals, player.arrival) > 0;
  };
  std::erase_if(dropped_.arrivals, [&](uint32_t arrival) { return !is_in(next, arrival); });
  std::erase_if(next.players, is_dropped_locally);
  for (const Racer& player : roster_.players) {
    if (player.id == own_id_ || next.find(player.id) != nullptr) continue;
    context_.log(Severity::kInfo, name_of(player.id) + " has left");
    contacts_.erase(player.id);
    router_.disconnect(player.id);
  }
  next.race.phase = std::max(next.race.phase, roster_.race.phase);
  const RaceRoster earlier = std::exchange(roster_, std::move(next));
  const uint32_t own_arrival = roster_.find(own_id_)->arrival;
  for (const Racer& player : roster_.players) {
    arrivals_ = std::max(arrivals_, player.arrival);
    if (player.id == own_id_) continue;
    const Racer* known = earlier.find(player.id);
    if (player.is_meshed && player.arrival > own_arrival && (known == nullptr || !known->is_meshed))
      context_.log(Severity::kInfo, name_of(player.id) + " has joined");
    if (known != nullptr && known->arrival == player.arrival) continue;
    contacts_[player.id].last_received = now;
    if (player.arrival < own_arrival) router_.connect(player.address, now);
  }
}

bool HeadlessPeer::handle_progress(PeerId from, ByteView body, Time now) {
  LittleReader reader(body);
  const auto reported = read_enum(reader, Progress::kFinished);
  const auto player = std::ranges::find(roster_.players, from, &Racer::id);
  if (!reported || !is_host() || player == roster_.players.end()) return reported.has_value();
  contacts_.at(from).progress = *reported;
  if (std::exchange(is_taking_over_, false)) {
    context_.log(Severity::kInfo, "now the host");
    if (!context_.has_discovery_port)
      context_.log(Severity::kError, "no search will find this game, since another process had UDP 50001");
  }
  if (*reported != Progress::kConnecting && !std::exchange(player->is_meshed, true)) {
    context_.log(Severity::kInfo, name_of(from) + " has joined: " + roster_.occupancy());
    send_to_all(MessageId::kRoster, roster_.encode(), now);
  }
  return true;
}

// Every pair of players must be connected. If two lose contact, the host drops the one that joined later.
void HeadlessPeer::handle_dropped(PeerId from, const DroppedList& dropped, Time now) {
  for (const uint32_t arrival : dropped.arrivals) {
    const auto lost = std::ranges::find(roster_.players, arrival, &Racer::arrival);
    const Racer* reporter = roster_.find(from);
    if (end_ || reporter == nullptr || lost == roster_.players.end() || lost->id == own_id_ ||
        lost->id == from)
      continue;
    if (from == host_) {
      drop(lost->id, "has been dropped by the host", now);
    } else if (is_host() && now < contacts_.at(lost->id).last_received + kLinger) {
      drop(reporter->arrival > arrival ? from : lost->id, "cannot reach all players, and is dropped", now);
    }
  }
}

void HeadlessPeer::handle_silence(PeerId id, Time now) {
  if (roster_.players.empty())
    return stop(End::kNotJoined,
                "DTLS is established, and the host says nothing. A real Blur cannot be joined");
  if (progress_ == Progress::kConnecting)
    return stop(End::kNotMeshed, "unable to connect to all players in the game: " + name_of(id) +
                                     " does not answer. 'relan blur doctor' says why");
  drop(id, "has gone silent, and is dropped", now);
}

void HeadlessPeer::drop(PeerId id, const std::string& why, Time now) {
  context_.log(Severity::kError, name_of(id) + " " + why);
  const DroppedList notice{{roster_.find(id)->arrival}};
  std::erase_if(roster_.players, [&](const Racer& player) { return player.id == id; });
  contacts_.erase(id);
  router_.disconnect(id);
  if (is_host()) {
    send_to_all(MessageId::kHeartbeat, notice.encode(0), now);
    send_to_all(MessageId::kRoster, roster_.encode(), now);
  } else if (dropped_.arrivals.size() < kMaxPlayers) {
    dropped_.arrivals.push_back(notice.arrivals.front());
  }
  if (id == host_) host_.reset();
  if (roster_.players.size() == 1 && (!host_ || is_taking_over_)) {
    if (progress_ == Progress::kFinished) return stop(End::kFinished, "the race is over");
    return stop(End::kAlone, "the host has gone, and one player alone does not migrate. Host a new game");
  }
  if (!host_) elect_host(now);
}

// Runs again each time a player is dropped, until a new host has taken over.
void HeadlessPeer::elect_host(Time now) {
  const auto rank = [&](const Racer& player) {
    const bool is_meshed = player.id == own_id_ ? progress_ != Progress::kConnecting : player.is_meshed;
    return std::pair(!is_meshed, player.slot);
  };
  const auto chosen = std::ranges::min_element(roster_.players, {}, rank);
  context_.log(Severity::kInfo, "migrating to " + name_of(chosen->id));
  if (chosen->id != own_id_) return send_to_all(MessageId::kWhoHosts, {}, now);
  if (progress_ == Progress::kConnecting) return stop(End::kNotJoined, "the host has gone. Search again");
  chosen->is_meshed = true;
  host_ = own_id_;
  is_taking_over_ = true;
  dropped_ = {};
  send_to_all(MessageId::kMigration, roster_.encode(), now);
}

}  // namespace relan::blur
