// HeadlessPeer's phases from the lobby to the end of the race, with Blur's packet rates for each phase.
#include "games/blur/protocol/headless_peer.h"

namespace relan::blur {
namespace {

// Packet rates captured from Blur: in the lobby, 2 a second from a client and 3 from the host; 380 in 45 s of
// loading; 9.2 a second in the race. A heartbeat replaces one of these packets.
Duration tick_interval(Phase phase, bool is_host) {
  if (phase == Phase::kLoading) return Duration(std::chrono::seconds(45)) / 380;
  if (phase == Phase::kRacing) return Duration(std::chrono::seconds(10)) / 92;
  return Duration(std::chrono::seconds(1)) / (is_host ? 3 : 2);
}

}  // namespace

void HeadlessPeer::advance(Time now) {
  if (roster_.players.empty()) return;
  const RaceState& race = roster_.race;
  if (progress_ == Progress::kConnecting) {
    const uint32_t own_arrival = roster_.find(own_id_)->arrival;
    const auto is_connected = [&](const Racer& player) {
      return player.id == own_id_ || player.arrival > own_arrival || contacts_.at(player.id).has_sent_message;
    };
    if (!std::ranges::all_of(roster_.players, is_connected)) return;
    context_.log(Severity::kInfo, "joined as " + name_of(own_id_) + ": " + roster_.occupancy());
    set_progress(Progress::kInLobby, now);
  }
  if (now >= step_deadline_) {
    if (race.phase == Phase::kOver) return stop(End::kFinished, "the race is over");
    step_deadline_ = kNever;
    set_progress(progress_ == Progress::kLoading ? Progress::kLoaded : Progress::kFinished, now);
  }
  if (is_host() && !is_taking_over_) advance_phase(now);
  if (race.phase == Phase::kLoading && progress_ < Progress::kLoading) {
    context_.log(Severity::kInfo, "loading, with " + std::to_string(roster_.players.size()) + " players");
    set_progress(Progress::kLoading, now);
    step_deadline_ = now + std::chrono::seconds(race.load_seconds);
  } else if (race.phase == Phase::kRacing && progress_ < Progress::kRacing) {
    context_.log(Severity::kInfo, "racing");
    set_progress(Progress::kRacing, now);
    step_deadline_ = now + std::chrono::seconds(race.race_seconds);
  } else if (race.phase == Phase::kOver) {
    step_deadline_ = std::min(step_deadline_, now + kLinger);
  }
}

// Runs on the host. After a migration, other players may be further along than the new host.
void HeadlessPeer::advance_phase(Time now) {
  RaceState& race = roster_.race;
  Progress least = progress_;
  Progress most = progress_;
  for (const Racer& player : roster_.players) {
    if (player.id == own_id_) continue;
    least = std::min(least, contacts_.at(player.id).progress);
    most = std::max(most, contacts_.at(player.id).progress);
  }
  const bool is_ready = least == Progress::kInLobby && roster_.players.size() >= race.start_with;
  if (race.phase == Phase::kLobby && (is_ready || most >= Progress::kLoading)) {
    race.phase = Phase::kLoading;
    send_to_all(MessageId::kRaceStart, race.encode(), now);
    send_to_all(MessageId::kRaceSetup, Bytes(kRaceSetupSize), now);
  } else if ((race.phase == Phase::kLoading && least >= Progress::kLoaded) ||
             (race.phase == Phase::kRacing && least == Progress::kFinished)) {
    race.phase = race.phase == Phase::kLoading ? Phase::kRacing : Phase::kOver;
    send_to_all(MessageId::kRaceFlow, race.encode(), now);
  }
}

void HeadlessPeer::set_progress(Progress progress, Time now) {
  progress_ = progress;
  if (host_) send_to(*host_, MessageId::kProgress, Bytes{static_cast<uint8_t>(progress)}, now);
}

void HeadlessPeer::send_periodic(Time now) {
  const Phase phase = roster_.race.phase;
  const Duration interval = tick_interval(phase, is_host());
  if (now >= next_heartbeat_) {
    next_heartbeat_ = now + kHeartbeatInterval;
    if (!is_host()) {
      broadcast(MessageId::kHeartbeat, dropped_.encode(phase == Phase::kRacing ? kRaceHeartbeatSize : 0));
      next_tick_ = std::max(next_tick_, now - interval / 2) + interval;
    }
  }
  if (now < next_tick_) return;
  next_tick_ = std::max(next_tick_, now - interval / 2) + interval;
  if (phase == Phase::kRacing) return broadcast(MessageId::kCar, Bytes(kCarSize));
  if (phase == Phase::kLobby && is_host() && ++ticks_ % 3 != 0)
    return broadcast(MessageId::kLobby, roster_.race.encode());
  broadcast(MessageId::kKeepAlive, {});
}

}  // namespace relan::blur
