// What a LanNode reports about its own membership, and when the node is ready for a game.
#include <gmock/gmock.h>

#include "apps/messages/lan_messages.h"
#include "core/room/payloads.h"
#include "support/sim_member.h"
#include "support/stock_peer.h"

namespace relan::test::lan_node_test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;

Lines take_changes(SimMember& member) {
  Lines lines;
  for (const auto& change : std::exchange(member.membership_changes, {}))
    lines.push_back(messages::describe(change, SimRoom::url()));
  return lines;
}

TEST(LanNode, ReportsAnOutageThatIsResumed) {
  SimRoom room;
  SimMember& ann = add_member(room, "ann");
  ann.path().cut();
  room.run_for(5s);
  EXPECT_THAT(take_changes(ann),
              ElementsAre("joined the room, as 10.0.0.1", "the link to the relay is down; reconnecting",
                          "the link to the relay is back"));
}

TEST(LanNode, ReportsALostMembershipAndTheRejoin) {
  SimRoom room;
  SimMember& ann = add_member(room, "ann");
  take_changes(ann);
  room.restart_relay();
  room.run_for(5s);
  EXPECT_THAT(take_changes(ann), ElementsAre(EndsWith("reconnecting"), EndsWith("Trying to rejoin."),
                                             "rejoined the room, still as 10.0.0.1"));
}

TEST(LanNode, ReportsNothingAfterLeavingOnPurpose) {
  SimRoom room;
  SimMember& ann = add_member(room, "ann");
  take_changes(ann);
  ann.node().leave(room.now());
  ASSERT_TRUE(room.run_until([&] { return ann.node().has_ended(); }));
  room.settle();
  EXPECT_THAT(take_changes(ann), IsEmpty());
}

TEST(LanNode, DoesNotListMembersOfOtherProtocols) {
  for (const uint8_t tag : {room::payload::kSession, room::payload::kLockstep, room::payload::kExchange}) {
    SimRoom room;
    SimMember& ann = add_member(room, "ann");
    room.add<StockPeer>(Shape{}, "?relan=1&tag=" + std::to_string(tag));
    room.run_for(3s);
    EXPECT_EQ(ann.transport().roster().members().size(), 1U);
    EXPECT_THAT(ann.take_member_changes(), IsEmpty()) << int{tag};
  }
}

TEST(LanNode, IsReadyOnlyWhenTheNamesOfEarlierMembersAreKnown) {
  SimRoom room;
  add_member(room, "ann");
  room.add<StockPeer>();  // sends no hello, and must not hold the node up
  room.settle();
  const Time start = room.now();
  auto& bob = room.add<SimMember>("bob");
  ASSERT_TRUE(room.run_until([&] { return bob.stack().online(); }));
  EXPECT_FALSE(bob.node().is_ready());
  ASSERT_TRUE(room.run_until([&] { return bob.node().is_ready(); }));
  EXPECT_EQ(bob.stack().directory().entries().at(0).name, "ann");
  EXPECT_LT(room.now() - start, lan::Directory::kHelloTimeout);
}

}  // namespace
}  // namespace relan::test::lan_node_test
