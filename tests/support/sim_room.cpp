#include "support/sim_room.h"

#include <stdexcept>

namespace relan::test {

link::Dialer SimRoom::dialer(Path& path) {
  return [this, &path](const link::Url& url) { return network_.dial(path, url); };
}

bool SimRoom::run_until(const std::function<bool()>& condition, Duration limit) {
  constexpr size_t kMaxStepsAtOnce = 10000;
  const Time end = now_ + limit;
  for (size_t steps_at_once = 0; steps_at_once < kMaxStepsAtOnce; ++steps_at_once) {
    network_.run();
    for (const auto& node : nodes_) node->run(now_);
    if (condition()) return true;
    const Time next = next_deadline();
    if (next > end) {
      now_ = end;
      return false;
    }
    if (next > now_) steps_at_once = 0;
    now_ = std::max(now_, next);
  }
  throw std::logic_error("a deadline stays in the past, so a real loop would spin");
}

void SimRoom::run_for(Duration duration) {
  require(!run_until([] { return false; }, duration));
}

Time SimRoom::next_deadline() const {
  Time next = network_.next_deadline();
  for (const auto& node : nodes_) next = std::min(next, node->next_deadline());
  return next;
}

}  // namespace relan::test
