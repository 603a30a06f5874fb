// What DirectPlay adds to sessions: large values, previews, password tests, and the route within one process.
#include <gtest/gtest.h>

#include <list>

#include "core/sessions/local_route.h"
#include "support/schedules.h"
#include "support/session_peer.h"

namespace relan::test::session_extensions_test {
namespace {

using sessions::Event;
using sessions::Id;
using sessions::kDirectPlay;
using sessions::LocalRoute;
using sessions::Op;
using sessions::Session;
using Result = Session::Result;

Id add_player(Session& session, std::string_view name = "p") {
  return std::get<Id>(session.create_player(name, "", {}));
}

class SessionExtensions : public testing::Test {
 protected:
  SessionExtensions() {
    host.session.create({.flags = 4}, "");
    bus.settle();
  }

  void join() {
    guest.session.join(instance(), "");
    bus.settle();
  }

  [[nodiscard]] sessions::Guid instance() const { return host.session.description().instance; }

  static size_t messages(SessionPeer& peer) {
    return static_cast<size_t>(
        std::ranges::count(std::exchange(peer.events, {}), Event::Type::kMessage, &Event::type));
  }

  Bus bus;
  SessionPeer host{bus, kDirectPlay};
  SessionPeer guest{bus, kDirectPlay};
};

TEST(SessionOps, APeerWithoutTheExtensionReadsTheStartOfANameAndNoData) {
  const Op whole{.kind = Op::Kind::kPlayer,
                 .id = 0x10001,
                 .name = std::string(62, 'a') + "\xC3\xA9",
                 .data = Bytes(257),
                 .flags = 0x200};
  const Bytes basic = encode(kDirectPlay, {.kind = whole.kind, .id = whole.id, .name = std::string(62, 'a')});
  const Bytes extended = encode(kDirectPlay, whole);
  EXPECT_EQ(Bytes(extended.begin(), extended.begin() + std::ssize(basic)), basic);
  EXPECT_EQ(std::get<Op>(decode(kDirectPlay, extended)), whole);
}

TEST_F(SessionExtensions, OnlyAMemberThatAllowsLargeMessagesGetsThem) {
  join();
  const Id from = add_player(host.session);
  add_player(guest.session);
  const Bytes large = bus.random.bytes(200'000);
  host.session.delivery.max_size = large.size();
  ASSERT_EQ(host.session.send(from, 0, large), Result::kOk);
  bus.settle();
  EXPECT_EQ(messages(guest), 0U);
  EXPECT_GT(guest.session.drops()[sessions::Drop::kOtherProtocol], 0U);
  guest.session.delivery.max_size = large.size();
  host.session.send(from, 0, large);
  bus.settle();
  EXPECT_EQ(guest.events.at(0).data, large);
}

TEST_F(SessionExtensions, LossDropsOnlyMessagesWithoutAGuaranteeInBothDirections) {
  join();
  const Id ann = add_player(host.session);
  const Id bob = add_player(guest.session);
  guest.session.delivery.loss_per_million = 1'000'000;
  for (const uint32_t flags : {0U, sessions::kDroppable}) {
    host.session.send(ann, 0, bytes_of("a"), flags);
    guest.session.send(bob, 0, bytes_of("b"), flags);
  }
  bus.settle();
  EXPECT_EQ(messages(host), 1U);
  EXPECT_EQ(messages(guest), 1U);
}

TEST_F(SessionExtensions, OnlyTheHostEvicts) {
  join();
  const Id ann = add_player(host.session);
  const Id bob = add_player(guest.session);
  bus.settle();
  EXPECT_EQ(guest.session.evict_player(ann), Result::kNotAllowed);
  EXPECT_EQ(host.session.evict_player(bob), Result::kOk);
  bus.settle();
  EXPECT_EQ(host.session.players().ids(), std::vector{ann});
  EXPECT_EQ(guest.snapshot(), host.snapshot());
}

TEST_F(SessionExtensions, APreviewListsNamesUnlessThereIsAPassword) {
  add_player(host.session, "ann");
  EXPECT_EQ(std::get<Result>(guest.session.preview(instance())), Result::kPending);
  bus.settle();
  EXPECT_EQ(std::get<sessions::Preview>(guest.session.preview(instance())).players.at(0).name, "ann");

  host.session.describe({}, "secret");
  guest.session.preview(instance());  // the guest has not heard of the password yet
  bus.settle();
  EXPECT_EQ(host.session.drops()[sessions::Drop::kOutOfRole], 1U);
  EXPECT_EQ(std::get<Result>(guest.session.preview(instance())), Result::kNotAllowed);
}

TEST_F(SessionExtensions, APasswordIsTestedWithoutJoining) {
  host.session.describe({}, "secret");
  bus.settle();
  for (const auto& [password, result] :
       {std::pair("guess", Result::kWrongPassword), std::pair("secret", Result::kOk)}) {
    EXPECT_EQ(guest.session.test_password(instance(), password), Result::kPending);
    bus.settle();
    EXPECT_EQ(guest.session.test_password(instance(), password), result);
  }
  EXPECT_EQ(host.session.members().count(), 1U);
}

TEST_F(SessionExtensions, APasswordTestDoesNotDisturbAJoin) {
  host.session.describe({}, "secret");
  bus.settle();
  guest.session.join(instance(), "secret");
  guest.session.test_password(instance(), "secret");
  bus.settle();
  EXPECT_EQ(guest.session.join_result(), Result::kOk);
  EXPECT_EQ(host.session.members().count(), 2U);
}

TEST_F(SessionExtensions, ASilentHostDelaysOnlyTheFirstPasswordTest) {
  host.session.describe({}, "secret");
  bus.settle();
  EXPECT_EQ(guest.session.test_password(instance(), "secret"), Result::kPending);
  bus.now += Session::kJoinTimeout;
  EXPECT_EQ(guest.session.test_password(instance(), "secret"), Result::kUnanswered);
  bus.settle();
  EXPECT_EQ(guest.session.test_password(instance(), "secret"), Result::kOk);
}

TEST_F(SessionExtensions, AHostThatKeepsAnnouncingNewSessionsGetsFewPasswordTests) {
  size_t tests = 0;
  for (int i = 0; i < 30; ++i) {
    host.session.close();
    host.session.create({}, "guess " + std::to_string(i));
    bus.settle();
    if (guest.session.test_password(instance(), "secret") == Result::kPending) ++tests;
  }
  EXPECT_EQ(tests, Session::kMaxJoins);
  EXPECT_EQ(guest.session.drops()[sessions::Drop::kTooManyJoins], 30 - tests);
  EXPECT_EQ(guest.session.test_password(instance(), "another"), Result::kPending);
}

TEST_F(SessionExtensions, AnInnerGroupGetsItsOwnDisbandForAnOlderRelan) {
  join();
  const Id outer = std::get<Id>(host.session.create_group("outer", "", {}));
  bus.settle();
  const Id inner = std::get<Id>(guest.session.create_group("inner", "", {}, {.parent = outer}));
  bus.settle();
  const Bus::Member& older = bus.add();
  host.session.destroy_group(outer);
  bus.settle();
  EXPECT_EQ(older.received, (std::vector{encode(kDirectPlay, {.kind = Op::Kind::kDisband, .id = outer}),
                                         encode(kDirectPlay, {.kind = Op::Kind::kDisband, .id = inner})}));
}

TEST(SessionDirectory, ALobbysGuidNamesOnlyOneSession) {
  using sessions::Directory;
  using sessions::Guid;
  Directory directory;
  const auto announce = [&](room::Index from, Guid instance, Guid lobby_instance) {
    return directory.announce(
        {from, {.instance = instance, .lobby_instance = lobby_instance}, Directory::Protocol::kCurrent});
  };
  const Guid real = Directory::bind({1}, 1);
  const Guid other = Directory::bind({2}, 2);
  const Guid lobby{3};
  EXPECT_EQ(announce(2, other, real).description.lobby_instance, Guid());
  EXPECT_EQ(announce(1, real, lobby).description.lobby_instance, lobby);
  EXPECT_EQ(announce(2, other, lobby).description.lobby_instance, Guid());
  EXPECT_FALSE(announce(2, lobby, {}).is_rightful);
  EXPECT_EQ(announce(1, real, lobby).description.lobby_instance, lobby);
  directory.handle_left(2);
  directory.handle_left(1);
  EXPECT_EQ(announce(3, real, lobby).description.lobby_instance, lobby);
}

// A Session behind a LocalRoute.
struct LocalPeer final : transport::PeerSender, sessions::SessionListener {
  LocalPeer(Bus& bus, const std::shared_ptr<LocalRoute::Neighbours>& neighbours)
      : member(bus.add()),
        session(kDirectPlay, *this, *this, {[&bus](MutableBytes bytes) {
                  std::ranges::copy(bus.random.bytes(bytes.size()), bytes.begin());
                }}),
        route(session, neighbours) {
    bus.attach(member, route);
  }

  bool send(room::Class message_class, room::Index to, ByteView payload) override {
    return route.send(to, payload, [&] { return member.send(message_class, to, payload); });
  }
  [[nodiscard]] size_t backlog() const override { return 0; }
  [[nodiscard]] Time now() const override { return member.now(); }
  uint32_t random() override { return member.random(); }
  void handle_event(Event event) override {
    if (event.type == Event::Type::kMessage) heard += text_of(event.data);
    if (event.type == Event::Type::kDescription) heard += "!";
    events.push_back(std::move(event));
  }

  const std::string& feed() {
    while (route.has_op()) route.feed();
    return heard;
  }

  Bus::Member& member;
  Session session;
  LocalRoute route;
  std::string heard;
  std::vector<Event> events;
  uint32_t sent = 0;
};

TEST(SessionLocalRoute, OpsArriveAtOnceInOrderAndOnlyOnceUntilAnotherComputerJoins) {
  Bus bus;
  const auto neighbours = std::make_shared<LocalRoute::Neighbours>();
  LocalPeer server(bus, neighbours);
  LocalPeer client(bus, neighbours);
  server.session.create({}, "");
  bus.settle();
  client.session.join(server.session.description().instance, "");
  bus.settle();
  const Id from = add_player(server.session);
  add_player(client.session);
  server.session.send(from, 0, bytes_of("a"));
  EXPECT_FALSE(server.member.push());
  server.session.describe({}, "");
  EXPECT_EQ(client.feed(), "a!");
  server.feed();

  SessionPeer remote(bus, kDirectPlay);
  bus.settle();
  remote.session.join(server.session.description().instance, "");
  bus.settle();
  EXPECT_EQ(remote.session.players().count(), 2U);
  server.session.send(from, 0, bytes_of("b"));
  EXPECT_EQ(client.feed(), "a!");

  // "c" is on its way through the relay when the session becomes local again.
  remote.session.close();
  remote.member.push();
  client.member.pull();
  server.session.send(from, 0, bytes_of("c"));
  server.member.pull();
  server.session.send(from, 0, bytes_of("d"));
  EXPECT_EQ(client.feed(), "a!");
  bus.settle();
  server.session.send(from, 0, bytes_of("e"));
  EXPECT_EQ(client.feed(), "a!bcde");
}

// Hosts, joins, leaves, or sends a message with the next number. A member has one player.
void act(LocalPeer& peer, Random& random, uint64_t leaving_rate) {
  Session& session = peer.session;
  const std::vector<Id> own = session.players().ids(session.index());
  if (session.state() == Session::State::kOutside) {
    peer.events.push_back({Event::Type::kLost});
    const auto listings = session.discover();
    if (listings.empty()) session.create({.flags = 4}, "");
    if (!listings.empty() && random.one_in(leaving_rate / 4))
      session.join(listings[0].description.instance, "");
  } else if (random.one_in(leaving_rate)) {
    session.close();
  } else if (own.empty()) {
    session.create_player("p", "", {});
  } else if (random.one_in(10)) {
    session.describe({.flags = 4}, "");
  } else {
    session.send(own[0], 0, bytes_of(std::to_string(++peer.sent)));
  }
}

// Whether each player's messages came with consecutive numbers, between the player's creation and its end.
bool has_heard_all_in_order(const LocalPeer& peer) {
  std::map<Id, int> last;
  for (const Event& event : peer.events) {
    if (event.type == Event::Type::kLost) last.clear();
    if (event.type == Event::Type::kPlayerRemoved) last.erase(event.id);
    if (event.type != Event::Type::kMessage) continue;
    const int number = std::stoi(std::string(text_of(event.data)));
    if (const int previous = std::exchange(last[event.id], number); previous != 0 && previous + 1 != number)
      return false;
  }
  return true;
}

std::string view_of(const Session& session) {
  std::vector<Id> ids = session.players().ids();
  std::ranges::sort(ids);
  return testing::PrintToString(std::tuple(session.host(), sessions::to_indexes(session.members()), ids));
}

// Two or three members share a process, and one is on another computer. Returns what went wrong, if anything.
std::string run_route_schedule(uint64_t seed) {
  Bus bus(seed);
  Random& random = bus.random;
  const auto neighbours = std::make_shared<LocalRoute::Neighbours>();
  std::deque<LocalPeer> peers;
  for (size_t i = random.between(2, 3); i > 0; --i) peers.emplace_back(bus, neighbours);
  peers.emplace_back(bus, std::make_shared<LocalRoute::Neighbours>());
  const auto receive = [](LocalPeer& peer) {
    peer.feed();
    return peer.member.pull(1);
  };
  for (int step = 0; step < 400; ++step) {
    LocalPeer& peer = peers[random.below(peers.size())];
    for (size_t count = random.below(12); receive(peer) && count > 0;) --count;
    act(peer, random, &peer == &peers.back() ? 12 : 4 * random.between(1, 15));
    peer.member.push(random.below(6));
  }
  for (bool moved = true; std::exchange(moved, false);) {
    for (LocalPeer& peer : peers) {
      const bool had_op = peer.route.has_op();
      moved = receive(peer) || peer.member.push() || had_op || moved;
    }
  }
  for (const LocalPeer& peer : peers) {
    if (!has_heard_all_in_order(peer)) return "a message is missing, repeated or out of order";
    for (const room::Index index : sessions::to_indexes(peer.session.members())) {
      if (view_of(peer.session) != view_of(peers[index].session))
        return view_of(peer.session) + " is not " + view_of(peers[index].session);
    }
  }
  return {};
}

TEST(SessionSchedules, TheLocalRouteKeepsOrderAndAgreementAsMembersComeAndGo) {
  for (uint64_t seed = 0; seed < schedule_count(200); ++seed) EXPECT_EQ(run_route_schedule(seed), "") << seed;
}

}  // namespace
}  // namespace relan::test::session_extensions_test
