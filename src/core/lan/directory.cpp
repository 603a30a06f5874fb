#include "core/lan/directory.h"

#include <algorithm>

#include "core/bytes/text.h"
#include "core/lan/names.h"
#include "core/room/payloads.h"

namespace relan::lan {

void Directory::handle_room_entered(Time now) {
  for (const room::Member& member : context_.transport.roster().members()) add(member, true, now);
  say_hello(room::kEveryone, now);
}

void Directory::handle_room_exited() {
  entries_.clear();
  in_sessions_.reset();
  renames_ = 0;
  next_deadline_ = kNever;
}

void Directory::handle_joined(room::Member member, Time now) { add(member, false, now); }

void Directory::notice(room::Index index, Time now) {
  if (!entries_.contains(index)) add({.index = index}, true, now);
}

void Directory::handle_left(room::Index index) {
  const auto found = entries_.find(index);
  if (found == entries_.end()) return;
  if (!found->second.reported) report(index, found->second);
  context_.events.emplace_back(
      MemberChanged{MemberChanged::What::kLeft, address_of(index), found->second.name});
  entries_.erase(found);
  grant_claims();
}

void Directory::handle_presence(room::Index index, bool away) {
  using What = MemberChanged::What;
  const auto found = entries_.find(index);
  if (found == entries_.end()) return;
  found->second.away = away;
  if (!found->second.reported) return;
  context_.events.emplace_back(
      MemberChanged{away ? What::kAway : What::kBack, address_of(index), found->second.name});
}

void Directory::handle_hello(room::Index from, const Frame& frame, Time now) {
  const auto name = parse_hello(frame.data);
  const auto found = entries_.find(from);
  if (!name || found == entries_.end()) return context_.drops.add(Drop::kMalformedFrame);
  Entry& entry = found->second;
  if (entry.hellos == kMaxHellos) return context_.drops.add(Drop::kHelloFlood);
  const bool first = entry.hellos++ == 0;

  // A name belongs to whoever came first. The latecomer takes the name that the others have
  // meanwhile given it, and tells them so for the sake of those who come later still.
  if (entry.was_here && renames_ < kMaxRenames && equals_ignoring_case(*name, name_)) {
    name_ = free_name(wanted_name_, context_.transport.index());
    ++renames_;
    say_hello(room::kEveryone, now);
  } else if (first && frame.header.destination == kLimitedBroadcast) {
    say_hello(from, now);
  }
  entry.claimed = *name;
  if (first && is_taken(*name, from)) {
    entry.name = free_name(*name, from);
    report(from, entry);
  }
  grant_claims();
}

void Directory::handle_timeout(Time now) {
  if (now < next_deadline_) return;
  next_deadline_ = kNever;
  for (auto& [index, entry] : entries_) {
    if (entry.reported) continue;
    if (now >= entry.since + kHelloWait) {
      report(index, entry);
    } else {
      next_deadline_ = std::min(next_deadline_, entry.since + kHelloWait);
    }
  }
}

bool Directory::knows_our_kinds(room::Index index) const {
  const auto found = entries_.find(index);
  return found != entries_.end() && (found->second.hellos > 0 || found->second.says_hello);
}

bool Directory::all_said_hello() const {
  return context_.transport.roster().unidentified() == 0 &&
         std::ranges::all_of(entries_, [](const auto& item) { return item.second.hellos > 0; });
}

bool Directory::awaits_hello() const {
  return std::ranges::any_of(entries_, [](const auto& item) {
    return item.second.was_here && item.second.says_hello && !item.second.reported && !item.second.away;
  });
}

void Directory::add(room::Member member, bool was_here, Time now) {
  // A Windows game has such a seat beside its own, and nobody needs to hear of it.
  in_sessions_[member.index] = member.tag == room::payload::kSession;
  if (member.index >= kMaxMembers || in_sessions_[member.index]) return;
  entries_[member.index] = {.was_here = was_here,
                            .says_hello = member.tag == room::payload::kLan,
                            .away = member.away,
                            .since = now};
  next_deadline_ = std::min(next_deadline_, now + kHelloWait);
}

void Directory::say_hello(room::Index to, Time now) {
  const Ipv4 destination = to == room::kEveryone ? kLimitedBroadcast : address_of(to);
  context_.send(room::Class::kOrdered, to, encode({.destination = destination, .kind = Kind::kHello}),
                encode_hello(name_), now);
}

void Directory::report(room::Index index, Entry& entry) {
  using What = MemberChanged::What;
  What what = entry.was_here ? What::kWasHere : What::kJoined;
  if (std::exchange(entry.reported, true)) what = What::kRenamed;
  context_.events.emplace_back(MemberChanged{what, address_of(index), entry.name});
}

// Hellos do not arrive in the order that their senders came, so a name can be held for a moment by
// the wrong member. Everyone ends up agreeing because each name, once free, goes to who claims it.
void Directory::grant_claims() {
  for (bool granted = true; std::exchange(granted, false);) {
    for (auto& [index, entry] : entries_) {
      if (entry.name == entry.claimed || is_taken(entry.claimed, index)) continue;
      entry.name = entry.claimed;
      report(index, entry);
      granted = true;
    }
  }
}

// Every candidate ends in the asker's own number, so two members never make up the same one.
std::string Directory::free_name(std::string_view wanted, room::Index asker) const {
  constexpr size_t kLongestNumbers = std::string_view("-255-254").size();
  std::string name = numbered_name(wanted, asker);
  for (int attempt = 2; is_taken(name, asker); ++attempt) {
    std::string stem(wanted.substr(0, kMaxNameLength - kLongestNumbers));
    name = numbered_name(stem.append("-").append(std::to_string(attempt)), asker);
  }
  return name;
}

bool Directory::is_taken(std::string_view name, room::Index asker) const {
  return equals_ignoring_case(name, name_) || std::ranges::any_of(entries_, [&](const auto& item) {
           return item.first != asker && equals_ignoring_case(name, item.second.name);
         });
}

}  // namespace relan::lan
