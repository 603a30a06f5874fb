// From the lobby to the end of the race, with the traffic that the game has in each phase.
#include "games/blur/protocol/peer.h"

namespace relan::blur {
namespace {

// The captures have 2 packets a second from a client in the lobby and 3 from the host, 380 in 45 s of
// loading, and 9.2 a second in the race. A heartbeat takes the place of one.
Duration tick_interval(Phase phase, bool is_host) {
  if (phase == Phase::kLoading) return Duration(std::chrono::seconds(45)) / 380;
  if (phase == Phase::kRacing) return Duration(std::chrono::seconds(10)) / 92;
  return Duration(std::chrono::seconds(1)) / (is_host ? 3 : 2);
}

}  // namespace

void Peer::advance(Time now) {
  if (roster_.players.empty()) return;
  const Stage& stage = roster_.stage;
  if (progress_ == Progress::kConnecting) {
    const uint32_t own_arrival = roster_.find(own_id_)->arrival;
    const auto is_met = [&](const Player& player) {
      return player.id == own_id_ || player.arrival > own_arrival || contacts_.at(player.id).has_spoken;
    };
    if (!std::ranges::all_of(roster_.players, is_met)) return;
    machine_.log(Level::kNews, "joined as " + name_of(own_id_) + ": " +
                                   std::to_string(roster_.players.size()) + "/" +
                                   std::to_string(stage.max_players));
    set_progress(Progress::kInLobby, now);
  }
  if (now >= step_ends_) {
    if (stage.phase == Phase::kOver) return stop(End::kFinished, "the race is over");
    step_ends_ = kNever;
    set_progress(progress_ == Progress::kLoading ? Progress::kLoaded : Progress::kFinished, now);
  }
  if (is_host() && !is_taking_over_) lead(now);
  if (stage.phase == Phase::kLoading && progress_ < Progress::kLoading) {
    machine_.log(Level::kNews, "loading, with " + std::to_string(roster_.players.size()) + " players");
    set_progress(Progress::kLoading, now);
    step_ends_ = now + std::chrono::seconds(stage.load_seconds);
  } else if (stage.phase == Phase::kRacing && progress_ < Progress::kRacing) {
    machine_.log(Level::kNews, "racing");
    set_progress(Progress::kRacing, now);
    step_ends_ = now + std::chrono::seconds(stage.race_seconds);
  } else if (stage.phase == Phase::kOver) {
    step_ends_ = std::min(step_ends_, now + kLinger);
  }
}

// A new host may find that the others are ahead of it.
void Peer::lead(Time now) {
  Stage& stage = roster_.stage;
  Progress least = progress_;
  Progress most = progress_;
  for (const Player& player : roster_.players) {
    if (player.id == own_id_) continue;
    least = std::min(least, contacts_.at(player.id).progress);
    most = std::max(most, contacts_.at(player.id).progress);
  }
  const bool is_ready = least == Progress::kInLobby && roster_.players.size() >= stage.start_with;
  if (stage.phase == Phase::kLobby && (is_ready || most >= Progress::kLoading)) {
    stage.phase = Phase::kLoading;
    tell_all(Type::kRaceStart, stage.encode(), now);
    tell_all(Type::kRaceSetup, Bytes(kRaceSetupSize), now);
  } else if ((stage.phase == Phase::kLoading && least >= Progress::kLoaded) ||
             (stage.phase == Phase::kRacing && least == Progress::kFinished)) {
    stage.phase = stage.phase == Phase::kLoading ? Phase::kRacing : Phase::kOver;
    tell_all(Type::kRaceFlow, stage.encode(), now);
  }
}

void Peer::set_progress(Progress progress, Time now) {
  progress_ = progress;
  if (host_) tell(*host_, Type::kProgress, Bytes{static_cast<uint8_t>(progress)}, now);
}

void Peer::send_periodic(Time now) {
  const Phase phase = roster_.stage.phase;
  const Duration interval = tick_interval(phase, is_host());
  if (now >= next_heartbeat_) {
    next_heartbeat_ = now + kHeartbeatInterval;
    if (!is_host()) {
      shout(Type::kHeartbeat, dropped_.encode(phase == Phase::kRacing ? kRaceHeartbeatSize : 0));
      next_tick_ = std::max(next_tick_, now - interval / 2) + interval;
    }
  }
  if (now < next_tick_) return;
  next_tick_ = std::max(next_tick_, now - interval / 2) + interval;
  if (phase == Phase::kRacing) return shout(Type::kCar, Bytes(kCarSize));
  if (phase == Phase::kLobby && is_host() && ++ticks_ % 3 != 0)
    return shout(Type::kLobby, roster_.stage.encode());
  shout(Type::kKeepAlive, {});
}

}  // namespace relan::blur
