#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace relan {

// One counter per value of an enum. The enum must end in kCount and have a name() overload.
template <typename Reason>
class Counters {
 public:
  void add(Reason reason, uint64_t count = 1) { counts_[static_cast<size_t>(reason)] += count; }
  uint64_t operator[](Reason reason) const { return counts_[static_cast<size_t>(reason)]; }

  Counters& operator+=(const Counters& other) {
    for (size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
    return *this;
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (size_t i = 0; i < counts_.size(); ++i) visit(name(static_cast<Reason>(i)), counts_[i]);
  }

  // Returns " name=count" for each non-zero counter.
  [[nodiscard]] std::string summary() const {
    std::string text;
    for_each([&](std::string_view reason, uint64_t count) {
      if (count > 0) text.append(" ").append(reason).append("=").append(std::to_string(count));
    });
    return text;
  }

 private:
  std::array<uint64_t, static_cast<size_t>(Reason::kCount)> counts_{};
};

}  // namespace relan
