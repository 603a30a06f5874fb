// Lockstep matches on a Bus: hashes, sumo's protocol, replays, and messages from non-players.
#include <gmock/gmock.h>

#include <bit>

#include "core/bytes/checksum.h"
#include "core/netcode/sumo.h"
#include "support/bytes.h"
#include "support/match_peer.h"
#include "support/schedules.h"

namespace relan::test::lockstep_test {
namespace {

using netcode::Desync;
using netcode::Match;
using testing::HasSubstr;

class Matches : public testing::Test {
 protected:
  MatchPeer& add(bool spectator = false, const std::string& version = "1") {
    MatchPeer& peer = peers.emplace_back(
        bus, netcode::Lockstep::Options{
                 {.version = version, .max_players = 3, .start_with = 2, .delay = delay}, "x", spectator});
    bus.settle();
    return peer;
  }

  void run(int ticks) {
    for (int i = 0; i < ticks; ++i) {
      for (MatchPeer& peer : peers) peer.tick(20);
      bus.settle();
    }
  }

  Bus bus;
  std::list<MatchPeer> peers;
  uint8_t delay = 2;
};

TEST_F(Matches, AFlippedBitIsReportedWithItsFrameAndItsPlayer) {
  const std::array all{&add(), &add(), &add(), &add(true)};
  all[1]->faulty_frame = 47;
  run(60);
  for (MatchPeer* peer : all) {
    const Desync expected{
        .frame = 47, .odd = peer == all[1] ? 0U : 2U, .we_diverged = peer == all[1], .certain = true};
    EXPECT_EQ(peer->match.desync_detector().desync(), expected);
  }
}

TEST_F(Matches, TwoPlayersCannotTellWhichIsRight) {
  MatchPeer& first = add();
  add().faulty_frame = 0;
  run(30);
  EXPECT_EQ(first.match.desync_detector().desync(), (Desync{.frame = 0, .odd = 2}));
}

TEST_F(Matches, SaysWhomItWaitsForUntilThatOneLeaves) {
  MatchPeer& first = add();
  add();
  MatchPeer& last = add();
  MatchPeer& waiting = add();
  run(10);
  EXPECT_FALSE(waiting.match.own_slot());
  for (int i = 0; i < 10; ++i, bus.settle()) {
    first.tick(20);
    std::next(peers.begin())->tick(20);
  }
  EXPECT_EQ(first.match.waiting_for(), 4U);
  const uint32_t stalled = first.match.next_frame();
  bus.remove(last.member);
  peers.erase(std::next(peers.begin(), 2));
  run(10);
  netcode::InputFrame frame;
  waiting.match.log().fill(stalled, frame);
  EXPECT_EQ(frame.left, 4U);
  EXPECT_EQ(waiting.match.own_slot(), 2);
  EXPECT_GT(waiting.match.next_frame(), stalled + 5);
}

TEST_F(Matches, AFlipAfterTheLastWholeBatchIsReportedToo) {
  MatchPeer& first = add();
  add().faulty_frame = 35;
  while (first.match.next_frame() < 40) run(1);
  bus.now += netcode::Lockstep::kPingInterval;
  bus.settle();
  EXPECT_EQ(first.match.desync_detector().desync(), (Desync{.frame = 35, .odd = 2}));
}

TEST_F(Matches, ALatecomerWhoStaysADelayBehindGetsASlot) {
  delay = 100;
  add();
  add();
  run(20);
  MatchPeer& late = add();
  for (int i = 0; i < 3; ++i, bus.settle()) late.tick(late.match.ready() - delay);
  EXPECT_EQ(late.match.own_slot(), 2);
}

TEST_F(Matches, OneWhoIsAwayIsNotAdmittedAndOneWhoNeverPlaysAddsNoFrames) {
  MatchPeer& leader = add();
  leader.match.start();
  const MatchPeer& spectator = add(true);
  run(5);
  MatchPeer& late = peers.emplace_back(bus, netcode::Lockstep::Options{{.version = "1"}});
  leader.member.pull();
  leader.match.handle_presence(late.member.index, true);
  bus.settle();
  EXPECT_FALSE(late.match.own_slot());
  leader.match.handle_presence(late.member.index, false);
  bus.settle();
  ASSERT_TRUE(late.match.own_slot());

  const uint32_t last = leader.match.log().complete();
  bus.remove(leader.member);
  peers.pop_front();
  bus.settle();
  EXPECT_EQ(spectator.match.log().complete(), last);
}

TEST_F(Matches, NoStrangerKeepsANewcomerFromFoundingOrJoining) {
  Bus::Member& untagged = bus.add();
  MatchPeer& founder = peers.emplace_back(bus, netcode::Lockstep::Options{{.version = "1"}});
  founder.match.handle_data(untagged.index, hex("28"));
  bus.settle();
  ASSERT_EQ(founder.match.state(), Match::State::kLobby);

  Bus::Member& tagged = bus.add(0x20);
  MatchPeer& late = peers.emplace_back(bus, netcode::Lockstep::Options{{.version = "1"}});
  late.member.pull();
  late.member.push();
  tagged.pull();
  const Bytes to_and_search =
      join({Bytes{late.member.index}, ByteView(tagged.received.back()).subspan(1, 4)});
  late.match.handle_data(untagged.index, join({hex("23"), to_and_search, hex("00 00")}));
  late.match.handle_data(tagged.index, join({hex("22"), to_and_search, hex("00 01")}));
  bus.settle();
  EXPECT_EQ(late.match.own_slot(), 1);
}

TEST_F(Matches, AnotherVersionIsRefused) {
  add();
  const Match& other = add(false, "2").match;
  EXPECT_EQ(other.state(), Match::State::kEnded);
  EXPECT_THAT(other.failure(), HasSubstr("version '1'"));
}

TEST_F(Matches, ShortOversizedAndOutOfRoleMessagesChangeNothing) {
  MatchPeer& leader = add();
  MatchPeer& player = add();
  MatchPeer& spectator = add(true);
  run(5);
  const netcode::InputHistory before = leader.match.log();
  Bytes next{0x26};
  LittleWriter(next).u32(before.spans[1].end).u32(7);
  const auto expect_no_change = [&](MatchPeer& sender, const Bytes& payload) {
    sender.member.send(room::Class::kOrdered, room::kEveryone, payload);
    bus.settle();
    EXPECT_EQ(leader.match.log(), before) << spaced(payload);
  };
  expect_no_change(spectator, next);
  expect_no_change(spectator, hex("27 00 00 00 00 ff ff ff ff"));
  for (size_t size = 0; size < next.size(); ++size)
    expect_no_change(player, copy(ByteView(next).first(size)));
  expect_no_change(player, join({next, hex("00")}));
  for (const char* bytes :
       {"26 00 00 00 00 07 00 00 00", "26 ff 00 00 00 07 00 00 00", "25 02 01 00 00 00 02 ff 00 00 00",
        "24 01 00 00 00 00 00", "27 ff 00 00 00 01 00 00 00"}) {
    expect_no_change(player, hex(bytes));
  }
  EXPECT_FALSE(leader.match.desync_detector().desync());
  EXPECT_EQ(leader.match.drops().summary(), " malformed_op=9 other_protocol=1 out_of_role=4 out_of_order=3");
}

TEST_F(Matches, ADamagedReplayGetsAClearError) {
  add();
  add();
  run(5);
  const Bytes replay = peers.front().match.save();
  const auto error_of = [](ByteView bytes, std::string_view version = "1") {
    const auto loaded = Match::load(bytes, version);
    return loaded.index() == 0 ? "" : std::get<std::string>(loaded);
  };
  EXPECT_EQ(error_of(replay), "");
  EXPECT_THAT(error_of(replay, "2"), HasSubstr("version '1'"));
  for (size_t at = 0; at < replay.size(); ++at) {
    Bytes damaged = replay;
    damaged[at] ^= 0x10;
    EXPECT_THAT(error_of(damaged), HasSubstr(at < 13 ? "not a replay" : at < 15 ? "newer build" : "damaged"));
    EXPECT_THAT(error_of(ByteView(replay).first(at)), HasSubstr(at < 13 ? "not a replay" : "cut short"));
  }
}

// The hash of sumo's state, which ignores input during the countdown of 120 frames.
uint32_t sumo_hash(uint32_t frames) {
  Bytes state;
  LittleWriter writer(state);
  writer.u32(frames).u32(0).u32(frames / 120).u32(frames % 120).u32(UINT32_MAX).bytes(Bytes(8));
  for (const float x : {-4.0F, 4.0F}) writer.u32(std::bit_cast<uint32_t>(x)).bytes(Bytes(32));
  return fnv1a(state);
}

TEST(Sumo, SpeaksItsVectors) {
  EXPECT_EQ(sumo_hash(0), 0x791E3631U);
  Bus bus;
  Bus::Member& member = bus.add();
  netcode::SumoMatch match(member, "");
  bus.attach(member, match);
  EXPECT_EQ(match.state(), Match::State::kJoining);
  Bus::Member& stock = bus.add();
  netcode::InputFrame frame;
  for (uint32_t number = 0; number < 120; ++number) {
    Bytes input{0x01};
    LittleWriter(input).u32(number + 4).u16(0x11);
    stock.send(room::Class::kOrdered, room::kEveryone, input);
    // The stock peer drops a hash that arrives early, whereas SumoMatch keeps the hash.
    if (number == 116) stock.send(room::Class::kOrdered, room::kEveryone, hex("02 78 00 00 00 b8 01 75 9a"));
    bus.settle();
    ASSERT_EQ(match.wanted_input(), number + 4);
    match.give_input(std::array{0x11U});
    match.take_frame(frame);
    ASSERT_EQ(frame.inputs[1][0], number < 4 ? 0U : 0x11U);
    match.give_hash(sumo_hash(number + 1));
  }
  bus.settle();
  EXPECT_EQ(spaced(stock.received.front()), "01 04 00 00 00 11 00");
  EXPECT_EQ(spaced(stock.received.back()), "02 78 00 00 00 b8 01 75 9b");
  EXPECT_EQ(match.desync_detector().desync(), (Desync{.frame = 119, .odd = 2}));
  bus.remove(stock);
  bus.settle();
  EXPECT_EQ(match.ready(), 4U);
}

TEST(MatchSchedules, SurvivorsHaveOneLogAndGoOn) {
  const uint64_t count = schedule_count(200);
  MatchStats stats;
  for (uint64_t seed = 0; seed < count; ++seed) ASSERT_EQ(run_match_schedule(seed, stats), "") << seed;
  // A newcomer's first input fell due while the match waited for nobody else.
  EXPECT_EQ(run_match_schedule(1217, stats), "");
  EXPECT_GT(std::min(stats.frames / 50, stats.late_joins / 4), count);
}

TEST(MatchSchedules, SurvivorsOfFreezesHaveOneLogAndGoOn) {
  const uint64_t count = schedule_count(200);
  MatchStats stats;
  for (uint64_t seed = 0; seed < count; ++seed) ASSERT_EQ(run_freeze_schedule(seed, stats), "") << seed;
  // A player froze between its WARN and its KEEP. Two players dropped each other as a link went down. A
  // stalled leader answered a newcomer. A DROP was held back.
  for (const uint64_t seed : {1233U, 1001U, 6446U, 2635U, 3750U, 509U, 1861U, 1903U})
    EXPECT_EQ(run_freeze_schedule(seed, stats), "") << seed;
  EXPECT_GT(stats.drops, count / 2);
  EXPECT_GT(stats.thaws, stats.drops + count);
}

}  // namespace
}  // namespace relan::test::lockstep_test
