// The exact bytes of session ops against scripted peers, and the session rules among relan peers.
#include <gtest/gtest.h>

#include <list>

#include "support/schedules.h"
#include "support/session_peer.h"

namespace relan::test::session_test {
namespace {

using sessions::Drop;
using sessions::Id;
using sessions::kActivenet;
using sessions::kDirectPlay;
using sessions::Session;
using Result = Session::Result;
using State = Session::State;
using Type = sessions::Event::Type;

// OpenCMR2's and OpenI76's vectors. The host is peer 0, and the joiner peer 1.
constexpr const char* kInstance = "00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f";
constexpr const char* kRally =
    "44 20 00 00 10 00 00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f 04 00 00 00 00 00 00 00 05 00 52 61 "
    "6c 6c 79 "
    "01 34 12 00 00 00 00 00 00 00 00 00 00 00 00 00 00";
constexpr const char* kCrater =
    "00 00 00 00 10 00 00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f 04 00 00 00 06 00 43 72 61 74 65 72 "
    "00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00";
constexpr const char* kJoinColin = "03 05 00 63 6f 6c 69 6e";
constexpr const char* kAnaInRoster =
    "07 01 00 01 00 01 00 03 00 41 6e 61 05 00 41 6e 61 20 41 04 00 63 61 72 37";
constexpr const char* kBo = "06 01 01 01 00 02 00 42 6f 04 00 42 6f 20 42 00 00";
constexpr const char* kBosData = "09 01 01 01 00 04 00 63 61 72 33";
constexpr const char* kHello = "0a 01 00 01 00 01 01 01 00 06 00 05 68 65 6c 6c 6f";
constexpr const char* kJoe = "06 ff 01 10 01 03 00 4a 6f 65";
constexpr const char* kJoesData = "08 10 01 01 00 02 00 aa bb";
constexpr const char* kCraterGroup = "09 ff 00 80 06 00 43 72 61 74 65 72";
constexpr const char* kJoeEnters = "0a ff 00 80 10 01";
constexpr const char* kJoeReports = "0b 10 01 00 00 02 00 52 45";

class Sessions : public testing::Test {
 protected:
  void say(Bus::Member& stock, const std::string& bytes) {
    stock.send(room::Class::kOrdered, room::kEveryone, hex(bytes));
    bus.settle();
  }

  // Returns the ops that a stock peer would act on, with the instance GUID of the test vectors.
  Lines received(Bus::Member& stock) {
    bus.settle();
    Lines lines;
    for (Bytes& payload : std::exchange(stock.received, {})) {
      if (payload[0] == 2 || payload[0] == 4) std::ranges::copy(hex(kInstance), payload.begin() + 8);
      if (payload[0] <= 12) lines.push_back(spaced(payload));
    }
    return lines;
  }

  SessionPeer& add(const sessions::Dialect& dialect = kDirectPlay) {
    SessionPeer& peer = peers_.emplace_back(bus, dialect);
    bus.settle();
    return peer;
  }

  Result enter(SessionPeer& peer, std::string_view password = "") {
    bus.settle();
    EXPECT_EQ(peer.session.join(peer.session.discover().at(0).description.instance, password), Result::kOk);
    bus.settle();
    return peer.session.join_result();
  }

  // The peer also creates a player.
  SessionPeer& member(const sessions::Dialect& dialect = kDirectPlay) {
    SessionPeer& peer = add(dialect);
    EXPECT_EQ(peer.member.index == 0 ? peer.session.create({.flags = 4}, "") : enter(peer), Result::kOk);
    peer.session.create_player("p", "", {});
    bus.settle();
    return peer;
  }

  static Result create(SessionPeer& peer) {
    const auto made = peer.session.create_player("p", "", {});
    return std::holds_alternative<Id>(made) ? Result::kOk : std::get<Result>(made);
  }

  static std::vector<Type> types(SessionPeer& peer) {
    std::vector<Type> found;
    for (const sessions::Event& event : std::exchange(peer.events, {})) {
      if (!event.own || event.type == Type::kHostChanged) found.push_back(event.type);
    }
    return found;
  }

