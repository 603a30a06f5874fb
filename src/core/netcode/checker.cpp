#include "core/netcode/checker.h"

#include <algorithm>

namespace relan::netcode {

void Checker::add_own(uint32_t hash) {
  own_.push_back(hash);
  for (Witness& witness : witnesses_) compare(witness);
}

bool Checker::add(uint8_t slot, uint32_t frame, uint32_t hash) {
  Witness& witness = witnesses_[slot];
  if (frame < witness.reported) return false;
  witness.reported = frame + 1;
  witness.early.push_back({frame, hash});
  compare(witness);
  return true;
}

void Checker::compare(Witness& witness) {
  for (; !witness.early.empty() && witness.early.front().frame < own_.size(); witness.early.pop_front()) {
    const Report report = witness.early.front();
    witness.compared = report.frame + 1;
    if (witness.dissent || report.hash == own_[report.frame]) continue;
    witness.dissent = report;
    first_bad_ = std::min(first_bad_.value_or(UINT32_MAX), report.frame);
  }
}

void Checker::judge(const InputHistory& log, std::optional<uint8_t> own_slot) {
  if (!first_bad_ || desync_) return;
  const uint32_t frame = *first_bad_;
  for (const Stint& stint : log.stints) {
    if (stint.open && stint.slot != own_slot && stint.start <= frame &&
        witnesses_[stint.slot].compared <= frame)
      return;
  }
  // What each said of that frame. Ours is last.
  std::vector<std::pair<uint8_t, uint32_t>> votes;
  for (uint8_t slot = 0; slot <= kRecording; ++slot) {
    const Witness& witness = witnesses_[slot];
    const Stint* stint = log.find_slot(slot, frame);
    if (witness.compared <= frame || (slot != kRecording && (stint == nullptr || stint->start > frame)))
      continue;
    votes.emplace_back(
        slot, witness.dissent && witness.dissent->frame == frame ? witness.dissent->hash : own_[frame]);
  }
  votes.emplace_back(kRecording, own_[frame]);

  const auto support = [&](const auto& vote) {
    return std::ranges::count(votes, vote.second, &std::pair<uint8_t, uint32_t>::second);
  };
  const auto best = *std::ranges::max_element(votes, {}, support);
  const bool certain = std::ranges::none_of(
      votes, [&](const auto& vote) { return vote.second != best.second && support(vote) == support(best); });
  const uint32_t right = certain ? best.second : own_[frame];
  desync_ = {.frame = frame, .we_are_odd = right != own_[frame], .certain = certain};
  for (const auto& [slot, hash] : votes) {
    if (hash != right && slot != kRecording) desync_->odd |= Slots{1} << slot;
  }
}

}  // namespace relan::netcode
