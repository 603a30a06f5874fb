// Lockstep on a Bus and a fake clock: members that stop, and members that lie to a newcomer.
#include <gmock/gmock.h>

#include "core/netcode/sumo.h"
#include "support/bytes.h"
#include "support/match_peer.h"

namespace relan::test::lockstep_stalls_test {
namespace {

using namespace std::chrono_literals;
using netcode::InputHistory;
using netcode::Lockstep;
using netcode::Match;

constexpr Duration kPatience = 10s;
constexpr Duration kStep = 100ms;

class Stalls : public testing::Test {
 protected:
  MatchPeer& add(bool spectator = false, uint8_t start_with = 1) {
    MatchPeer& peer = peers.emplace_back(
        bus, Lockstep::Options{
                 {.max_players = 4, .start_with = start_with, .delay = 2}, "x", spectator, kPatience});
    run(1s);
    return peer;
  }

  void run(Duration duration) {
    for (const Time end = bus.now + duration; bus.now < end;) {
      bus.now += kStep;
      for (MatchPeer& peer : peers) {
        if (bus.now < peer.frozen_until) continue;
        const bool is_cut = bus.now < peer.cut_until;
        peer.member.pull(is_cut ? 0 : SIZE_MAX);
        peer.tick(SIZE_MAX);
        if (!is_cut) peer.member.push();
      }
    }
  }

  void freeze(MatchPeer& peer, Duration duration = 1h) const { peer.frozen_until = bus.now + duration; }

  void remove(MatchPeer& peer) {
    bus.remove(peer.member);
    peers.remove_if([&](const MatchPeer& one) { return &one == &peer; });
  }

  // Expects that these members run on, in one match of `players`, with the same states.
  void expect_together(const std::vector<MatchPeer*>& members, int players) {
    const uint32_t before = members.front()->match.next_frame();
    run(2s);
    EXPECT_GT(members.front()->match.next_frame(), before + 5);
    const auto& expected = members.front()->match.desync_detector().own();
    for (const MatchPeer* member : members) {
      EXPECT_EQ(member->match.failure(), "");
      EXPECT_EQ(std::ranges::count(member->match.log().spans, true, &netcode::PlayerSpan::open), players);
      EXPECT_EQ(member->match.desync_detector().own().at(before + 1), expected.at(before + 1));
    }
  }

  static bool was_dropped(const MatchPeer& peer) {
    return !peer.match.failure().empty() && peer.match.failure_kind() == Match::Failure::kDropped;
  }

  // Returns the `to` and `search` fields for an answer to the last HELLO that `member` received.
  static Bytes address_of_hello(Bus::Member& member, const MatchPeer& newcomer) {
    member.pull();
    const auto hello = std::find_if(member.received.rbegin(), member.received.rend(),
                                    [](const Bytes& payload) { return payload.front() == 0x20; });
    return join({Bytes{newcomer.member.index}, ByteView(*hello).subspan(1, 4)});
  }

