#include "core/link/reconnector.h"

#include <algorithm>
#include <utility>

namespace relan::link {

Reconnector::Outcome Reconnector::poll(const Url& url, Policy policy, Time now) {
  if (!std::exchange(active_, true) || policy.urgent) last_urgent_ = now;
  parallel_ = policy.parallel;
  for (Attempt& attempt : attempts_) {
    attempt.link->handle_timeout(now);
    const auto message = attempt.link->receive();
    if (message || attempt.link->state() == Link::State::kOpen) {
      Opened opened{std::move(attempt.link), message, now - attempt.started};
      stop();
      return opened;
    }
    const auto& failure = attempt.link->failure();
    if (failure && failure->kind == Failure::Kind::kRefused) return *failure;
    if (failure && failure->kind == Failure::Kind::kBusy) next_attempt_ = now + kSlowInterval;
  }
  std::erase_if(attempts_,
                [](const Attempt& attempt) { return attempt.link->state() == Link::State::kClosed; });

  if (now >= next_attempt_ && (parallel_ || attempts_.empty())) {
    if (attempts_.size() == kMaxAttempts) attempts_.erase(attempts_.begin() + 1);
    attempts_.push_back({dialer_(url), now});
    next_attempt_ = now + (now - last_urgent_ < kSlowAfter ? kInterval : kSlowInterval);
  }
  return {};
}

void Reconnector::flush() {
  for (const Attempt& attempt : attempts_) attempt.link->flush();
}

void Reconnector::stop() {
  active_ = false;
  attempts_.clear();
}

Time Reconnector::next_deadline() const {
  Time next = active_ && (parallel_ || attempts_.empty()) ? next_attempt_ : kNever;
  for (const auto& [link, started] : attempts_)
    next = std::min(next, link->state() == Link::State::kClosed ? Time() : link->next_deadline());
  return next;
}

}  // namespace relan::link
