// Lockstep: dropping a player who has stopped, so that everyone agrees on that player's last input.
//
// The relay sends nobody its own messages back, so a player cannot see whether its DROP came before or after
// a late input. A drop therefore has two steps. After a WARN, every member holds back the stalled player's
// ops. The warner then listens for kGrace, in which it receives every op that the relay ordered before the
// WARN. If any arrives, the warner sends KEEP, and the ops take effect. Otherwise it sends DROP, and everyone
// discards them. Any number of players may warn, and one DROP decides.
//
// A member ignores a WARN about a player whom it has seen keeping up. A DROP that follows such a WARN removes
// its sender instead, because the sender has gone on without inputs that the others use.
#include <algorithm>

#include "core/netcode/lockstep.h"

namespace relan::netcode {
namespace {

// A WARN is believed after a stall of this length. An honest WARN comes after twice as long, or more.
constexpr Duration kNoticeable = (Match::kMinPatience - Lockstep::kGrace) / 2;

constexpr size_t kStallIndexOffset = 2;  // of the stalled player's index in a STALL op

uint16_t whole_seconds(Duration duration) {
  return static_cast<uint16_t>(std::chrono::ceil<std::chrono::seconds>(std::max(duration, {})).count());
}

}  // namespace

void Lockstep::stay(Duration duration) {
  if (sender_.now() < stay_until_) excused_until_ = sender_.now() + options_.patience;
  stay_until_ = duration > Duration() ? sender_.now() + duration : Time();
  if (in_room_ && failure().empty()) send_stay(index_, room::kEveryone);
}

void Lockstep::send_stay(Index about, Index to) {
  const bool own = about == index_;
  const Duration patience = own ? options_.patience : patience_of(peers_[about]);
  const Duration extra = (own ? stay_until_ : peers_[about].stay_until) - sender_.now();
  begin(Op::kStay).u8(about).u16(whole_seconds(patience)).u16(whole_seconds(extra));
  post(room::Class::kOrdered, to);
}

// The leader tells a newcomer what the other players asked for earlier.
Lockstep::DropReason Lockstep::handle_stay(Index from, LittleReader reader) {
  const Index about = reader.u8();
  const Duration patience = std::chrono::seconds(reader.u16());
  const Duration extra = std::chrono::seconds(reader.u16());
  if (!reader.ok() || reader.remaining() > 0 || patience < kMinPatience ||
      std::max(patience, extra) > kMaxStay)
    return Drop::kMalformed;
  if (about != from) {
    if (log_.leader() == nullptr || log_.leader()->index != from) return Drop::kOutOfRole;
    if (about == index_ || log_.find_open(about) == nullptr || peers_[about].patience) return {};
  }
  Peer& peer = peers_[about];
  if (sender_.now() < peer.stay_until) peer.stay_replaced = clock_.elapsed();
  peer.patience = patience;
  peer.stay_until = sender_.now() + extra;
  return {};
}

Duration Lockstep::patience_of(const Peer& peer) const { return peer.patience.value_or(options_.patience); }

bool Lockstep::has_stopped(const Peer& peer) const {
  return peer.dropped ||
         (clock_.elapsed() >= peer.heard + patience_of(peer) && sender_.now() >= peer.stay_until);
}

bool Lockstep::is_silent(const Peer& peer) const {
  return clock_.elapsed() > peer.heard + kPingInterval + kPingInterval / 2;
}

bool Lockstep::is_slowest(const PlayerSpan& span) const {
  bool any_ahead = false;
  for (const PlayerSpan& other : log_.spans) {
    if (other.open && other.end < span.end) return false;
    any_ahead = any_ahead || (other.open && other.end > span.end);
  }
  return any_ahead;
}

bool Lockstep::is_warned() const {
  return std::ranges::any_of(
      peers_, [](const auto& item) { return item.second.warned_us_rightly && !item.second.dropped; });
}

// Whether the player owes a verdict that the queue is waiting for.
bool Lockstep::holds_ops(Index index) const {
  return std::ranges::any_of(warnings_,
                             [&](const Warning& one) { return one.by == index && has_held_ops(one.ticket); });
}

bool Lockstep::has_held_ops(uint32_t ticket) const {
  return std::ranges::any_of(queue_, [&](const QueuedOp& op) { return op.held_for == ticket; });
}

// Whether we need something from the player: an input, a verdict, or the leader's answer to a newcomer.
bool Lockstep::is_awaited(const PlayerSpan& span, const Peer& peer) const {
  if (peer.warned_us_rightly || holds_ops(span.index)) return true;
  // While the others hold back our own inputs, they cannot keep up with us.
  if (is_slowest(span)) return !is_warned();
  const bool has_newcomer = sender_.now() < last_hello_ + kGrace || !candidates_.empty();
  return &span == log_.leader() && has_newcomer && is_silent(peer);
}

std::optional<Duration> Lockstep::time_left(Index index) const {
  const auto found = peers_.find(index);
  if (found == peers_.end() || !found->second.awaited_since) return std::nullopt;
  const Peer& peer = found->second;
  // Silence during the stall counts too, so that players who stopped together are not waited for in turn.
  const Duration since = std::min(*peer.awaited_since, std::max(peer.heard, stall_began_));
  const Duration waited = clock_.elapsed() - std::max(since, peer.stay_replaced);
  return std::max({patience_of(peer) - waited, peer.stay_until - sender_.now(), Duration()});
}

void Lockstep::watch_players() {
  bool all_stopped = log_.leader() != nullptr;
  std::vector<PlayerSpan*> overdue;
  for (PlayerSpan& span : log_.spans) {
    const auto found = span.open ? peers_.find(span.index) : peers_.end();
    if (found == peers_.end()) continue;
    Peer& peer = found->second;
    all_stopped = all_stopped && has_stopped(peer);
    if (peer.dropped || !is_awaited(span, peer)) {
      peer.awaited_since.reset();
      continue;
    }
    if (!peer.awaited_since) peer.awaited_since = clock_.elapsed();
    // A stall outlasts the few frames that run between one player's drop and the wait for the next.
    if (clock_.elapsed() >= stall_over_) stall_began_ = clock_.elapsed();
    stall_over_ = clock_.elapsed() + kGrace;
    if (time_left(span.index) <= kGrace) overdue.push_back(&span);
  }
  const PlayerSpan* own = log_.find_open(index_);
  if (own == nullptr) {
    if (all_stopped && clock_.unbroken() >= kGrace)
      fail(Failure::kLost, "the games of all players have stopped running. Join again for a new match.");
    return;
  }
  if (!is_slowest(*own)) last_kept_up_ = sender_.now();
  if (sender_.now() >= last_kept_up_ + kNoticeable) last_late_ = sender_.now();
  for (const PlayerSpan* span : overdue) {
    if (own->end != span->end || is_silent(peers_[span->index]))
      warn_about(*span);  // unless we are just as late
  }
  give_verdicts();
}

void Lockstep::warn_about(const PlayerSpan& span) {
  const auto is_ours = [&](const Warning& one) { return one.by == index_ && one.ticket == span.ticket; };
  if (std::ranges::any_of(warnings_, is_ours) || has_held_ops(span.ticket) || has_left(span.index)) return;
  const Stall stall{Verdict::kWarn, span.index, span.ticket, received_end(span)};
  if (stall.end != span.end && !holds_ops(span.index)) return;  // its input is in the queue
  send_stall(stall);
  warnings_.push_back({index_, stall.index, stall.ticket, stall.end, sender_.now()});
}

void Lockstep::give_verdicts() {
  // A verdict changes warnings_, so each round gives one.
  while (failure().empty()) {
    const auto is_cleared = [&](const Warning& one) {
      return has_held_ops(one.ticket) || time_left(one.index).value_or(Duration::max()) > kGrace;
    };
    const auto due = std::ranges::find_if(warnings_, [&](const Warning& one) {
      return one.by == index_ &&
             (is_cleared(one) || (sender_.now() >= one.since + kGrace && clock_.unbroken() >= kGrace));
    });
    if (due == warnings_.end()) return;
    if (is_cleared(*due)) {
      send_stall({Verdict::kKeep, due->index, due->ticket, due->end});
      warnings_.erase(due);
    } else {
      drop_player({Verdict::kDrop, due->index, due->ticket, due->end});
    }
    release_ops();
  }
}

void Lockstep::send_stall(const Stall& stall) {
  begin(Op::kStall).u8(static_cast<uint8_t>(stall.verdict)).u8(stall.index).u32(stall.ticket).u32(stall.end);
  post();
}

Lockstep::DropReason Lockstep::handle_stall(Index from, ByteView payload) {
  LittleReader reader(payload.subspan(1));
  const Stall stall{static_cast<Verdict>(reader.u8()), reader.u8(), reader.u32(), reader.u32()};
  if (!reader.ok() || reader.remaining() > 0 || stall.verdict > Verdict::kDrop || stall.index == from)
    return Drop::kMalformed;
  const PlayerSpan* sender = has_left(from) ? nullptr : log_.find_open(from);
  if (stall.index == index_) {
    if (stall.ticket == ticket_) handle_own_stall(from, stall.verdict);
    return {};
  }
  if (sender == nullptr) return Drop::kOutOfRole;
  // A stalled player's own DROP is held back like its other ops.
  if (stall.verdict == Verdict::kDrop && std::ranges::count(warnings_, from, &Warning::index) > 0)
    return receive_in_order(from, payload);
  const auto same = [&](const Warning& one) { return one.by == from && one.ticket == stall.ticket; };
  const PlayerSpan* span = log_.find_open(stall.index);
  if (span != nullptr && span->ticket != stall.ticket) span = nullptr;

  if (stall.verdict == Verdict::kKeep) {
    std::erase_if(warnings_, same);
  } else if (stall.verdict == Verdict::kWarn) {
    if (span != nullptr && is_credible(stall, *span) && std::ranges::none_of(warnings_, same))
      warnings_.push_back({from, stall.index, stall.ticket, stall.end, sender_.now()});
  } else if (span == nullptr) {
    std::erase_if(candidates_, [&](const Candidate& one) { return one.ticket == stall.ticket; });
  } else if (std::ranges::count(warnings_, stall.ticket, &Warning::ticket) > 0 || is_credible(stall, *span)) {
    drop_player(stall);
  } else if (!has_left(stall.index)) {
    drop_player({Verdict::kDrop, from, sender->ticket, received_end(*sender)});
  }
  return {};
}

// Whether we have followed the match without a break for long enough to judge a WARN.
bool Lockstep::can_judge() const {
  return clock_.unbroken() >= kGrace && sender_.now() >= adopted_at_ + kGrace;
}

bool Lockstep::is_credible(const Stall& stall, const PlayerSpan& span) {
  if (has_left(stall.index) || received_end(span) != stall.end) return false;
  const Peer& peer = peers_[stall.index];
  return !can_judge() || is_silent(peer) ||
         (peer.awaited_since && clock_.elapsed() >= *peer.awaited_since + kNoticeable);
}

void Lockstep::handle_own_stall(Index from, Verdict verdict) {
  Peer& peer = peers_[from];
  const PlayerSpan* sender = has_left(from) ? nullptr : log_.find_open(from);
  const bool kept_up =
      own_slot_ && can_judge() && sender_.now() >= last_late_ + kGrace / 2 && sender_.backlog() == 0;
  if (verdict != Verdict::kDrop) {
    peer.warned_us_rightly = verdict == Verdict::kWarn && !kept_up;
    return;
  }
  if (sender == nullptr) {
    // We have dropped the sender, who has dropped us. The one whose link had stalled gives way. A stock relay
    // does not show which that is, but a player who hears nobody ends up alone.
    const bool alone = std::ranges::count(log_.spans, true, &PlayerSpan::open) == 1;
    // If the two DROPs crossed, the others may have followed either, so both of us give way.
    const bool crossed = peer.warned_us_rightly && sender_.now() < peer.dropped_at + kGrace;
    if (peer.dropped && (crossed || !can_judge() || (alone && !peer.is_to_blame))) fail_as_dropped();
    return;
  }
  // We contradict one player, but not two.
  if (is_warned() || !kept_up || sender_.now() < last_contradicted_ + kGrace) return fail_as_dropped();
  last_contradicted_ = sender_.now();
  peer.is_to_blame = true;
  drop_player({Verdict::kDrop, from, sender->ticket, received_end(*sender)});
}

void Lockstep::fail_as_dropped() {
  fail(Failure::kDropped,
       "the other players have gone on without us, because this game or its link stopped for too long. Join "
       "again to play on.");
}

// Every player repeats the DROP, in case another has already stopped listening to the first sender.
void Lockstep::drop_player(const Stall& stall) {
  const bool left = has_left(stall.index);
  const auto is_about = [&](const Warning& one) { return one.ticket == stall.ticket; };
  if (left && std::ranges::none_of(warnings_, is_about)) return;
  if (own_slot_) send_stall(stall);
  for (QueuedOp& op : queue_) {
    if (op.held_for != stall.ticket) continue;
    op.held_for.reset();
    op.discarded = !op.payload.empty();
  }
  std::erase_if(warnings_, [&](const Warning& one) { return is_about(one) || one.by == stall.index; });
  if (left) return;
  Peer& peer = peers_[stall.index];
  peer.dropped = true;
  peer.dropped_at = sender_.now();
  peer.is_to_blame = peer.is_to_blame || is_away(stall.index);
  queue_.push_back({stall.index});
}

// Whether the departure of this index's player is in the queue.
bool Lockstep::has_left(Index index) const {
  return std::ranges::any_of(queue_,
                             [&](const QueuedOp& op) { return op.from == index && op.payload.empty(); });
}

// The end that the span has once the queue is through, not counting inputs that came after a WARN.
uint32_t Lockstep::received_end(const PlayerSpan& span) const {
  uint32_t end = span.end;
  for (const QueuedOp& op : queue_) {
    if (op.from != span.index || op.discarded) continue;
    if (op.payload.empty() || op.held_for) break;
    if (static_cast<Op>(op.payload.front()) == Op::kInput) ++end;
  }
  return end;
}

// Later ops from everyone queue behind a held op, so that the relay's order is kept.
Lockstep::DropReason Lockstep::receive_in_order(Index from, ByteView payload) {
  if (warnings_.empty() && queue_.empty()) return apply(from, payload);
  if (payload.size() > kMaxOp) return Drop::kMalformed;
  QueuedOp op{from, Bytes(payload.begin(), payload.end())};
  const auto warning = std::ranges::find(warnings_, from, &Warning::index);
  if (warning != warnings_.end() && !has_left(from)) op.held_for = warning->ticket;
  if (payload.empty()) {
    std::erase_if(warnings_, [&](const Warning& one) { return one.by == from; });
  } else if (std::ranges::count(queue_, from, &QueuedOp::from) >= kMaxQueuedOps) {
    return Drop::kTableFull;
  }
  queue_.push_back(std::move(op));
  return {};
}

// Call this after each op, departure or verdict.
void Lockstep::release_ops() {
  while (!queue_.empty()) {
    for (QueuedOp& op : queue_) {
      if (op.held_for && std::ranges::count(warnings_, *op.held_for, &Warning::ticket) == 0)
        op.held_for.reset();
    }
    // A released DROP does not wait for its turn, because the ops before it may be waiting for this verdict.
    const auto verdict = std::ranges::find_if(queue_, [](const QueuedOp& op) {
      return !op.held_for && !op.discarded && static_cast<Op>(LittleReader(op.payload).u8()) == Op::kStall;
    });
    if (verdict == queue_.end()) break;
    const QueuedOp op = std::move(*verdict);
    const auto place = verdict - queue_.begin();
    queue_.erase(verdict);
    if (const DropReason drop = handle_stall(op.from, op.payload)) drops_.add(*drop);
    // The dropped player's departure takes the DROP's place, because a later ADMIT may reuse the slot.
    const auto next = std::find_if(queue_.begin() + place, queue_.end(), [&](const QueuedOp& one) {
      return one.from == op.payload.at(kStallIndexOffset) && !one.discarded;
    });
    if (next != queue_.end() && next->payload.empty()) std::rotate(queue_.begin() + place, next, next + 1);
  }
  for (; !queue_.empty() && !queue_.front().held_for; queue_.pop_front()) {
    const QueuedOp& op = queue_.front();
    if (const DropReason drop = op.discarded ? Drop::kOutOfRole : apply(op.from, op.payload))
      drops_.add(*drop);
  }
}

}  // namespace relan::netcode