  Bus bus;

 private:
  std::list<SessionPeer> peers_;
};

TEST_F(Sessions, HostsAStockDirectPlayJoiner) {
  SessionPeer& host = add();
  Bus::Member& stock = bus.add();
  ASSERT_EQ(
      host.session.create({.flags = 0x2044, .max_players = 4, .name = "Rally", .user = {0x1234}}, "colin"),
      Result::kOk);
  EXPECT_EQ(received(stock), Lines{std::string("02 ff ") + kRally});
  say(stock, "03 00 00");
  EXPECT_EQ(received(stock), Lines{"05 01 54 01 77 88"});
  host.session.create_player("Ana", "Ana A", bytes_of("car7"));
  received(stock);
  say(stock, kJoinColin);
  EXPECT_EQ(received(stock).at(1), kAnaInRoster);
  say(stock, kBo);
  say(stock, kBosData);
  EXPECT_EQ(host.snapshot(),
            "host 0 of 'Rally', members 0 1; 65537 Ana 0=63 61 72 37; 65793 Bo 0=63 61 72 33");
  EXPECT_EQ(types(host), (std::vector{Type::kPlayerAdded, Type::kPlayerData}));
  host.session.send(0x10001, 0x10101, bytes_of("\x05hello"));
  host.session.close();
  EXPECT_EQ(received(stock), (Lines{kHello, "08 01 00 01 00", "0b"}));
}

TEST_F(Sessions, JoinsAStockDirectPlayHostAndSucceedsIt) {
  Bus::Member& stock = bus.add();
  SessionPeer& joiner = add();
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(received(stock), Lines{"01"});
    say(stock, std::string("02 ff ") + kRally);
  }
  EXPECT_EQ(joiner.session.create({}, ""), Result::kInSession);
  enter(joiner, "wrong");
  say(stock, "05 01 54 01 77 88");
  EXPECT_EQ(joiner.session.join_result(), Result::kWrongPassword);
  joiner.session.join(sessions::Guid{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, "colin");
  EXPECT_EQ(received(stock).back(), kJoinColin);
  say(stock, std::string("04 01 ") + kRally);
  say(stock, kAnaInRoster);
  joiner.session.create_player("Bo", "Bo B", {});
  joiner.session.set_data(0x10101, 0, bytes_of("car3"));
  EXPECT_EQ(received(stock), (Lines{kBo, kBosData}));
  EXPECT_EQ(joiner.session.description().user[0], 0x1234U);
  for (const char* bytes : {kHello, "08 01 00 01 00", "0b"}) say(stock, bytes);
  EXPECT_EQ(text_of(joiner.events.at(2).data), "\x05hello");
  EXPECT_EQ(types(joiner), (std::vector{Type::kMessage, Type::kPlayerRemoved, Type::kHostChanged}));
  EXPECT_EQ(received(stock).at(0).substr(0, 5), "02 ff");
}

TEST_F(Sessions, HostsAStockActivenetJoiner) {
  SessionPeer& host = add(kActivenet);
  Bus::Member& stock = bus.add();
  host.session.create({.max_players = 4, .name = "Crater"}, "");
  EXPECT_EQ(received(stock), Lines{std::string("02 ff ") + kCrater});
  say(stock, "03 00 00");
  host.session.create_group("Crater", "", {});
  EXPECT_EQ(received(stock), (Lines{std::string("04 01 ") + kCrater, kCraterGroup}));
  host.session.create_player("Al", "", {});
  for (const char* bytes : {kJoe, kJoesData, kJoeEnters, kJoeReports}) say(stock, bytes);
  EXPECT_EQ(host.snapshot(), "host 0 of 'Crater', members 0 1; 256 Al; 272 Joe 1=aa bb; 32768 Crater +272");
  for (const char* bytes : {"07 10 01", "0c"}) say(stock, bytes);
  EXPECT_EQ(types(host), (std::vector{Type::kPlayerAdded, Type::kPlayerData, Type::kLinked, Type::kMessage,
                                      Type::kPlayerRemoved}));
  host.session.describe({.max_players = 1}, "");
  say(stock, "03 00 00");
  EXPECT_EQ(received(stock).back(), "05 01 03 00 00 00");
}

TEST_F(Sessions, JoinsAStockActivenetHost) {
  Bus::Member& stock = bus.add();
  SessionPeer& joiner = add(kActivenet);
  for (int i = 0; i < 2; ++i) say(stock, std::string("02 ff ") + kCrater);
  enter(joiner);
  say(stock, "05 01 03 00 00 00");
  EXPECT_EQ(joiner.session.join_result(), Result::kNoRoom);
  enter(joiner);
  EXPECT_EQ(received(stock).back(), "03 00 00");
  say(stock, std::string("04 01 ") + kCrater);
  say(stock, kCraterGroup);
  joiner.session.create_player("Joe", "", {});
  joiner.session.set_data(0x110, 1, hex("aa bb"));
  joiner.session.set_link(0x8000, 0x110, true);
  joiner.session.send(0x110, 0, bytes_of("RE"));
  joiner.session.close();
  EXPECT_EQ(received(stock), (Lines{kJoe, kJoesData, kJoeEnters, kJoeReports, "07 10 01", "0c"}));
}

TEST_F(Sessions, WhatPassesDuringAStockHostsCatchUpIsNewerThanIt) {
  Bus::Member& stock = bus.add();
  SessionPeer& joiner = add(kActivenet);
  Bus::Member& third = bus.add();
  for (int i = 0; i < 2; ++i) say(stock, std::string("02 ff ") + kCrater);
  enter(joiner);
  say(third, "08 20 01 01 00 01 00 bb");
  say(stock, std::string("04 01 ") + kCrater);
  say(third, "07 21 01");
  for (const char* bytes : {"06 01 02 20 01 01 00 61", "08 20 01 01 00 01 00 aa", "06 01 02 21 01 01 00 62"})
    say(stock, bytes);
  EXPECT_EQ(joiner.snapshot(), "host 0 of 'Crater', members 0 1 2; 288 a 1=bb");
  EXPECT_EQ(types(joiner).at(0), Type::kPlayerAdded);
}

TEST_F(Sessions, ShortOversizedAndOutOfRoleMessagesChangeNothing) {
  SessionPeer& host = member();
  SessionPeer& guest = member();
  Bus::Member& insider = bus.add();
  Bus::Member& outsider = bus.add();
  say(insider, "03 00 00");
  say(insider, "06 01 02 01 00 00 00 00 00 00 00");
  const Id group = std::get<Id>(host.session.create_group("g", "", {}));
  bus.settle();
  types(host);
  types(guest);
  const std::string before = guest.snapshot();
  const auto op = [](const sessions::Op& one) { return spaced(encode(kDirectPlay, one)); };
  using Kind = sessions::Op::Kind;
  sessions::Description stolen = host.session.description();
  stolen.name = "mine";

  Lines forgeries = {kBo,
                     kBosData,
                     kHello,
                     kAnaInRoster,
                     "08 01 00 01 00",
                     "0a 00 00 00 00 00 00 00 00 00 00",
                     "05 01 54 01 77 88",
                     op({.kind = Kind::kSession, .description = stolen}),
                     op({.kind = Kind::kAccept, .to = 3, .description = stolen}),
                     op({.kind = Kind::kLink, .id = 0x10101, .other = group}),
                     op({.kind = Kind::kDisband, .id = group}),
                     op({.kind = Kind::kPlayer, .id = 0x10202, .name = std::string(1024, 'x')}),
                     op({.kind = Kind::kData, .id = 0x10201, .data = Bytes(61441)}),
                     "0a 00 00 01 24 b8 c0 00 00 68 69 00 00 00"};
  const std::string whole = op({.kind = Kind::kPlayer, .id = 0x10202, .name = "x", .data = Bytes(2)});
  for (size_t size = 2; size < whole.size(); size += 3) forgeries.push_back(whole.substr(0, size));
  for (const std::string& bytes : forgeries) {
    say(insider, bytes);
    say(outsider, bytes);
    ASSERT_EQ(guest.snapshot(), before) << bytes;
    ASSERT_EQ(host.snapshot(), before) << bytes;
  }
  say(outsider, "06 01 03 01 00 00 00 00 00 00 00");
  EXPECT_EQ(guest.snapshot(), before);
  EXPECT_TRUE(guest.events.empty() && host.events.empty());
  EXPECT_GT(guest.session.drops()[Drop::kOutOfRole], 10U);
  EXPECT_GT(guest.session.drops()[Drop::kMalformed], 10U);
}

TEST_F(Sessions, SimultaneousJoinersDoNotExceedTheMaximum) {
  member().session.describe({.max_players = 2}, "");
  const std::array joiners{&add(), &add()};
  for (SessionPeer* joiner : joiners)
    joiner->session.join(joiner->session.discover().at(0).description.instance, "");
  bus.settle();
  EXPECT_EQ(joiners[0]->session.state(), State::kMember);
  EXPECT_EQ(joiners[1]->session.join_result(), Result::kNoRoom);
}

TEST_F(Sessions, AMemberKeepsItsPlaceHoweverLongItWaitsToCreateAPlayer) {
  SessionPeer& host = member();
  host.session.describe({.max_players = 2}, "");
  SessionPeer& slow = add();
  ASSERT_EQ(enter(slow), Result::kOk);
  bus.now += 2 * Session::kJoinTimeout;
  EXPECT_EQ(enter(add()), Result::kNoRoom);
  EXPECT_EQ(create(host), Result::kFull);
  EXPECT_EQ(create(slow), Result::kOk);
}

TEST_F(Sessions, AMemberWithoutAPlayerKeepsItsPlaceWhenItBecomesTheHost) {
  SessionPeer& host = member();
  host.session.describe({.flags = 4, .max_players = 2}, "");
  SessionPeer& successor = add();
  ASSERT_EQ(enter(successor), Result::kOk);
  host.session.close();
  bus.settle();
  ASSERT_TRUE(successor.session.is_host());
  SessionPeer& guest = member();
  EXPECT_EQ(enter(add()), Result::kNoRoom);
  EXPECT_EQ(create(guest), Result::kPending);
  bus.settle();
  EXPECT_EQ(create(guest), Result::kFull);
  EXPECT_EQ(create(successor), Result::kOk);
}

TEST_F(Sessions, AGrantedPlaceIsKeptWhileTheGameMakesNoCalls) {
  SessionPeer& host = member();
  host.session.describe({.max_players = 3}, "");
  SessionPeer& guest = member();
  EXPECT_EQ(create(guest), Result::kPending);
  bus.settle();
  guest.member.listener = nullptr;
  bus.now += 2 * Session::kJoinTimeout;
  bus.settle();
  EXPECT_EQ(create(host), Result::kFull);
  guest.session.handle_timeout();
  bus.settle();
  EXPECT_EQ(create(host), Result::kOk);
}

TEST_F(Sessions, OfTwoMembersThatCreateAPlayerAtOnceOneGetsTheLastPlace) {
  SessionPeer& host = member();
  host.session.describe({.max_players = 4}, "");
  const std::array guests{&member(), &member()};
  for (SessionPeer* guest : guests) EXPECT_EQ(create(*guest), Result::kPending);
  bus.settle();
  EXPECT_EQ(create(host), Result::kFull);
  EXPECT_EQ(create(*guests[1]), Result::kFull);
  EXPECT_EQ(create(*guests[0]), Result::kOk);
  bus.settle();
  EXPECT_EQ(host.session.players().count(), 4U);
}

TEST_F(Sessions, AnUnusedPlaceIsFreedAndASilentHostEndsTheWait) {
  SessionPeer& host = member();
  host.session.describe({.max_players = 3}, "");
  SessionPeer& guest = member();
  EXPECT_EQ(create(guest), Result::kPending);
  bus.settle();
  EXPECT_EQ(enter(add()), Result::kNoRoom);
  bus.now += Session::kJoinTimeout;
  bus.settle();
  EXPECT_EQ(create(host), Result::kOk);

  host.session.describe({.max_players = 4}, "");
  bus.settle();
  host.member.listener = nullptr;
  EXPECT_EQ(create(guest), Result::kPending);
  bus.now += Session::kJoinTimeout;
  EXPECT_EQ(create(guest), Result::kUnanswered);
}

TEST_F(Sessions, ASuccessorCountsAPlaceThatWasGrantedBeforeItJoined) {
  SessionPeer& host = member();
  host.session.describe({.flags = 4, .max_players = 4}, "");
  SessionPeer& successor = add();
  SessionPeer& guest = member();
  EXPECT_EQ(create(guest), Result::kPending);
  ASSERT_EQ(enter(successor), Result::kOk);
  EXPECT_EQ(create(guest), Result::kOk);  // not yet sent
  host.session.close();
  host.member.push();
  successor.member.pull();
  for (const Result result : {Result::kOk, Result::kOk, Result::kFull}) EXPECT_EQ(create(successor), result);
  bus.settle();
  EXPECT_EQ(guest.session.players().count(), 4U);
}

TEST_F(Sessions, WithoutMigrationEveryoneLosesItAndCanStartAgain) {
  SessionPeer& host = member();
  host.session.describe({}, "");
  const std::array guests{&member(), &member()};
  SessionPeer& onlooker = add();
  host.session.close();
  bus.settle();
  for (SessionPeer* guest : guests) EXPECT_EQ(types(*guest).back(), Type::kLost);
  EXPECT_TRUE(onlooker.session.discover().empty());
  EXPECT_EQ(guests[1]->session.create({}, ""), Result::kOk);
  EXPECT_EQ(enter(onlooker), Result::kOk);
}

TEST_F(Sessions, AJoinGoesOnToTheSuccessorOrTimesOut) {
  SessionPeer& host = member();
  SessionPeer& successor = member();
  SessionPeer& joiner = add();
  const sessions::Guid instance = host.session.description().instance;
  joiner.session.join(instance, "");
  host.session.close();
  bus.settle();
  EXPECT_EQ(joiner.snapshot(), successor.snapshot());

  successor.member.listener = nullptr;
  host.session.join(instance, "");
  bus.settle();
  EXPECT_EQ(host.session.state(), State::kJoining);
  bus.now += Session::kJoinTimeout;
  bus.settle();
  EXPECT_EQ(host.session.join_result(), Result::kUnanswered);
}

TEST_F(Sessions, AJoinerWithdrawsARequestThatANewHostAtTheSameIndexGrants) {
  SessionPeer& first = member();
  SessionPeer& second = member();
  SessionPeer& joiner = add();
  const sessions::Guid instance = first.session.description().instance;
  joiner.session.join(instance, "");
  // While the joiner neither sends nor receives, the first host leaves, returns and is the host again.
  const auto settle_others = [&] {
    for (int round = 0; round < 4; ++round) {
      for (SessionPeer* peer : {&first, &second}) {
        peer->member.pull();
        peer->member.push();
      }
    }
  };
  first.session.close();
  settle_others();
  first.session.join(instance, "");
  settle_others();
  second.session.close();
  settle_others();
  second.session.join(instance, "");
  settle_others();
  ASSERT_TRUE(first.session.is_host());
  joiner.member.pull();
  bus.settle();
  ASSERT_EQ(joiner.session.state(), State::kMember);
  EXPECT_EQ(joiner.snapshot(), first.snapshot());
  EXPECT_EQ(second.snapshot(), first.snapshot());
}

TEST_F(Sessions, AJoinerWithdrawsAJoinThatAStockHostsSuccessorGrants) {
  Bus::Member& stock = bus.add();
  SessionPeer& successor = add();
  SessionPeer& joiner = add();
  for (int i = 0; i < 2; ++i) say(stock, std::string("02 ff ") + kRally);
  enter(successor, "colin");
  say(stock, std::string("04 01 ") + kRally);
  joiner.session.join(successor.session.description().instance, "colin");
  stock.send(room::Class::kOrdered, room::kEveryone, hex("0b"));
  stock.push();
  bus.settle();
  ASSERT_EQ(joiner.session.state(), State::kMember);
  EXPECT_EQ(joiner.snapshot(), successor.snapshot());
}

TEST_F(Sessions, AJoinerWhoMissedPartOfWhatAMemberDidDoesNotEnter) {
  SessionPeer& host = member();
  SessionPeer& other = member();
  Session& busy = other.session;
  for (const bool renames : {false, true}) {
    SessionPeer& joiner = add();
    joiner.session.join(host.session.description().instance, "");
    joiner.member.push();
    const Id id = busy.players().ids(busy.index()).at(0);
    for (int i = 0; i < 300; ++i) renames ? busy.rename_player(id, "x", "") : busy.set_data(id, 0, hex("01"));
    busy.destroy_player(id);
    busy.create_player("new", {}, {});
    other.member.push();
    bus.settle();
    EXPECT_EQ(joiner.session.join_result(), renames ? Result::kUnanswered : Result::kOk);
    EXPECT_EQ(joiner.snapshot() == host.snapshot(), !renames);
  }
}

TEST_F(Sessions, AStockOnlookerHearsOfTheCountAndAFloodOfQuestionsGetsFewAnswers) {
  Session& host = member().session;
  Bus::Member& stock = bus.add();
  for (int i = 0; i < 1000; ++i) say(stock, "01");
  EXPECT_EQ(received(stock).size(), Session::kMaxHereOps);
  host.create_player("second", {}, {});
  bus.settle();
  const auto is_session = [](const Bytes& payload) { return payload[0] == 2; };
  const auto announced = std::ranges::find_if(stock.received, is_session);
  ASSERT_NE(announced, stock.received.end());
  EXPECT_EQ(std::get<sessions::Op>(decode(kDirectPlay, *announced)).description.players, 2U);
}

TEST(SessionOps, CarryACarStateAsItsVectorSays) {
  const sessions::Op op{
      .kind = sessions::Op::Kind::kMessage, .id = 0x10001, .data = join({hex("0b 00"), Bytes(30)})};
  const Bytes bytes = join({hex("0a 01 00 01 00 00 00 00 00 20 00 0b 00"), Bytes(30)});
  EXPECT_EQ(encode(kDirectPlay, op), bytes);
  EXPECT_EQ(std::get<sessions::Op>(decode(kDirectPlay, bytes)), op);
}

TEST_F(Sessions, GuessingPasswordsIsSlowAndTheOthersDoNotSeeThem) {
  add().session.create({}, "secret");
  Bus::Member& guesser = bus.add();
  for (int i = 0; i < 100; ++i) say(guesser, kJoinColin);
  EXPECT_EQ(received(guesser).size(), 1U + Session::kMaxJoins);
  EXPECT_EQ(enter(add(), "secret"), Result::kOk);
  for (const Bytes& payload : guesser.received)
    EXPECT_EQ(text_of(payload).find("secret"), std::string_view::npos);
}

TEST_F(Sessions, IdsSkipZeroAndThoseInUseAndABackloggedLinkRefuses) {
  SessionPeer& host = member();
  for (int i = 0; i < 600; ++i) {
    const Id id = std::get<Id>(host.session.create_player("", "", {}));
    ASSERT_TRUE(id > 0x10001 && id <= 0x100FF);
    host.session.destroy_player(id);
  }
  host.member.claimed_backlog = Session::kMaxBacklog;
  EXPECT_EQ(host.session.send(0x10001, 0, {}), Result::kBusy);
}

TEST(SessionSchedules, SurvivorsAgreeOnOneHostAndOneRoster) {
  const uint64_t count = schedule_count(400);
  for (const sessions::Dialect* dialect : {&kDirectPlay, &kActivenet}) {
    SessionStats stats;
    for (uint64_t seed = 0; seed < count; ++seed)
      ASSERT_EQ(run_session_schedule(*dialect, seed, stats), "") << seed;
    EXPECT_GT(std::min({stats.members / 4, stats.elections, stats.messages / 10, stats.full}), count);
    // Nobody poses as a host. An alias needs a host to crash before it has answered a newcomer.
    EXPECT_LT(50 * stats.aliased, stats.listed);
  }
}

}  // namespace
}  // namespace relan::test::session_test
