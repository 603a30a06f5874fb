#include "core/sessions/directory.h"

#include <algorithm>

namespace relan::sessions {
namespace {

// The last four bytes of a bound GUID or of an alias are a mark and an index.
Guid with_ending(Guid guid, uint8_t mark, Index index) {
  std::ranges::copy(std::array<uint8_t, 4>{'r', 'l', mark, index}, guid.end() - 4);
  return guid;
}

Guid alias_of(const Guid& instance, Index host) { return with_ending(instance, 'a', host); }

bool is_bound_to(const Guid& instance, Index creator) {
  return Directory::bind(instance, creator) == instance;
}

bool is_bound_or_alias(const Guid& guid) {
  return is_bound_to(guid, guid.back()) || guid == alias_of(guid, guid.back());
}

// Whether a game knows the session by this GUID.
bool is_known_as(const Directory::Listing& listing, const Guid& guid) {
  return (listing.is_rightful && listing.description.instance == guid) ||
         (guid != Guid() && listing.description.lobby_instance == guid);
}

}  // namespace

Index lowest(const Members& members) {
  Index index = 0;
  while (index != room::kEveryone && !members[index]) ++index;
  return index;
}

Bytes to_indexes(const Members& members) {
  Bytes indexes;
  for (Index index = 0; index != room::kEveryone; ++index) {
    if (members[index]) indexes.push_back(index);
  }
  return indexes;
}

Members to_members(ByteView indexes) {
  Members members;
  for (const Index index : indexes) members[index] = index != room::kEveryone;
  return members;
}

Guid Directory::bind(Guid random, Index creator) { return with_ending(random, 'n', creator); }

bool Directory::names_creator(Index index) const {
  const auto is_listed = [&](const Listing& one) { return is_bound_to(one.description.instance, index); };
  const auto is_vacant = [&](const auto& one) { return is_bound_to(one.second.instance, index); };
  return std::ranges::any_of(listings_, is_listed) || std::ranges::any_of(vacancies_, is_vacant);
}

const Directory::Listing& Directory::announce(Listing listing) {
  const Guid instance = listing.description.instance;
  if (!may_use_lobby_instance(listing)) listing.description.lobby_instance = {};
  const auto place = std::ranges::find(listings_, listing.host, &Listing::host);
  const bool inherits =
      std::erase_if(vacancies_, [&](const auto& vacancy) {
        return vacancy.second.instance == instance && lowest(vacancy.second.members) == listing.host;
      }) > 0;
  const bool keeps =
      place != listings_.end() && place->description.instance == instance && place->is_rightful;
  listing.is_rightful = inherits || keeps || (is_bound_to(instance, listing.host) && !is_taken(instance));
  for (const auto& [member, session] : whereabouts_) {
    if (session != instance) listing.members[member] = false;
  }
  unanswered_[listing.host] = false;
  const Listing& stored = (place == listings_.end() ? listings_.emplace_back() : *place) = std::move(listing);
  assign_rights();
  return stored;
}

void Directory::handle_admitted(Index host, Index joiner, const Guid& instance) {
  whereabouts_[joiner] = instance;
  const auto listing = std::ranges::find(listings_, host, &Listing::host);
  if (listing != listings_.end() && listing->protocol == Protocol::kCurrent) listing->members[joiner] = true;
}

void Directory::handle_idle(Index index) {
  unanswered_[index] = false;
  assign_rights();
}

void Directory::handle_left(Index index) {
  if (const Listing* own = hosted_by(index); own != nullptr && own->is_rightful)
    vacancies_[index] = {own->description.instance, own->members};
  std::erase_if(listings_, [&](const Listing& listing) { return listing.host == index; });
  for (Listing& listing : listings_) listing.members[index] = false;
  for (auto& [host, vacancy] : vacancies_) vacancy.members[index] = false;
  std::erase_if(vacancies_, [](const auto& vacancy) { return vacancy.second.members.none(); });
  whereabouts_[index] = std::nullopt;
  handle_idle(index);
}

// Gives each free GUID to the first member that announced it, unless its creator has yet to answer.
void Directory::assign_rights() {
  for (Listing& listing : listings_) {
    const Guid& instance = listing.description.instance;
    const Index named = instance.back();
    if (listing.is_rightful || instance == alias_of(instance, named)) continue;
    listing.is_rightful = !(is_bound_to(instance, named) && unanswered_[named]) && !is_taken(instance);
  }
}

// A game joins by the lobby's GUID, so that GUID must not name another member's session.
bool Directory::may_use_lobby_instance(const Listing& listing) const {
  const Guid& wanted = listing.description.lobby_instance;
  const auto holds = [&](const Listing& one) { return one.host != listing.host && is_known_as(one, wanted); };
  return listing.protocol == Protocol::kCurrent && !is_bound_or_alias(wanted) &&
         std::ranges::none_of(listings_, holds);
}

bool Directory::is_taken(const Guid& instance) const {
  const auto holds = [&](const Listing& one) { return is_known_as(one, instance); };
  return std::ranges::any_of(listings_, holds) ||
         std::ranges::any_of(vacancies_, [&](const auto& one) { return one.second.instance == instance; });
}

std::vector<Directory::Listing> Directory::shown() const {
  // Many games join the first session that they find, so the rightful ones come first.
  std::vector<Listing> shown;
  std::ranges::copy_if(listings_, std::back_inserter(shown), &Listing::is_rightful);
  for (const Listing& listing : listings_) {
    if (listing.is_rightful) continue;
    shown.emplace_back(listing).description.instance = alias_of(listing.description.instance, listing.host);
  }
  return shown;
}

// An alias keeps working after its listing has gained the right to the GUID.
const Directory::Listing* Directory::find(const Guid& id) const {
  const auto found = std::ranges::find_if(listings_, [&](const Listing& one) {
    return (one.is_rightful && one.description.instance == id) ||
           alias_of(one.description.instance, one.host) == id;
  });
  return found == listings_.end() ? nullptr : &*found;
}

const Directory::Listing* Directory::hosted_by(Index host) const {
  const auto found = std::ranges::find(listings_, host, &Listing::host);
  return found == listings_.end() ? nullptr : &*found;
}

}  // namespace relan::sessions
