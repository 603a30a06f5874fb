// The timers of Relay. One periodic sweep checks all members. Per-member timers would cost more, because
// every message would have to reset one.
#include <algorithm>

#include "core/room/relay.h"

namespace relan::room {
namespace {

constexpr Duration kSweepInterval = std::chrono::milliseconds(250);
// A large sweep is split into slices across the interval, so that a burst of heartbeats does not delay games.
constexpr size_t kHoldsPerSlice = 64;
constexpr size_t kMembersPerSlice = 2048;
constexpr Duration kTrimInterval = std::chrono::seconds(10);

}  // namespace

void Relay::handle_timeout(Time now) {
  if (now >= next_unpause_) unpause_due(now);
  if (now < next_sweep_) return;
  // A late wake-up does the slices that it has missed, so that heartbeats stay on time under load.
  const size_t slices = sweep_.left == 0 ? 1 : 1 + static_cast<size_t>((now - next_sweep_) / sweep_.pause);
  if (sweep_.left == 0) begin_sweep(now);
  next_sweep_ = now + sweep_.pause;

  sweep_.left = std::min(sweep_.left, members_.size());
  for (size_t i = 0; i < slices * sweep_.slice && sweep_.left > 0; ++i)
    sweep_member(*members_.items()[--sweep_.left], now);
  if (sweep_.left == 0 && sweep_.bytes > limits_.address_queue() / 4)
    enforce_memory_shares(sweep_.bytes, now + 2 * kSweepInterval, now);
  remove_overflowed(now);
}

void Relay::begin_sweep(Time now) {
  const size_t slices = std::max(hold_count_ / kHoldsPerSlice, members_.size() / kMembersPerSlice) + 1;
  sweep_ = {.left = members_.size(),
            .slice = members_.size() / slices + 1,
            .pause = kSweepInterval / slices,
            .trims = now >= next_trim_};
  if (sweep_.trims) next_trim_ = now + kTrimInterval;

  for (RelayConnection* link : memberless_.items()) {
    const bool in_standby = link->state_ == RelayConnection::State::kStandby;
    if (now - link->since_ < (in_standby ? limits_.resume_timeout : limits_.close_timeout)) continue;
    if (in_standby) drops_.add(Drop::kResumeTimeout);
    link->state_ = RelayConnection::State::kDead;
    mark_ready(*link);
  }
}

void Relay::sweep_member(MemberState& member, Time now) {
  // Unused capacity counts towards no limit, so only a little is kept between full trims.
  const size_t keep_capacity = sweep_.trims ? 0 : 32 * kKiB;
  if (member.connection != nullptr) member.connection->trim(keep_capacity);
  if (member.hold) member.hold->retransmit.trim(keep_capacity);
  if (member.queue) {
    member.queue->shed_stale(now);
    member.queue->trim();
  }
  if (member.backlog) sweep_backlog(member);
  sweep_.bytes += member.bytes_held();
  if (member.info.away && now - member.hold->away_since >= member.hold->ticket.hold) {
    evict(member, websocket::CloseCode::kPolicy, Drop::kHoldExpired, now);
  } else if (member.connection != nullptr) {
    check_idle(member, now);
  }
}

void Relay::check_idle(MemberState& member, Time now) {
  RelayConnection& link = *member.connection;
  const Duration idle = now - link.since_;
  if (member.hold && idle >= limits_.away_after) set_away(member, true, now);
  if (member.hold && !member.info.away && member.hold->retransmit.wants_ack(/*piggyback=*/false, now))
    mark_ready(link);

  const Duration ping_after =
      (member.info.away ? std::min(limits_.dead_after, member.hold->ticket.hold) : limits_.dead_after) / 3;
  if (idle >= ping_after && !std::exchange(link.pinged_, true)) {
    // Restart the remaining timeout, in case the relay process itself was stalled.
    link.since_ = now - ping_after;
    send_control(link, websocket::Opcode::kPing, {});
  } else if (!member.hold && idle >= limits_.dead_after) {
    evict(member, websocket::CloseCode::kPolicy, Drop::kSilent, now);
  }
}

}  // namespace relan::room
