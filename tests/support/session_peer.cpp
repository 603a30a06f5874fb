#include "support/session_peer.h"

#include <list>
#include <set>

namespace relan::test {
namespace {

using sessions::Event;
using sessions::Id;
using sessions::Session;
using State = Session::State;

constexpr size_t kMaxPeers = 16;

// What all hosts and joiners of one schedule choose.
struct Rules {
  size_t keys = 1;
  uint32_t max_players = 0;
  bool has_passwords = false;
};

// A session's name is also its password, and is a number that grows with each change.
void describe(Session& session, const Rules& rules) {
  const bool creates = session.state() == State::kOutside;
  if (!creates && !session.is_host()) return;
  const std::string name = std::to_string(
      creates ? 1000 : std::stoi(std::max(session.description().name, session.password())) + 1);
  const sessions::Description description{.flags = 0x4, .max_players = rules.max_players, .name = name};
  const std::string password = rules.has_passwords ? name : "";
  creates ? session.create(description, password) : session.describe(description, password);
}

Id pick(Random& random, const std::vector<Id>& ids) {
  return ids.empty() ? 0 : ids[random.below(ids.size())];
}

void play(Session& session, Random& random, const Rules& rules) {
  const size_t keys = rules.keys;
  const Id own = pick(random, session.players().ids(session.index()));
  const Id group = pick(random, session.groups().ids());
  const std::string name(1, static_cast<char>('a' + random.below(26)));
  const bool crowds = rules.max_players != 0 && random.one_in(2);
  switch (crowds ? 0 : random.below(own == 0 ? 2 : 12)) {
    case 0: session.create_player(name, {}, keys == 1 ? random.bytes(1) : Bytes()); break;
    case 1: describe(session, rules); break;
    case 2:
      keys == 1 && random.one_in(3) ? session.evict_player(pick(random, session.players().ids()))
                                    : session.destroy_player(own);
      break;
    case 3: session.rename_player(random.one_in(2) ? own : group, name, {}); break;
    case 4:
    case 5: session.set_data(own, static_cast<uint16_t>(random.below(keys)), random.bytes(1)); break;
    case 6:
      if (keys == 1 && random.one_in(3)) {
        session.set_shortcut(pick(random, session.groups().ids(session.index())), group, !random.one_in(3));
      } else {
        session.create_group(name, {}, {}, {.parent = keys == 1 && random.one_in(2) ? group : 0});
      }
      break;
    case 7: session.destroy_group(random.one_in(3) ? group : 0); break;
    case 8: session.set_link(group, own, !random.one_in(3)); break;
    case 9: session.set_link(group, pick(random, session.players().ids()), !random.one_in(3)); break;
    default:
      session.send(own, random.pick<Id>({0, group, pick(random, session.players().ids())}), random.bytes(1));
  }
}

void act(Session& session, Random& random, const Rules& rules) {
  if (session.state() != State::kOutside) {
    if (random.one_in(25)) return session.close();
    return play(session, random, rules);
  }
  const auto listings = session.discover();
  if (random.one_in(listings.empty() ? 6 : 100)) {
    describe(session, rules);
  } else if (!listings.empty()) {
    const sessions::Description& chosen = listings[random.below(listings.size())].description;
    const std::string password = rules.has_passwords ? chosen.name : "";
    session.join(chosen.instance, random.one_in(rules.has_passwords ? 8 : 30) ? "no" : password);
  }
}

std::string count_events(SessionPeer& peer, SessionStats& stats) {
  for (const Event& event : std::exchange(peer.events, {})) {
    if (event.type == Event::Type::kLost) return "a session was lost";
    stats.messages += event.type == Event::Type::kMessage ? 1 : 0;
    stats.elections += event.type == Event::Type::kHostChanged && event.own ? 1 : 0;
  }
  return {};
}

// Must hold after every call and every message.
std::string check(const Session& session, const Rules& rules, SessionStats& stats) {
  // The password is ahead of the name if the previous host crashed between sending the two.
  if (rules.has_passwords && session.is_host() && session.password() < session.description().name)
    return "the host has a stale password";
  if (rules.max_players == 0) return {};
  if (session.players().count() == rules.max_players) ++stats.full;
  return session.players().count() > rules.max_players ? "too many players" : "";
}

std::string compare(const std::list<SessionPeer>& peers, SessionStats& stats) {
  for (const SessionPeer& peer : peers) {
    if (peer.session.state() == State::kJoining) return "a join never ended";
    if (peer.session.state() != State::kMember) continue;
    ++stats.members;
    std::bitset<256> really;
    for (const SessionPeer& other : peers) {
      if (other.session.state() != State::kMember ||
          other.session.description().instance != peer.session.description().instance)
        continue;
      really[other.member.index] = true;
      if (other.snapshot() != peer.snapshot()) return peer.snapshot() + "\nis not\n" + other.snapshot();
    }
    if (really != peer.session.members() || !really[peer.session.host()])
      return "not everyone is there: " + peer.snapshot();
  }
  return {};
}

std::string compare_listings(Bus& bus, std::list<SessionPeer>& peers, SessionStats& stats) {
  const auto is_host = [](const SessionPeer& peer) { return peer.session.is_host(); };
  for (SessionPeer& peer : peers) peer.session.discover();
  bus.settle();
  for (SessionPeer& peer : peers) {
    if (peer.session.state() != State::kOutside) continue;
    const std::vector<Session::Listing> listings = peer.session.discover();
    if (std::ssize(listings) != std::ranges::count_if(peers, is_host)) return "not every session is listed";
    for (const Session::Listing& listing : listings) ++(listing.is_rightful ? stats.listed : stats.aliased);
  }
  return {};
}

}  // namespace

std::string SessionPeer::snapshot() const {
  std::string text =
      "host " + std::to_string(session.host()) + " of '" + session.description().name + "', members";
  for (size_t index = 0; index < session.members().size(); ++index) {
    if (session.members()[index]) text.append(" ").append(std::to_string(index));
  }
  for (const sessions::Table* table : {&session.players(), &session.groups()}) {
    const std::vector<Id> ids = table->ids();
    for (const Id id : std::set(ids.begin(), ids.end())) {
      const sessions::Entry& entry = *table->find(id);
      text.append("; ").append(std::to_string(id)).append(" ").append(entry.name);
      for (const auto& [key, data] : entry.data)
        text.append(" ").append(std::to_string(key)).append("=").append(spaced(data));
      if (entry.parent != 0) text.append(" in ").append(std::to_string(entry.parent));
      for (const Id group : std::set(entry.shortcuts.begin(), entry.shortcuts.end()))
        text.append(" >").append(std::to_string(group));
      for (const Id player : std::set(entry.players.begin(), entry.players.end()))
        text.append(" +").append(std::to_string(player));
    }
  }
  return text;
}

namespace {

// Receives, acts and sends. Returns what went wrong, if anything.
std::string take_turn(SessionPeer& peer, Random& random, const Rules& rules, SessionStats& stats) {
  size_t arrivals = random.one_in(3) ? random.below(6) : SIZE_MAX;
  for (arrivals = random.one_in(4) ? 0 : arrivals; arrivals > 0 && peer.member.pull(1); --arrivals) {
    if (std::string problem = check(peer.session, rules, stats); !problem.empty()) return problem;
  }
  act(peer.session, random, rules);
  if (std::string problem = check(peer.session, rules, stats); !problem.empty()) return problem;
  if (!random.one_in(4)) peer.member.push(random.one_in(3) ? random.below(4) : SIZE_MAX);
  return {};
}

}  // namespace

std::string run_session_schedule(const sessions::Dialect& dialect, uint64_t seed, SessionStats& stats) {
  Bus bus(seed, seed % 4 == 0);
  Random& random = bus.random;
  const size_t most = random.between(2, kMaxPeers);
  const size_t death_rate = random.between(15, 100);
  const Rules rules{dialect.max_keys, seed % 3 == 0 ? static_cast<uint32_t>(random.between(2, 8)) : 0,
                    seed % 7 == 0};
  std::list<SessionPeer> peers;
  for (size_t step = 0; step < 40 * most; ++step) {
    bus.now += std::chrono::milliseconds(random.below(10));
    if (peers.empty() || (peers.size() < most && random.one_in(6))) peers.emplace_back(bus, dialect);
    const auto peer = std::next(peers.begin(), static_cast<std::ptrdiff_t>(random.below(peers.size())));
    if (random.one_in(peer->session.is_host() ? death_rate / 3 : death_rate)) {
      peer->member.push(random.below(4));
      bus.remove(peer->member);
      peers.erase(peer);
      continue;
    }
    if (std::string problem = take_turn(*peer, random, rules, stats); !problem.empty()) return problem;
  }
  bus.settle();
  bus.now += Session::kJoinTimeout;
  bus.settle();
  for (SessionPeer& peer : peers) {
    std::string problem = count_events(peer, stats) + check(peer.session, rules, stats);
    if (!problem.empty()) return problem;
  }
  if (std::string problem = compare(peers, stats); !problem.empty()) return problem;
  return compare_listings(bus, peers, stats);
}

}  // namespace relan::test
