#pragma once

#include <algorithm>
#include <map>

#include "core/sessions/ops.h"

namespace relan::sessions {

// A player or a group.
struct Entry {
  Id id = 0;  // zero in a free slot
  Index owner = 0;
  std::string name;
  std::string long_name;
  std::map<uint16_t, Bytes> data;  // DirectPlay has only key 0
  std::vector<Id> players;         // a group's players, in the order of linking
  uint32_t flags = 0;              // defined by the API
  uint32_t address = 0;            // a player's IPv4 address on the room's LAN, or zero
  Id parent = 0;                   // the group in which a group was created
  std::vector<Id> shortcuts;       // the other groups that were added to a group

  friend bool operator==(const Entry&, const Entry&) = default;
};

// The players or the groups of a session. A new entry takes the lowest free slot; games see that order.
class Table {
 public:
  // Members can create entries concurrently, so a table may hold more than the session's own limit.
  static constexpr size_t kMaxPerOwner = 64;

  [[nodiscard]] Entry* find(Id id) {
    const auto found = std::ranges::find(slots_, id, &Entry::id);
    return id == 0 || found == slots_.end() ? nullptr : &*found;
  }
  // NOLINTNEXTLINE(*-const-cast)
  [[nodiscard]] const Entry* find(Id id) const { return const_cast<Table*>(this)->find(id); }

  // Returns null if the owner has too many entries. Invalidates pointers to other entries.
  Entry* add(Id id, Index owner) {
    if (ids(owner).size() >= kMaxPerOwner) return nullptr;
    const auto free = std::ranges::find(slots_, Id{0}, &Entry::id);
    return &((free == slots_.end() ? slots_.emplace_back() : *free) = {id, owner});
  }

  void remove(Id id) {
    if (Entry* entry = find(id)) *entry = {};
  }

  [[nodiscard]] std::vector<Id> ids(Index owner = room::kEveryone) const {
    std::vector<Id> found;
    for (const Entry& entry : slots_) {
      if (entry.id != 0 && (owner == room::kEveryone || entry.owner == owner)) found.push_back(entry.id);
    }
    return found;
  }

  // Returns the groups within `ancestor`, or all groups for zero. Each comes after its parent.
  [[nodiscard]] std::vector<Id> descendants(Id ancestor) const {
    std::vector<Id> found;
    for (size_t next = 0;; ancestor = found[next++]) {
      for (const Entry& entry : slots_) {
        if (entry.id != 0 && entry.parent == ancestor) found.push_back(entry.id);
      }
      if (next == found.size()) return found;
    }
  }

  [[nodiscard]] uint32_t count() const {
    return static_cast<uint32_t>(std::ssize(slots_) - std::ranges::count(slots_, Id{0}, &Entry::id));
  }

 private:
  std::vector<Entry> slots_;
};

}  // namespace relan::sessions
