#include "core/netcode/desync_detector.h"

#include <algorithm>

namespace relan::netcode {

void DesyncDetector::add_own(uint32_t hash) {
  own_.push_back(hash);
  for (Reporter& reporter : reporters_) compare(reporter);
}

bool DesyncDetector::add(uint8_t slot, uint32_t frame, uint32_t hash) {
  Reporter& reporter = reporters_[slot];
  if (frame < reporter.reported) return false;
  reporter.reported = frame + 1;
  reporter.early.push_back({frame, hash});
  compare(reporter);
  return true;
}

void DesyncDetector::compare(Reporter& reporter) {
  for (; !reporter.early.empty() && reporter.early.front().frame < own_.size(); reporter.early.pop_front()) {
    const Report report = reporter.early.front();
    reporter.compared = report.frame + 1;
    if (reporter.mismatch || report.hash == own_[report.frame]) continue;
    reporter.mismatch = report;
    first_bad_ = std::min(first_bad_.value_or(UINT32_MAX), report.frame);
  }
}

void DesyncDetector::evaluate(const InputHistory& log, std::optional<uint8_t> own_slot) {
  if (!first_bad_ || desync_) return;
  const uint32_t frame = *first_bad_;
  for (const PlayerSpan& span : log.spans) {
    if (span.open && span.slot != own_slot && span.start <= frame && reporters_[span.slot].compared <= frame)
      return;
  }
  // Each slot's hash for that frame. Our own hash comes last.
  std::vector<std::pair<uint8_t, uint32_t>> votes;
  for (uint8_t slot = 0; slot <= kRecording; ++slot) {
    const Reporter& reporter = reporters_[slot];
    const PlayerSpan* span = log.find_slot(slot, frame);
    if (reporter.compared <= frame || (slot != kRecording && (span == nullptr || span->start > frame)))
      continue;
    votes.emplace_back(
        slot, reporter.mismatch && reporter.mismatch->frame == frame ? reporter.mismatch->hash : own_[frame]);
  }
  votes.emplace_back(kRecording, own_[frame]);

  const auto support = [&](const auto& vote) {
    return std::ranges::count(votes, vote.second, &std::pair<uint8_t, uint32_t>::second);
  };
  const auto best = *std::ranges::max_element(votes, {}, support);
  const bool certain = std::ranges::none_of(
      votes, [&](const auto& vote) { return vote.second != best.second && support(vote) == support(best); });
  const uint32_t right = certain ? best.second : own_[frame];
  desync_ = {.frame = frame, .we_diverged = right != own_[frame], .certain = certain};
  for (const auto& [slot, hash] : votes) {
    if (hash != right && slot != kRecording) desync_->odd |= Slots{1} << slot;
  }
}

}  // namespace relan::netcode
