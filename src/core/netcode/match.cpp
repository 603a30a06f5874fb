#include "core/netcode/match.h"

#include <algorithm>

namespace relan::netcode {

Match::State Match::state() const {
  if (!failure_.empty()) return State::kEnded;
  if (!has_log_) return State::kJoining;
  if ((log_.leader() == nullptr && ready() == 0) || next_frame_ == log_.max_frames()) return State::kEnded;
  return log_.has_started() ? State::kRunning : State::kLobby;
}

// The first input starts the match. A newcomer's first input is due at once, because the frames before its
// start may have no players.
std::optional<uint32_t> Match::wanted_input() {
  const PlayerSpan* own = own_slot_ && failure_.empty() ? log_.find_open(index_) : nullptr;
  if (own == nullptr || (own->end > own->start && own->end > next_frame_ + delay()) ||
      own->end == log_.max_frames())
    return std::nullopt;
  const bool enough = log_.settings.start_with != 0 && log_.spans.size() >= log_.settings.start_with;
  if (!starts_ && !enough && !log_.has_started()) return std::nullopt;
  return own->end;
}

void Match::give_input(std::span<const uint32_t> words) {
  PlayerSpan& own = *log_.find_open(index_);
  send_input(own.end, words.first(log_.settings.words));
  log_.append(own, words);
}

bool Match::accept_input(PlayerSpan& span, uint32_t frame, std::span<const uint32_t> words) {
  if (frame != span.end || frame >= log_.max_frames() ||
      frame > std::max(log_.complete(), span.start) + kMaxLead)
    return false;
  log_.append(span, words);
  return true;
}

void Match::give_hash(uint32_t hash) {
  detector_.add_own(hash);
  send_hashes();
  detector_.evaluate(log_, own_slot_);
}

Slots Match::waiting_for() const {
  Slots slots = 0;
  for (const PlayerSpan& span : log_.spans) {
    if (span.open && span.end <= next_frame_ && span.slot != own_slot_) slots |= Slots{1} << span.slot;
  }
  return state() == State::kRunning ? slots : 0;
}

void Match::fail(Failure kind, std::string failure) {
  if (!failure_.empty()) return;
  failure_kind_ = kind;
  failure_ = std::move(failure);
}

void Match::fail_as_overflowed() {
  fail(Failure::kOverflow, "the link has fallen too far behind. Check the network, and join again.");
}

}  // namespace relan::netcode
