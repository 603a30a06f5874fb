// Datagrams, broadcasts and echo between relan members.
#include <gtest/gtest.h>

#include "support/sim_member.h"

namespace relan::test::datagram_test {
namespace {

using Sent = lan::LanStack::Sent;

class Datagrams : public testing::TestWithParam<bool> {
 protected:
  SimRoom room{{.stock_relay = GetParam()}};
  SimMember& ann = add_member(room, "ann");
  SimMember& bob = add_member(room, "bob");
  SimMember& cat = add_member(room, "cat");
};

INSTANTIATE_TEST_SUITE_P(On, Datagrams, testing::Bool(),
                         [](const auto& test) { return test.param ? "StockRelay" : "OurRelay"; });

TEST_P(Datagrams, OfEverySizeReachTheirAddressAlone) {
  // Sizes around the boundaries of the WebSocket length encodings, in either direction.
  std::vector<size_t> sizes = {1472, 1473, 32768, 65506, 65507};
  for (size_t size = 0; size < 130; ++size) sizes.push_back(size);
  for (const size_t size : sizes) {
    EXPECT_EQ(ann.send(1000, {bob.address(), 2000}, noise(size, size)), Sent::kQueued);
  }
  room.settle();

  ASSERT_EQ(bob.datagrams.size(), sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) {
    EXPECT_TRUE(bob.datagrams[i].data == noise(sizes[i], sizes[i])) << sizes[i];
  }
  EXPECT_EQ(bob.datagrams[0].from, (Endpoint{ipv4(10, 0, 0, 1), 1000}));
  EXPECT_EQ(bob.datagrams[0].to, (Endpoint{ipv4(10, 0, 0, 2), 2000}));
  EXPECT_TRUE(cat.datagrams.empty());
  EXPECT_EQ(cat.dropped(lan::Drop::kForAnotherMember), GetParam() ? sizes.size() : 0);
}

TEST_P(Datagrams, KeepTheirOrderAcrossBroadcastAndUnicast) {
  Random random(1);
  for (uint8_t number = 0; number < 50; ++number) {
    ann.send(1, {random.one_in(3) ? kLimitedBroadcast : bob.address(), 1}, Bytes{number});
  }
  room.settle();
  ASSERT_EQ(bob.datagrams.size(), 50U);
  EXPECT_TRUE(std::ranges::is_sorted(bob.datagrams, {}, [](const auto& each) { return each.data.at(0); }));
}

TEST_P(Datagrams, AboveTheLimitOfUdpAreRefused) {
  EXPECT_EQ(ann.send(1, {bob.address(), 1}, Bytes(65508)), Sent::kTooLarge);
  EXPECT_EQ(ann.send(1, {kLimitedBroadcast, 1}, Bytes(65508)), Sent::kTooLarge);
  room.settle();
  EXPECT_TRUE(bob.datagrams.empty());
  EXPECT_EQ(ann.dropped(lan::Drop::kTooLarge), 2U);
}

TEST_P(Datagrams, ToAGroupReachEveryoneElseOnceWithTheirDestination) {
  for (const Ipv4 group : {kLimitedBroadcast, lan::kSubnetBroadcast, ipv4(239, 255, 255, 250)}) {
    SCOPED_TRACE(to_string(group));
    EXPECT_EQ(bob.send(5, {group, 6}, noise(65507)), Sent::kQueued);
    room.settle();
    EXPECT_TRUE(bob.datagrams.empty());
    for (SimMember* member : {&ann, &cat}) {
      const auto received = std::exchange(member->datagrams, {});
      ASSERT_EQ(received.size(), 1U);
      EXPECT_EQ(received[0].from, (Endpoint{bob.address(), 5}));
      EXPECT_EQ(received[0].to, (Endpoint{group, 6}));
      EXPECT_TRUE(received[0].data == noise(65507));
    }
  }
}

TEST_P(Datagrams, ToNobodyFailAtOnce) {
  cat.vanish();
  room.settle();
  for (const Ipv4 to : {ann.address(), cat.address(), ipv4(10, 0, 0, 9), lan::kNetwork, ipv4(10, 0, 1, 2)}) {
    EXPECT_EQ(ann.send(1, {to, 1}, {}), Sent::kUnreachable) << to_string(to);
    EXPECT_EQ(ann.stack().send_echo(to, Bytes(4), room.now()), Sent::kUnreachable) << to_string(to);
  }
  EXPECT_EQ(ann.dropped(lan::Drop::kAbsentAddress), 10U);
}

TEST_P(Datagrams, AnEchoComesBackUnchanged) {
  for (const size_t size : {lan::kEchoIdSize, lan::kEchoIdSize + 65507}) {
    EXPECT_EQ(ann.stack().send_echo(cat.address(), noise(size), room.now()), Sent::kQueued);
    room.settle();
    const auto replies = std::exchange(ann.echo_replies, {});
    ASSERT_EQ(replies.size(), 1U);
    EXPECT_EQ(replies[0].from.address, cat.address());
    EXPECT_TRUE(replies[0].data == noise(size));
  }
  EXPECT_EQ(ann.stack().send_echo(cat.address(), Bytes(lan::kEchoIdSize + 65508), room.now()),
            Sent::kTooLarge);
}

TEST_P(Datagrams, SentJustBeforeLeavingStillArrive) {
  bob.send(1, {ann.address(), 1}, hex("62"));
  bob.transport().leave(room.now());
  room.settle();
  EXPECT_EQ(ann.datagrams.size(), 1U);
  EXPECT_EQ(ann.take_member_changes().back(), "left 10.0.0.2 bob");
}

}  // namespace
}  // namespace relan::test::datagram_test
