// A member's link goes down and comes back, in a simulated room.
#include <gtest/gtest.h>

#include "support/sim_member.h"

namespace relan::test::resume_test {
namespace {

using namespace std::chrono_literals;
using State = transport::RoomConnection::State;

class Resume : public testing::Test {
 protected:
  explicit Resume(const sim::Options& options = {}) : room(options) {
    ann.take_member_changes();
    bob.take_member_changes();
  }

  // Both members send a datagram every 20 ms. Returns the time until one has arrived in each direction.
  Duration time_to_traffic() {
    const Time start = room.now();
    ann.datagrams.clear();
    bob.datagrams.clear();
    while ((ann.datagrams.empty() || bob.datagrams.empty()) && room.now() - start < 60s) talk_for(20ms);
    return room.now() - start;
  }

  void talk_for(Duration time) {
    for (const Time end = room.now() + time; room.now() < end; room.run_for(20ms)) {
      ann.send(1, {bob.address(), 1}, {});
      bob.send(1, {ann.address(), 1}, {});
    }
  }

  SimRoom room;
  SimMember& ann = add_member(room, "ann");
  SimMember& bob = add_member(room, "bob", {.delay = 30ms});
};

TEST_F(Resume, AfterAResetTheOthersSeeAwayAndBackAndNoLeave) {
  bob.path().cut();
  EXPECT_LT(time_to_traffic(), 200ms);
  EXPECT_EQ(ann.take_member_changes(), (Lines{"away 10.0.0.2 bob", "back 10.0.0.2 bob"}));
  EXPECT_EQ(bob.take_member_changes(), Lines{});
}

TEST_F(Resume, TrafficFlowsWithinASecondOfThePathsReturnHoweverLongItWasDown) {
  for (Duration outage = 700ms; outage < 25s; outage += outage / 4) {
    bob.path().go_down();
    talk_for(outage);
    bob.path().restore(false);
    EXPECT_LT(time_to_traffic(), 1s) << outage.count();
    talk_for(1s);
  }
  for (const std::string& line : ann.take_member_changes()) EXPECT_FALSE(line.starts_with("left"));
}

TEST_F(Resume, ALinkThatIsDeadOneWayIsReplaced) {
  for (Pipe Wire::* direction : {&Wire::up, &Wire::down}) {
    (bob.wire().*direction).set_stalled(true);
    EXPECT_LT(time_to_traffic(), 3s);
    talk_for(1s);
  }
}

TEST_F(Resume, AStreamSurvivesManyCuts) {
  SimMember::Socket& out = bob.connect(1, {ann.address(), 2});
  bob.write(out, noise(3 * kMiB, 1));
  room.settle();
  SimMember::Socket& in = ann.sockets.at(0);
  ann.write(in, noise(3 * kMiB, 2));
  size_t cuts = 0;
  for (; cuts < 500 && in.received.size() + out.received.size() < 6 * kMiB; ++cuts) {
    (cuts % 2 == 0 ? ann : bob).path().cut();
    room.run_for(150ms);
  }
  EXPECT_GT(cuts, 5U);
  EXPECT_TRUE(in.received == noise(3 * kMiB, 1));
  EXPECT_TRUE(out.received == noise(3 * kMiB, 2));
}

TEST_F(Resume, ALinkThatSpeaksAgainIsKept) {
  bob.path().go_down();
  room.run_for(3s);
  const Wire* first = &bob.wire();
  bob.path().restore(true);
  room.run_for(5s);
  EXPECT_FALSE(first->up.ended());
  EXPECT_EQ(ann.take_member_changes(), (Lines{"away 10.0.0.2 bob", "back 10.0.0.2 bob"}));
}

TEST_F(Resume, ASlowLinkIsNotTakenForADeadOne) {
  SimMember& slow = add_member(room, "slow", {.delay = 600ms, .bytes_per_second = 2000, .max_chunk = 500});
  room.run_for(5s);
  // Each of these takes 30 s to cross.
  for (SimMember* from : {&ann, &slow}) from->send(1, {kLimitedBroadcast, 1}, Bytes(60'000));
  room.run_for(40s);
  EXPECT_EQ(slow.datagrams.size() + ann.datagrams.size(), 2U);
  EXPECT_EQ(slow.path().dials, 1U);
  for (const std::string& line : ann.take_member_changes()) EXPECT_FALSE(line.starts_with("away"));
}

TEST_F(Resume, WorksWhereARoundTripIsLongerThanTheSilence) {
  bob.path().shape.delay = 1500ms;
  bob.path().cut();
  EXPECT_LT(time_to_traffic(), 10s);
}

TEST_F(Resume, AnIdleRoomLastsTenMinutesOnOrdinaryMessagesAlone) {
  room.run_for(10min);
  EXPECT_EQ(ann.path().dials + bob.path().dials, 2U);
  EXPECT_EQ(ann.take_member_changes(), Lines{});
}

TEST_F(Resume, ASeatIsHeldForTheTimeThatItsMemberChose) {
  SimMember& cat = room.add<SimMember>("cat", Shape{}, 5);
  room.settle();
  cat.path().go_down();
  cat.path().cut();
  room.run_for(4900ms);
  EXPECT_EQ(ann.take_member_changes(), (Lines{"joined 10.0.0.3 cat", "away 10.0.0.3 cat"}));
  EXPECT_EQ(add_member(room, "dan").address(), ipv4(10, 0, 0, 4));
  room.run_for(300ms);
  EXPECT_EQ(ann.take_member_changes().back(), "left 10.0.0.3 cat");
  EXPECT_EQ(cat.transport().state(), State::kRejoining);
  EXPECT_EQ(room.relay().drops().summary(), " hold_expired=1");

  room.run_for(10min);
  EXPECT_LT(cat.path().dials, 400U);
  cat.path().restore(false);
  room.run_for(3s);
  EXPECT_EQ(ann.take_member_changes(), Lines{"joined 10.0.0.3 cat"});
}

TEST_F(Resume, AHoldThatEndsWhileResumeIsUnansweredSpinsNoLoop) {
  SimMember& cat = room.add<SimMember>("cat", Shape{.delay = 400ms}, 1);
  room.run_for(2s);
  cat.path().cut();
  ASSERT_TRUE(room.run_until([&] { return cat.transport().resuming(); }));
  cat.path().go_down();
  room.run_for(5s);
  EXPECT_EQ(cat.transport().state(), State::kRejoining);
}

TEST_F(Resume, ACleanExitFreesTheSeatAtOnce) {
  bob.transport().leave(room.now());
  room.settle();
  EXPECT_EQ(ann.take_member_changes(), Lines{"left 10.0.0.2 bob"});
}

TEST_F(Resume, WhatWasWrittenBeforeAnExitCrossesAnOutage) {
  SimMember::Socket& out = bob.connect(1, {ann.address(), 2});
  room.settle();
  bob.path().go_down();
  bob.write(out, noise(20'000, 1));
  bob.transport().leave(room.now());
  room.run_for(8s);
  bob.path().restore(false);
  room.run_for(1s);
  EXPECT_TRUE(ann.sockets.at(0).received == noise(20'000, 1));
  EXPECT_EQ(ann.take_member_changes().back(), "left 10.0.0.2 bob");
  EXPECT_EQ(bob.transport().state(), State::kEnded);
}

TEST_F(Resume, AfterARestartMembersKeepTheirAddressesAndStreamsReset) {
  const SimMember::Socket& out = bob.connect(1, {ann.address(), 2});
  room.settle();
  ann.path().go_down();
  room.restart_relay();
  room.run_for(1s);
  EXPECT_EQ(bob.address(), ipv4(10, 0, 0, 2));
  EXPECT_EQ(bob.state(out), lan::Streams::State::kReset);
  ann.path().restore(false);
  EXPECT_LT(time_to_traffic(), 1s);
  EXPECT_EQ(ann.address(), ipv4(10, 0, 0, 1));
}

TEST_F(Resume, AMemberWhoseAddressWasTakenDoesNotTakeAnothers) {
  for (SimMember* member : {&ann, &bob}) member->path().go_down();
  room.restart_relay();
  EXPECT_EQ(add_member(room, "new").address(), ipv4(10, 0, 0, 1));
  for (SimMember* member : {&ann, &bob}) {
    member->path().restore(false);
    room.run_for(1s);
  }
  EXPECT_EQ(ann.address(), ipv4(10, 0, 0, 32));
  EXPECT_EQ(bob.address(), ipv4(10, 0, 0, 2));
}

struct ResumeWithSmallQueues : Resume {
  ResumeWithSmallQueues() : Resume({.limits = {.max_queue_bytes = 100 * kKiB}}) {}
};

TEST_F(ResumeWithSmallQueues, OverflowingAHeldQueueFreesTheSeatAtOnce) {
  bob.path().go_down();
  bob.path().cut();
  ann.transport().send(room::Class::kOrdered, 1, {}, Bytes(101 * kKiB), room.now());
  room.settle();
  EXPECT_EQ(ann.take_member_changes(), (Lines{"away 10.0.0.2 bob", "left 10.0.0.2 bob"}));
  EXPECT_EQ(room.relay().drops().summary(), " queue_overflow=1");
}

struct ResumeOnAStockRelay : Resume {
  ResumeOnAStockRelay() : Resume({.stock_relay = true}) {}
};

TEST_F(ResumeOnAStockRelay, IsARejoin) {
  room.run_for(1min);
  EXPECT_EQ(room.relay().drops().summary(), "") << "no heartbeat was sent unconfirmed";
  bob.path().cut();
  room.run_for(1s);
  EXPECT_EQ(ann.take_member_changes(), (Lines{"left 10.0.0.2 bob", "joined 10.0.0.2 bob"}));
}

}  // namespace
}  // namespace relan::test::resume_test
