// The relay's timers. One pass over everyone costs less than a timer for each, which every message would
// have to move.
#include <algorithm>

#include "core/room/relay.h"

namespace relan::room {
namespace {

constexpr Duration kSweepInterval = std::chrono::milliseconds(250);
// A large relay's pass is spread over the interval, or its heartbeats would hold up the games.
constexpr size_t kHoldsPerSlice = 256;
constexpr size_t kSeatsPerSlice = 2048;
constexpr Duration kTrimInterval = std::chrono::seconds(10);

}  // namespace

void Relay::handle_timeout(Time now) {
  if (now >= next_unpause_) unpause_due(now);
  if (now < next_sweep_) return;
  if (sweep_.left == 0) begin_sweep(now);
  next_sweep_ = now + sweep_.pause;

  sweep_.left = std::min(sweep_.left, seats_.size());
  for (size_t i = 0; i < sweep_.slice && sweep_.left > 0; ++i)
    check_seat(*seats_.items()[--sweep_.left], now);
  if (sweep_.left == 0 && sweep_.bytes > limits_.max_queue_total) shed_largest(now);
  remove_overflowed(now);
}

void Relay::begin_sweep(Time now) {
  const size_t slices = std::max(hold_count_ / kHoldsPerSlice, seats_.size() / kSeatsPerSlice) + 1;
  sweep_ = {.left = seats_.size(),
            .slice = seats_.size() / slices + 1,
            .pause = kSweepInterval / slices,
            .trims = now >= next_trim_};
  if (sweep_.trims) next_trim_ = now + kTrimInterval;

  for (RelayConnection* port : unseated_.items()) {
    const bool stands_by = port->state_ == RelayConnection::State::kStandby;
    if (now - port->since_ < (stands_by ? limits_.resume_wait : limits_.close_wait)) continue;
    if (stands_by) drops_.add(Drop::kResumeTimeout);
    port->state_ = RelayConnection::State::kDead;
    wake(*port);
  }
}

void Relay::check_seat(MemberState& seat, Time now) {
  // Storage that is not in use counts towards no limit, so only a little may wait for the next full trim.
  const size_t spared = sweep_.trims ? 0 : 32 * kKiB;
  if (seat.port != nullptr) seat.port->trim(spared);
  if (seat.hold) seat.hold->ledger.trim(spared);
  if (seat.queue) {
    seat.queue->shed_stale(now);
    seat.queue->trim();
  }
  sweep_.bytes += seat.bytes_held();
  if (seat.member.away && now - seat.hold->away_since >= seat.hold->ticket.hold) {
    evict(seat, websocket::CloseCode::kPolicy, Drop::kHoldExpired, now);
  } else if (seat.port != nullptr) {
    check_silence(seat, now);
  }
}

void Relay::check_silence(MemberState& seat, Time now) {
  RelayConnection& port = *seat.port;
  const Duration silence = now - port.since_;
  if (seat.hold && silence >= limits_.away_after) set_away(seat, true, now);
  if (seat.hold && !seat.member.away && seat.hold->ledger.wants_ack(false, now)) wake(port);

  const Duration ping_after =
      (seat.member.away ? std::min(limits_.dead_after, seat.hold->ticket.hold) : limits_.dead_after) / 3;
  if (silence >= ping_after && !std::exchange(port.pinged_, true)) {
    // The rest of the wait starts now, in case it was the relay that stood still.
    port.since_ = now - ping_after;
    send_control(port, websocket::Opcode::kPing, {});
  } else if (!seat.hold && silence >= limits_.dead_after) {
    evict(seat, websocket::CloseCode::kPolicy, Drop::kSilent, now);
  }
}

void Relay::shed_largest(Time now) {
  std::vector<std::pair<size_t, MemberState*>> holders;
  holders.reserve(seats_.size());
  size_t total = 0;
  for (MemberState* seat : seats_.items()) {
    if (seat->queue) seat->queue->shed_datagrams();
    total += holders.emplace_back(seat->bytes_held(), seat).first;
  }
  std::ranges::sort(holders, std::greater(), &std::pair<size_t, MemberState*>::first);
  for (const auto& [bytes, seat] : holders) {
    if (total <= limits_.max_queue_total) break;
    total -= bytes;
    evict(*seat, websocket::CloseCode::kPolicy, Drop::kQueueTotal, now);
  }
}

}  // namespace relan::room
