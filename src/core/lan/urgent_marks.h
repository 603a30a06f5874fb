#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

namespace relan::lan {

// The positions of TCP's urgent bytes in a queue of stream bytes.
class UrgentMarks {
 public:
  static constexpr size_t kMaxMarks = 256;

  [[nodiscard]] bool is_full() const { return positions_.size() >= kMaxMarks; }
  [[nodiscard]] std::optional<size_t> first() const {
    return positions_.empty() ? std::nullopt : std::optional(positions_.front());
  }

  // Positions must not decrease. Returns false, and leaves the byte unmarked, if there are too many marks.
  bool add(size_t position) {
    if (is_full()) return false;
    if (positions_.empty() || positions_.back() != position) positions_.push_back(position);
    return true;
  }

  // Call when `count` bytes leave the front of the queue.
  void consume(size_t count) {
    std::erase_if(positions_, [count](size_t position) { return position < count; });
    for (size_t& position : positions_) position -= count;
  }

 private:
  std::vector<size_t> positions_;
};

}  // namespace relan::lan
