#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace relan {

// One counter for each value of an enum that ends in kCount and has a name() function beside it.
template <typename Reason>
class Counters {
 public:
  void add(Reason reason, uint64_t count = 1) { counts_[static_cast<size_t>(reason)] += count; }
  uint64_t operator[](Reason reason) const { return counts_[static_cast<size_t>(reason)]; }

  Counters& operator+=(const Counters& other) {
    for (size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
    return *this;
  }

  // " name=count" for each counter that is not zero.
  [[nodiscard]] std::string summary() const {
    std::string text;
    for (size_t i = 0; i < counts_.size(); ++i) {
      if (counts_[i] == 0) continue;
      text.append(" ").append(name(static_cast<Reason>(i))).append("=").append(std::to_string(counts_[i]));
    }
    return text;
  }

 private:
  std::array<uint64_t, static_cast<size_t>(Reason::kCount)> counts_{};
};

}  // namespace relan
