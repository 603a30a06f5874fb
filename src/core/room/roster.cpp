#include "core/room/roster.h"

#include <algorithm>
#include <utility>

namespace relan::room {

Roster::Roster(const Welcome& welcome) {
  slots_[welcome.index] = Slot::kSelf;
  if (welcome.extensions) {
    for (const Member& member : welcome.extensions->members) add(member);
    return;
  }
  // A stock relay assigns the lowest free index, so all indexes below our own are taken.
  const size_t others = welcome.count - size_t{1};
  for (Index index = 0; index < std::min<size_t>(welcome.index, others); ++index) add({.index = index});
  unidentified_ = others - members_.size();
  std::fill(slots_.begin() + welcome.index + 1, slots_.begin() + kMaxMembers, Slot::kUnknown);
}

bool Roster::add(Member member) {
  Slot& slot = slots_[member.index];
  if (slot == Slot::kTaken || slot == Slot::kSelf) return false;
  slot = Slot::kTaken;
  members_.push_back(member);
  return true;
}

bool Roster::identify(Index sender) {
  if (contains(sender) || !may_contain(sender)) return false;
  --unidentified_;
  return add({.index = sender});
}

bool Roster::remove(Index index) {
  identify(index);
  if (!contains(index)) return false;
  slots_[index] = Slot::kEmpty;
  std::erase_if(members_, [&](const Member& member) { return member.index == index; });
  return true;
}

bool Roster::set_away(Index index, bool away) {
  const auto member = std::ranges::find(members_, index, &Member::index);
  return member != members_.end() && std::exchange(member->away, away) != away;
}

}  // namespace relan::room
