#pragma once

#include <bitset>
#include <map>

#include "core/sessions/ops.h"

namespace relan::sessions {

using Members = std::bitset<256>;  // by index

// The sessions that the other members of the room announce, and who has the right to each instance GUID.
//
// The room authenticates a sender's index, so a GUID is bound to its creator by ending in the creator's
// index. When a host leaves, the right passes to the successor among the members that the host had listed.
// An announcement without the right displaces nothing. It is listed under an alias, which ends in its
// sender's index, because a member that has just entered the room cannot tell a successor from an impostor.
class Directory {
 public:
  // A stock host has none of relan's extensions. An older relan cannot prove a password.
  enum class Protocol : uint8_t { kStock, kOlder, kCurrent };

  struct Listing {
    Index host = 0;
    Description description;
    Protocol protocol = Protocol::kStock;
    Members members;           // known only for kCurrent
    bool is_rightful = false;  // the host has the right to the GUID
  };

  Directory() = default;
  // `earlier` has the members that may have been hosting a session when we entered the room.
  explicit Directory(const Members& earlier) : unanswered_(earlier) {}

  // Turns random bytes into the GUID of a new session.
  static Guid bind(Guid random, Index creator);
  // Whether the GUID of a known session names this index as its creator's.
  [[nodiscard]] bool names_creator(Index index) const;

  // Replaces the host's listing. The result is valid until the next change.
  const Listing& announce(Listing listing);
  void handle_admitted(Index host, Index joiner, const Guid& instance);
  void handle_idle(Index index);  // the member says that it hosts no session
  void handle_left(Index index);  // the member has left its session, or the room

  // The listings as announced, and as the game sees them, with aliases.
  [[nodiscard]] const std::vector<Listing>& listings() const { return listings_; }
  [[nodiscard]] std::vector<Listing> shown() const;
  // Both return null if there is no such listing. `id` is a GUID or an alias.
  [[nodiscard]] const Listing* find(const Guid& id) const;
  [[nodiscard]] const Listing* hosted_by(Index host) const;

 private:
  // A session whose host has left, and whose successor has not yet announced it.
  struct Vacancy {
    Guid instance{};
    Members members;
  };

  void assign_rights();
  [[nodiscard]] bool may_use_lobby_instance(const Listing& listing) const;
  [[nodiscard]] bool is_taken(const Guid& instance) const;

  std::vector<Listing> listings_;       // one for each host
  std::map<Index, Vacancy> vacancies_;  // by the host that left
  Members unanswered_;                  // earlier members that have not said what they host
  // The session of each member that we have seen leave or join. This overrules a host's list, which may be
  // older.
  std::map<Index, std::optional<Guid>> whereabouts_;
};

// Returns room::kEveryone if there are no members.
Index lowest(const Members& members);
// Convert to and from the lists of indexes in ops.
Bytes to_indexes(const Members& members);
Members to_members(ByteView indexes);

}  // namespace relan::sessions
