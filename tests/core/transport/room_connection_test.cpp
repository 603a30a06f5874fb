// Joining, keeping and losing a membership, in a simulated room.
#include <gtest/gtest.h>

#include "support/sim_member.h"
#include "support/stock_peer.h"

namespace relan::test::room_connection_test {
namespace {

using namespace std::chrono_literals;
using Kind = link::Failure::Kind;
using State = transport::RoomConnection::State;

TEST(RoomConnection, GetsTheExtrasOnlyFromOurRelay) {
  for (const bool stock : {false, true}) {
    SimRoom room({.stock_relay = stock});
    auto& ann = add_member(room, "ann");
    EXPECT_EQ(ann.transport().state(), State::kInRoom);
    EXPECT_EQ(ann.transport().extended(), !stock);
    EXPECT_EQ(to_string(ann.address()), "10.0.0.1");
  }
}

TEST(RoomConnection, SaysThatTheRoomIsFull) {
  SimRoom room({.limits = {.max_peers = 1}});
  auto& ann = add_member(room, "ann");
  auto& bob = add_member(room, "bob");
  EXPECT_EQ(bob.transport().state(), State::kEnded);
  EXPECT_EQ(bob.transport().failure().value().kind, Kind::kRoomFull);
  EXPECT_EQ(ann.take_member_changes(), Lines{});
}

TEST(RoomConnection, GivesUpWithoutAnAnswer) {
  SimRoom room;
  auto& ann = room.add<SimMember>("ann");
  ann.wire().set_stalled(true);
  const Time start = room.now();
  ASSERT_TRUE(room.run_until([&] { return ann.transport().state() == State::kEnded; }));
  EXPECT_LE(room.now() - start, transport::RoomConnection::kJoinTimeout);
  EXPECT_EQ(ann.transport().failure().value().kind, Kind::kUnreachable);
}

TEST(RoomConnection, KeepsAQuietSeat) {
  SimRoom room;
  auto& ann = add_member(room, "ann");
  room.run_for(10min);
  EXPECT_TRUE(ann.stack().online());
  EXPECT_EQ(room.relay().drops().summary(), "");
}

TEST(RoomConnection, ALinkThatStaysDownEndsItForBothSides) {
  SimRoom room;
  auto& ann = add_member(room, "ann");
  auto& bob = add_member(room, "bob");
  bob.vanish();
  EXPECT_EQ(bob.transport().failure().value().kind, Kind::kLost);
  EXPECT_TRUE(bob.stack().directory().entries().empty());
  EXPECT_EQ(bob.send(1, {kLimitedBroadcast, 1}, {}), lan::LanStack::Sent::kUnreachable);
  EXPECT_EQ(ann.take_member_changes(),
            (Lines{"joined 10.0.0.2 bob", "away 10.0.0.2 bob", "left 10.0.0.2 bob"}));
}

TEST(RoomConnection, LeavingSendsWhatIsQueuedOverASlowLink) {
  SimRoom room;
  auto& ann = add_member(room, "ann");
  auto& bob = add_member(room, "bob", {.bytes_per_second = 20 * kKiB});
  for (int i = 0; i < 100; ++i) {
    const Bytes frame = join({lan::encode({ann.address(), 1, 1}).view(), Bytes(4 * kKiB)});
    ASSERT_TRUE(bob.transport().send(room::Class::kBulk, 0, {}, frame, room.now()));
  }
  bob.transport().leave(room.now());
  ASSERT_TRUE(room.run_until([&] { return bob.transport().state() == State::kEnded; }));
  EXPECT_FALSE(bob.transport().failure());
  room.settle();
  EXPECT_EQ(ann.datagrams.size(), 100U);
  EXPECT_EQ(room.relay().member_count(), 1U);
}

TEST(RoomConnection, LeavingWaitsForADeadLinkNoLongerThanTheHold) {
  SimRoom room;
  auto& ann = add_member(room, "ann");
  ann.path().go_down();
  for (int i = 0; i < 100; ++i) {
    ann.transport().send(room::Class::kBulk, room::kEveryone, {}, Bytes(16 * kKiB), room.now());
  }
  ann.transport().leave(room.now());
  EXPECT_TRUE(room.run_until([&] { return ann.transport().state() == State::kEnded; }, 31s));
  EXPECT_FALSE(ann.transport().failure());
}

TEST(RoomConnection, CanLeaveBeforeItIsSeated) {
  SimRoom room;
  auto& ann = room.add<SimMember>("ann");
  ann.transport().leave(room.now());
  room.settle();
  EXPECT_EQ(ann.transport().state(), State::kEnded);
  EXPECT_FALSE(ann.transport().failure());
  room.run_for(31s);
  EXPECT_EQ(room.relay().member_count(), 0U);
}

TEST(RoomConnection, TheLastSeatOfAFullRoomHasNoAddress) {
  SimRoom room({.limits = {.max_peers = 255}});
  for (int i = 0; i < 253; ++i) room.add<StockPeer>(Shape{.jitter = 0s});
  auto& last = add_member(room, "last");
  auto& beyond = add_member(room, "beyond");
  EXPECT_EQ(to_string(last.address()), "10.0.0.254");
  EXPECT_TRUE(last.stack().online());
  EXPECT_TRUE(beyond.node().has_ended());
  EXPECT_EQ(beyond.membership_changes.at(0).failure.value().kind, link::Failure::Kind::kRoomFull);
  EXPECT_FALSE(beyond.stack().online());
  EXPECT_FALSE(last.stack().directory().entries().contains(254));
}

}  // namespace
}  // namespace relan::test::room_connection_test
