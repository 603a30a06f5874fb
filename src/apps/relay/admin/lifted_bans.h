#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace relan::admin {

// Formats a ban's or a member's id as 16 hex digits.
std::string hex_id(uint64_t id);

// The ids of lifted bans. They are needed for good, because a node that was away for any length of time may
// still have such a ban. A process numbers its bans consecutively, so the ids merge into ranges: one range
// for each process that made bans, and one more for each ban that is still in force.
class LiftedBans {
 public:
  // `record` is an id, or a range "FIRST-LAST". Returns whether the record has any id that was not here.
  bool add(std::string_view record);
  [[nodiscard]] bool contains(std::string_view id) const;
  // Returns the fewest records that cover all the ids.
  [[nodiscard]] std::set<std::string> records() const;

 private:
  bool add_range(uint64_t first, uint64_t last);
  [[nodiscard]] bool covers(uint64_t first, uint64_t last) const;

  std::map<uint64_t, uint64_t> ranges_;        // last id by first id; no two ranges overlap or touch
  std::set<std::string, std::less<>> others_;  // imported ids that are not 16 hex digits
};

}  // namespace relan::admin