  Bus bus;
  std::list<MatchPeer> peers;
};

TEST_F(Stalls, AFrozenLeaderIsDroppedOnTimeIsToldAndCanJoinAgain) {
  MatchPeer& leader = add();
  const std::vector rest{&add(), &add(), &add(true)};
  freeze(leader, 20s);
  run(kPatience - 1s);
  EXPECT_EQ(rest[0]->match.waiting_for(), 1U);
  EXPECT_LE(rest[0]->match.time_left(leader.member.index).value(), 1500ms);
  run(2s);
  expect_together(rest, 2);
  run(10s);
  EXPECT_TRUE(was_dropped(leader));
  remove(leader);
  expect_together({rest[0], rest[1], &add()}, 3);
}

TEST_F(Stalls, TwoThatFreezeAreDroppedTogetherAndNewcomersStillJoin) {
  const std::array all{&add(), &add(), &add()};
  freeze(*all[0]);
  run(kStep);
  freeze(*all[1]);
  run(kPatience + Lockstep::kGrace + 1s);
  expect_together({all[2]}, 1);
  MatchPeer& late = add();
  run(Lockstep::kWitnessTimeout);
  expect_together({all[2], &late}, 2);
}

TEST_F(Stalls, TheOthersAgreeWheneverAPlayerThaws) {
  const std::vector rest{&add(), &add(), &add(true)};
  int dropped = 0;
  for (Duration length = kPatience - Lockstep::kGrace - 500ms; length < kPatience + 1s; length += kStep) {
    MatchPeer& sleeper = add();
    freeze(sleeper, length);
    run(length - kStep);
    // The thawed game acts before it reads what happened meanwhile.
    sleeper.member.pull(8);
    sleeper.tick(SIZE_MAX);
    sleeper.member.push();
    run(2s);
    dropped += was_dropped(sleeper) ? 1 : 0;
    expect_together(rest, was_dropped(sleeper) ? 2 : 3);
    remove(sleeper);
  }
  EXPECT_THAT(dropped, testing::AllOf(testing::Gt(3), testing::Lt(15)));
}

TEST_F(Stalls, APlayerWhoseLinkIsDownDropsNobody) {
  MatchPeer& cut = add();
  MatchPeer& healthy = add();
  cut.cut_until = bus.now + 25s;
  run(1s);
  cut.match.handle_presence(cut.member.index, true);
  run(24s - kStep);
  EXPECT_EQ(cut.match.waiting_for(), 2U);
  cut.match.handle_presence(cut.member.index, false);
  run(1s);
  EXPECT_TRUE(was_dropped(cut));
  expect_together({&healthy}, 1);
}

TEST_F(Stalls, NorDoesOneWhoCannotTellThatItsLinkIsDown) {
  MatchPeer& cut = add();
  const std::vector rest{&add(), &add()};
  cut.cut_until = bus.now + 25s;
  run(26s);
  EXPECT_TRUE(was_dropped(cut));
  expect_together(rest, 2);
}

TEST_F(Stalls, APlayerWhoAskedToStayIsWaitedForAlsoByANewcomer) {
  MatchPeer& leader = add();
  MatchPeer& loading = add();
  loading.match.stay(60s);
  run(kStep);
  freeze(loading, 55s);
  MatchPeer& late = add();
  run(55s);
  expect_together({&leader, &loading, &late}, 3);
  freeze(loading);
  run(kPatience + 1s);
  expect_together({&leader, &late}, 2);
}

TEST_F(Stalls, APlayerWhoDropsAHealthyOneIsOutInstead) {
  const std::vector honest{&add(), &add(), &add(true)};
  MatchPeer& liar = add();
  run(5s);
  liar.member.pull();
  const netcode::PlayerSpan& victim = liar.match.log().spans[0];
  for (const uint8_t verdict : {uint8_t{0}, uint8_t{2}}) {
    Bytes stall{0x2b, verdict, victim.index};
    LittleWriter(stall).u32(victim.ticket).u32(victim.end);
    liar.member.send(room::Class::kOrdered, room::kEveryone, stall);
  }
  liar.member.push();
  run(1s);
  expect_together(honest, 2);
}

TEST_F(Stalls, AFrozenMemberDelaysANewMatchOnlyForItsPatience) {
  MatchPeer& frozen = add();
  MatchPeer& spectator = add(true);
  freeze(frozen, 30s);
  MatchPeer& late = add();
  run(kPatience);
  EXPECT_EQ(spectator.match.failure_kind(), Match::Failure::kLost);
  remove(spectator);
  run(1s);
  expect_together({&late}, 1);
  run(20s);
  EXPECT_TRUE(was_dropped(frozen));
  expect_together({&late}, 1);
}

TEST_F(Stalls, AMatchThatAskedToStayOutlastsOneCreatedMeanwhile) {
  MatchPeer& loading = add();
  loading.match.stay(60s);
  freeze(loading, 30s);
  MatchPeer& late = add();
  run(kPatience + 1s);
  MatchPeer& later = add();
  run(20s);
  EXPECT_TRUE(was_dropped(late) && was_dropped(later));
  remove(late);
  remove(later);
  expect_together({&loading, &add()}, 2);
}

TEST_F(Stalls, ANewcomerWithLessPatienceDoesNotEndAMatchThatIsLoading) {
  const std::vector players{&add(), &add()};
  for (MatchPeer* player : players) freeze(*player, kPatience - 2s);
  MatchPeer& hasty = peers.emplace_back(bus, Lockstep::Options{.patience = Match::kMinPatience});
  run(Match::kMinPatience + 1s);
  ASSERT_TRUE(hasty.match.own_slot());
  run(3s);
  EXPECT_TRUE(was_dropped(hasty));
  remove(hasty);
  expect_together(players, 2);
}

TEST_F(Stalls, TheEndOfAStayLeavesThePlayersWholePatienceButOnlyOnce) {
  MatchPeer& leader = add();
  MatchPeer& loading = add();
  const auto end_stay = [&] {
    loading.match.stay(0s);
    loading.member.push();
  };
  loading.match.stay(60s);
  run(kStep);
  freeze(loading);
  run(30s);
  end_stay();
  run(kPatience - 4s);
  end_stay();
  run(3s);
  EXPECT_EQ(leader.match.waiting_for(), 2U);
  run(2s);
  expect_together({&leader}, 1);
}

TEST_F(Stalls, TheEndOfAStayDoesNotYieldToAMatchCreatedDuringIt) {
  MatchPeer& loading = add();
  loading.match.stay(60s);
  freeze(loading, 30s);
  MatchPeer& late = add();
  run(29s - kStep);
  loading.match.stay(0s);
  run(1s);
  EXPECT_TRUE(was_dropped(late));
  remove(late);
  expect_together({&loading}, 1);
}

TEST_F(Stalls, SilenceInTheLobbyDoesNotCountTowardsADrop) {
  MatchPeer& leader = add(false, 3);
  MatchPeer& silent = add();
  freeze(silent, 3 * kPatience - 1s);
  run(2 * kPatience);
  MatchPeer& third = add();
  run(kPatience);
  expect_together({&leader, &silent, &third}, 3);
}

TEST_F(Stalls, AFrozenLeaderDoesNotKeepNewcomersOutOfTheLobby) {
  MatchPeer& leader = add(false, 3);
  MatchPeer& second = add();
  freeze(leader);
  const std::array late{&add(), &add()};
  run(kPatience + 2s);
  expect_together({&second, late[0], late[1]}, 3);
}

TEST_F(Stalls, AMemberWhoPosesAsTheLeaderNeitherRefusesNorMisleadsANewcomer) {
  MatchPeer& gone = add();
  const std::array players{&add(), &add()};
  remove(gone);
  Bus::Member& poser = bus.add(0x20);  // has the lowest index
  Bytes false_log{1};
  LittleWriter writer(false_log);
  InputHistory({.seed = 1}).write(writer);
  for (const auto& [op, rest] : {std::pair(hex("23"), hex("01 00 39")), std::pair(hex("22"), false_log)}) {
    MatchPeer& late = peers.emplace_back(bus, Lockstep::Options{});
    late.member.pull();
    late.member.push();
    poser.send(room::Class::kOrdered, late.member.index, join({op, address_of_hello(poser, late), rest}));
    poser.push();
    late.member.pull();
    run(2s);
    expect_together({players[0], players[1], &late}, 3);
    remove(late);
  }
}

TEST_F(Stalls, AMemberWhoKeepsJoiningDoesNotUseUpTheAdmissions) {
  MatchPeer& leader = add();
  Bus::Member* churner = nullptr;
  for (uint32_t ticket = 1; ticket <= InputHistory::kUnpacedSpans + 20; ++ticket) {
    churner = &bus.add(0x20);
    Bytes ask{0x24};
    LittleWriter(ask).u32(ticket).blob({});
    leader.match.handle_joined({.index = churner->index, .tag = 0x20});
    leader.match.handle_data(churner->index, ask);
    leader.member.pull();
    Bytes input{0x26};
    LittleWriter(input).u32(leader.match.log().spans.back().end).u32(0);
    leader.match.handle_data(churner->index, input);
    bus.remove(*churner);
    leader.member.pull();
  }
  leader.member.push();
  ASSERT_EQ(leader.match.log().spans.size(), InputHistory::kUnpacedSpans);
  MatchPeer& late = add();
  for (int second = 0; second < 60 && !late.match.own_slot(); ++second) run(1s);
  EXPECT_TRUE(late.match.own_slot());
  EXPECT_LE(leader.match.log().span_allowance(leader.match.log().max_frames()), InputHistory::kMaxSpans);
}

TEST_F(Stalls, ARenameReachesPlayersAndNewcomers) {
  MatchPeer& first = add();
  add().match.rename("Ben");
  const MatchPeer& late = add();
  EXPECT_EQ(first.match.log().spans[1].name, "Ben");
  EXPECT_EQ(late.match.log().spans[1].name, "Ben");
}

TEST_F(Stalls, ASumoMatchEndsWhenTheOpponentStops) {
  Bus::Member& member = bus.add();
  netcode::SumoMatch match(member, "", kPatience);
  bus.attach(member, match);
  bus.add();
  bus.settle();
  for (netcode::InputFrame frame; match.ready() > 0; match.give_hash(0)) match.take_frame(frame);
  const Time start = bus.now;
  for (; match.failure().empty() && bus.now < start + 1min; bus.now += kStep) bus.settle();
  EXPECT_EQ(bus.now, start + kPatience + kStep);
  EXPECT_EQ(match.failure_kind(), Match::Failure::kLost);
}

}  // namespace
}  // namespace relan::test::lockstep_stalls_test
