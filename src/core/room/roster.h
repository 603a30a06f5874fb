#pragma once

#include <array>

#include "core/room/protocol.h"

namespace relan::room {

// Tracks the other members of the room. A relan relay lists them in WELCOME. A stock relay (one without
// relan's extensions) only counts them, so some members stay unidentified until they send a message or leave.
class Roster {
 public:
  Roster() = default;
  explicit Roster(const Welcome& welcome);

  // Each returns whether the roster changed.
  bool add(Member member);      // on JOIN
  bool identify(Index sender);  // on DATA
  bool remove(Index index);     // on LEAVE
  bool set_away(Index index, bool away);

  [[nodiscard]] bool contains(Index index) const { return slots_[index] == Slot::kTaken; }
  [[nodiscard]] bool may_contain(Index index) const {
    return contains(index) || (slots_[index] == Slot::kUnknown && unidentified_ > 0);
  }
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  [[nodiscard]] size_t unidentified() const { return unidentified_; }

 private:
  enum class Slot : uint8_t { kEmpty, kTaken, kUnknown, kSelf };  // kUnknown: may be unidentified

  std::array<Slot, 256> slots_{};
  std::vector<Member> members_;
  size_t unidentified_ = 0;
};

}  // namespace relan::room
