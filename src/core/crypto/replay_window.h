#pragma once

#include <bitset>
#include <cstdint>

namespace relan::crypto {

// Records which counters have been received, so that each is accepted once, in any order within the window.
class ReplayWindow {
 public:
  static constexpr uint64_t kSize = 2048;

  // Returns false for a counter that was accepted before, or is too old. Authenticate the counter first.
  bool accept(uint64_t counter) {
    if (is_too_old(counter) || contains(counter)) return false;
    if (counter >= end_ + kSize) {
      seen_.reset();
      end_ = counter;
    }
    for (; end_ <= counter; ++end_) seen_[slot(end_)] = false;
    seen_[slot(counter)] = true;
    return true;
  }

  [[nodiscard]] bool is_too_old(uint64_t counter) const { return counter + kSize < end_; }
  [[nodiscard]] bool contains(uint64_t counter) const {
    return counter < end_ && !is_too_old(counter) && seen_[slot(counter)];
  }
  // One more than the highest counter accepted.
  [[nodiscard]] uint64_t end() const { return end_; }

 private:
  static size_t slot(uint64_t counter) { return static_cast<size_t>(counter % kSize); }

  std::bitset<kSize> seen_;
  uint64_t end_ = 0;
};

}  // namespace relan::crypto
