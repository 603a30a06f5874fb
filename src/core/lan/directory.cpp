#include "core/lan/directory.h"

#include <algorithm>

#include "core/bytes/text.h"
#include "core/lan/names.h"
#include "core/lan/profile.h"
#include "core/room/payloads.h"

namespace relan::lan {
namespace {

void keep_profile(Directory::Entry& entry, ByteView profile) {
  entry.profile = text_of(profile.first(std::min(profile.size(), kMaxProfileSize)));
}

}  // namespace

using Change = MemberChanged::What;

void Directory::set_running(const std::vector<std::string>& programs, Time now) {
  Profile profile = parse_profile(profile_);
  profile.running = programs;
  if (const std::string before = std::exchange(profile_, encode_profile(profile)); before == profile_) return;
  for (auto& [index, entry] : entries_) {
    entry.lacks_our_profile = true;
    send_changed_profile(index, entry, now);
  }
}

void Directory::handle_room_entered(Time now) {
  for (const room::Member& member : context_.transport.roster().members())
    add(member, /*was_here=*/true, now);
  send_hello(room::kEveryone, now);
}

void Directory::handle_merged(room::Member member, bool was_here, Time now) {
  add(member, was_here, now);
  if (entries_.contains(member.index)) send_hello(member.index, now, /*wants_answer=*/true);
}

void Directory::handle_room_exited() {
  entries_.clear();
  off_lan_.reset();
  renames_ = 0;
  next_deadline_ = kNever;
}

void Directory::handle_left(room::Index index) {
  const auto found = entries_.find(index);
  if (found == entries_.end()) return;
  if (!found->second.reported) report(index, found->second);
  emit(Change::kLeft, index, found->second);
  entries_.erase(found);
  grant_claims();
}

void Directory::handle_presence(room::Index index, bool away) {
  const auto found = entries_.find(index);
  if (found == entries_.end()) return;
  found->second.away = away;
  if (found->second.reported) emit(away ? Change::kAway : Change::kBack, index, found->second);
}

void Directory::handle_hello(room::Index from, const Frame& frame, Time now) {
  const auto name = parse_hello(frame.data);
  const auto found = entries_.find(from);
  if (!name || found == entries_.end()) return context_.drops.add(Drop::kMalformedFrame);
  Entry& entry = found->second;
  if (entry.hellos == kMaxHellos) return context_.drops.add(Drop::kHelloFlood);
  const bool first = entry.hellos++ == 0;
  entry.features = frame.header.source_port;
  keep_profile(entry, frame.data.subspan(hello_size(*name)));

  // The earlier member keeps a contested name. As the newcomer, we take the numbered name that the peers have
  // already assigned to us, and broadcast it.
  if (entry.was_here && renames_ < kMaxRenames && equals_ignoring_case(*name, name_)) {
    name_ = unique_name(wanted_name_, context_.transport.index());
    ++renames_;
    send_hello(room::kEveryone, now);
  } else if (first && frame.header.destination == kLimitedBroadcast) {
    send_hello(from, now);
  }
  send_changed_profile(from, entry, now);
  entry.claimed = *name;
  if (first && is_taken(*name, from)) {
    entry.name = unique_name(*name, from);
    report(from, entry);
  }
  grant_claims();
}

void Directory::handle_profile(room::Index from, ByteView profile) {
  const auto found = entries_.find(from);
  if (found == entries_.end() || found->second.profile.empty())
    return context_.drops.add(Drop::kMalformedFrame);
  keep_profile(found->second, profile);
}

void Directory::handle_timeout(Time now) {
  if (now < next_deadline_) return;
  next_deadline_ = kNever;
  for (auto& [index, entry] : entries_) {
    if (entry.reported) continue;
    if (now >= entry.since + kHelloTimeout) {
      report(index, entry);
    } else {
      next_deadline_ = std::min(next_deadline_, entry.since + kHelloTimeout);
    }
  }
}

bool Directory::supports_extensions(room::Index index) const {
  const auto found = entries_.find(index);
  return found != entries_.end() && (found->second.hellos > 0 || found->second.expects_hello);
}

bool Directory::all_sent_hello() const {
  return context_.transport.roster().unidentified() == 0 &&
         std::ranges::all_of(entries_, [](const auto& item) { return item.second.hellos > 0; });
}

bool Directory::awaits_hello() const {
  return std::ranges::any_of(entries_, [](const auto& item) {
    return item.second.was_here && item.second.expects_hello && !item.second.reported && !item.second.away;
  });
}

void Directory::add(room::Member member, bool was_here, Time now) {
  // A member that declares another of relan's protocols is not a machine on the LAN. For example, a Windows
  // game joins a second time for DirectPlay.
  off_lan_[member.index] = member.tag == room::payload::kSession || member.tag == room::payload::kLockstep ||
                           member.tag == room::payload::kExchange;
  if (member.index >= kMaxMembers || off_lan_[member.index]) return;
  entries_[member.index] = {.was_here = was_here,
                            .expects_hello = member.tag == room::payload::kLan,
                            .away = member.away,
                            .since = now};
  next_deadline_ = std::min(next_deadline_, now + kHelloTimeout);
}

void Directory::send_hello(room::Index to, Time now, bool wants_answer) {
  const Ipv4 destination = to == room::kEveryone || wants_answer ? kLimitedBroadcast : address_of(to);
  context_.send(room::Class::kOrdered, to, encode({destination, 0, context_.features, Kind::kHello}),
                encode_hello(name_, profile_), now);
}

// A peer whose hello had no profile would count the frame as one of an unknown kind.
void Directory::send_changed_profile(room::Index to, Entry& entry, Time now) {
  if (entry.profile.empty() || !std::exchange(entry.lacks_our_profile, false)) return;
  context_.send(room::Class::kOrdered, to, encode({.destination = address_of(to), .kind = Kind::kProfile}),
                bytes_of(profile_), now);
}

void Directory::report(room::Index index, Entry& entry) {
  const Change first = entry.was_here ? Change::kWasHere : Change::kJoined;
  emit(std::exchange(entry.reported, true) ? Change::kRenamed : first, index, entry);
}

void Directory::emit(Change change, room::Index index, const Entry& entry) {
  context_.events.emplace_back(MemberChanged{change, address_of(index), entry.name});
}

// Hellos do not arrive in join order, so the wrong member can hold a name briefly. All members converge,
// because a name that becomes free goes to the member that claims it.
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

// Every candidate ends in the number of `index`, so two members never generate the same name.
std::string Directory::unique_name(std::string_view wanted, room::Index index) const {
  constexpr size_t kLongestNumbers = std::string_view("-255-254").size();
  std::string name = numbered_name(wanted, index);
  for (int attempt = 2; is_taken(name, index); ++attempt) {
    std::string stem(wanted.substr(0, kMaxNameLength - kLongestNumbers));
    name = numbered_name(stem.append("-").append(std::to_string(attempt)), index);
  }
  return name;
}

bool Directory::is_taken(std::string_view name, room::Index index) const {
  return equals_ignoring_case(name, name_) || std::ranges::any_of(entries_, [&](const auto& item) {
           return item.first != index && equals_ignoring_case(name, item.second.name);
         });
}

}  // namespace relan::lan
