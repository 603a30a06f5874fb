#include "core/netcode/match.h"

#include <algorithm>

namespace relan::netcode {

Match::State Match::state() const {
  if (!failure_.empty()) return State::kEnded;
  if (!has_log_) return State::kJoining;
  if ((log_.leader() == nullptr && ready() == 0) || next_frame_ == log_.max_frames()) return State::kEnded;
  return log_.has_started() ? State::kRunning : State::kLobby;
}

bool Match::start() { return starts_ = own_slot_.has_value(); }

// The first input is what starts a match. A newcomer's is due at once, since the frames before it may be
// nobody's.
std::optional<uint32_t> Match::wanted_input() {
  const Stint* own = own_slot_ && failure_.empty() ? log_.find_open(index_) : nullptr;
  if (own == nullptr || (own->end > own->start && own->end > next_frame_ + delay()) ||
      own->end == log_.max_frames())
    return std::nullopt;
  const bool enough = log_.settings.start_with != 0 && log_.stints.size() >= log_.settings.start_with;
  if (!starts_ && !enough && !log_.has_started()) return std::nullopt;
  return own->end;
}

void Match::give_input(std::span<const uint32_t> words) {
  Stint& own = *log_.find_open(index_);
  send_input(own.end, words.first(log_.settings.words));
  log_.append(own, words);
}

bool Match::accept_input(Stint& stint, uint32_t frame, std::span<const uint32_t> words) {
  if (frame != stint.end || frame >= log_.max_frames() ||
      frame > std::max(log_.complete(), stint.start) + kMaxLead)
    return false;
  log_.append(stint, words);
  return true;
}

uint32_t Match::ready() const { return failure_.empty() ? log_.complete() - next_frame_ : 0; }

void Match::take_frame(Frame& frame) { log_.fill(next_frame_++, frame); }

void Match::give_hash(uint32_t hash) {
  checker_.add_own(hash);
  send_hashes();
  checker_.judge(log_, own_slot_);
}

Slots Match::waiting_for() const {
  Slots slots = 0;
  for (const Stint& stint : log_.stints) {
    if (stint.open && stint.end <= next_frame_ && stint.slot != own_slot_) slots |= Slots{1} << stint.slot;
  }
  return state() == State::kRunning ? slots : 0;
}

void Match::fail(std::string failure) {
  if (failure_.empty()) failure_ = std::move(failure);
}

}  // namespace relan::netcode
