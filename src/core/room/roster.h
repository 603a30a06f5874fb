#pragma once

#include <array>

#include "core/room/protocol.h"

namespace relan::room {

// Who else is in the room. Our relay lists them. A stock relay only counts them, so some members stay
// unidentified until they speak or leave.
class Roster {
 public:
  Roster() = default;
  explicit Roster(const Welcome& welcome);

  // Each returns whether this was news.
  bool add(Member member);      // on JOIN
  bool identify(Index sender);  // on DATA
  bool remove(Index index);     // on LEAVE
  bool set_away(Index index, bool away);

  [[nodiscard]] bool contains(Index index) const { return places_[index] == Place::kTaken; }
  [[nodiscard]] bool may_contain(Index index) const {
    return contains(index) || (places_[index] == Place::kUnknown && unidentified_ > 0);
  }
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  [[nodiscard]] size_t unidentified() const { return unidentified_; }

 private:
  enum class Place : uint8_t { kEmpty, kTaken, kUnknown, kOurs };

  std::array<Place, 256> places_{};
  std::vector<Member> members_;
  size_t unidentified_ = 0;
};

}  // namespace relan::room
