// Tests the extensions that relan=1 enables: the member list, unicast and the three classes.
#include <gtest/gtest.h>

#include "support/bare_relay.h"

namespace relan::test::relay_extras_test {
namespace {

using namespace std::chrono_literals;
using room::Drop;

TEST(Extensions, AreAskedForInTheQuery) {
  using room::parse_request;
  EXPECT_EQ(parse_request("/a?x&relan=1&tag=10"), (room::JoinRequest{"a", true, 10}));
  EXPECT_EQ(parse_request("/a?relan=2&tag=256"), (room::JoinRequest{"a", true, 0}));
  for (const char* target : {"/a", "/a?relan", "/a?relan=0", "/a?relan=x", "/a?xrelan=1", "/a?tag=10"}) {
    EXPECT_EQ(parse_request(target), room::JoinRequest{"a"}) << target;
  }
  EXPECT_EQ(room::add_parameters("/a", {.extended = true}), "/a?relan=1");
  EXPECT_EQ(room::add_parameters("/a?x=1", {.extended = true, .tag = 10}), "/a?x=1&relan=1&tag=10");
}

TEST(Extensions, WelcomeListsTheMembersAndOnlyThoseWhoAskedSeeMore) {
  BareRelay relay;
  auto& stock = relay.connect();
  auto& gone = relay.connect();
  auto& extended = relay.connect("/room?relan=1&tag=10");
  gone.disconnect();
  relay.read_all();

  EXPECT_EQ(relay.connect("/room?relan=1&tag=7").read(), Lines{"01 01 03 "
                                                               "01 00 06 72 65 6c 61 6e 01 "
                                                               "02 00 08 00 00 00 00 00 00 00 01 "
                                                               "03 00 06 00 00 00 02 01 0a"});
  EXPECT_EQ(extended.read(), Lines{"02 01 01 07"});
  EXPECT_EQ(stock.read(), Lines{"02 01"});
}

TEST(Extensions, TheEpochLastsAsLongAsTheRoom) {
  BareRelay relay;
  const auto epoch = [](BareRelay::Client& client) {
    return room::parse_welcome(hex(client.read().at(0))).value().extensions.value().epoch;
  };
  auto& first = relay.connect("/room?relan=1");
  auto& second = relay.connect("/room?relan=1");
  const uint64_t earlier = epoch(first);
  EXPECT_EQ(epoch(second), earlier);
  first.disconnect();
  second.disconnect();
  EXPECT_NE(epoch(relay.connect("/room?relan=1")), earlier);
}

class Classes : public testing::Test {
 protected:
  Classes() { relay.read_all(); }

  // Sends `receiver` a message whose payload starts with `mark`.
  static void send(BareRelay::Client& from, room::Class message_class, uint8_t mark, size_t size = 1) {
    Bytes message = {0x11, static_cast<uint8_t>(message_class), 0, mark};
    message.resize(3 + size);
    from.send(message);
  }

  // Returns the messages of `receiver`, each truncated after its mark.
  Lines starts() {
    Lines lines = receiver.read();
    for (std::string& line : lines) line.resize(std::min<size_t>(line.size(), 11));
    return lines;
  }

  BareRelay relay;
  BareRelay::Client& receiver = relay.connect("/room?relan=1");
  BareRelay::Client& one = relay.connect("/room?relan=1");
  BareRelay::Client& two = relay.connect("/room?relan=1");
  BareRelay::Client& stock = relay.connect();
};

TEST_F(Classes, ABroadcastReachesEachInItsOwnForm) {
  one.send("11 01 ff 68");
  stock.send("10 69");
  two.send("10");
  EXPECT_EQ(receiver.read(), (Lines{"11 01 01 68", "11 00 03 69", "11 00 02"}));
  EXPECT_EQ(stock.read(), (Lines{"10 01 68", "10 02"}));
  EXPECT_EQ(one.read(), (Lines{"11 00 03 69", "11 00 02"}));
}

TEST_F(Classes, AUnicastReachesOneMember) {
  one.send("11 02 00 68");
  one.send("11 00 03 69");
  EXPECT_EQ(receiver.read(), Lines{"11 02 01 68"});
  EXPECT_EQ(stock.read(), Lines{"10 01 69"});
  EXPECT_EQ(two.read(), Lines{});
}

TEST_F(Classes, BadDestinationsAndClassesAreCounted) {
  two.disconnect();
  relay.read_all();
  for (const char* message : {"11 00 02 68", "11 00 09 68", "11 00 01 68", "11 03 ff 68", "11 00", "11"}) {
    one.send(message);
  }
  EXPECT_EQ(relay.relay().drops().summary(), " unknown_message=3 no_such_member=3");
  EXPECT_EQ(receiver.read(), Lines{});
  EXPECT_EQ(stock.read(), Lines{});
  EXPECT_EQ(one.read(), Lines{});
}

TEST_F(Classes, DatagramsGoFirstAndBulkLast) {
  receiver.set_blocked(true);
  for (const char* message :
       {"11 02 00 01", "11 00 00 02", "11 01 00 03", "11 02 00 04", "11 00 00 05", "11 01 00 06"}) {
    one.send(message);
  }
  EXPECT_EQ(receiver.read(), (Lines{"11 01 01 03", "11 01 01 06", "11 00 01 02", "11 00 01 05", "11 02 01 01",
                                    "11 02 01 04"}));
}

TEST_F(Classes, NoClassCrossesItsSendersJoinOrLeave) {
  receiver.set_blocked(true);
  one.send("11 02 00 01");
  one.send("11 01 00 02");
  one.disconnect();
  auto& successor = relay.connect("/room?relan=1");
  successor.send("11 02 00 03");
  successor.send("11 01 00 04");
  EXPECT_EQ(receiver.read(),
            (Lines{"11 01 01 02", "11 02 01 01", "03 01", "02 01 01 00", "11 01 01 04", "11 02 01 03"}));
}

TEST_F(Classes, SendersTakeTurns) {
  for (const room::Class message_class : {room::Class::kDatagram, room::Class::kBulk}) {
    receiver.set_blocked(true);
    for (int i = 0; i < 50; ++i) send(one, message_class, 0xAA);
    send(two, message_class, 0xBB);
    relay.wait(std::chrono::milliseconds(10));
    const Lines lines = starts();
    ASSERT_EQ(lines.size(), 51U);
    EXPECT_TRUE(lines[0].ends_with("bb") || lines[1].ends_with("bb"));
  }
}

TEST_F(Classes, AFullQueueShedsTheOldestOfTheFlooder) {
  receiver.set_blocked(true);
  send(two, room::Class::kDatagram, 0xFF);
  for (uint8_t i = 0; i < 40; ++i) send(one, room::Class::kDatagram, i, 65507);

  Lines lines = starts();
  EXPECT_EQ(std::erase(lines, "11 01 02 ff"), 1U);
  ASSERT_EQ(lines.size(), 16U);
  EXPECT_EQ(lines.front(), "11 01 01 18");
  EXPECT_EQ(lines.back(), "11 01 01 27");
  EXPECT_EQ(relay.relay().drops().summary(), " datagram_overflow=24");
}

TEST_F(Classes, OnlyDatagramsGoStale) {
  receiver.set_blocked(true);
  for (const char* message : {"11 01 00 01", "11 00 00 02", "11 02 00 03"}) one.send(message);
  relay.wait(200ms);
  one.send("11 01 00 04");
  relay.wait(200ms);
  EXPECT_EQ(receiver.read(), (Lines{"11 01 01 04", "11 00 01 02", "11 02 01 03"}));
  EXPECT_EQ(relay.dropped(Drop::kDatagramStale), 1U);
}

TEST_F(Classes, AFloodLeavesHalfTheLinkToTheRest) {
  receiver.set_blocked(true);
  for (int i = 0; i < 200; ++i) {
    send(one, room::Class::kDatagram, 0, kKiB);
    send(two, room::Class::kBulk, 0, kKiB);
  }
  Lines lines = starts();
  lines.resize(200);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(lines, "11 02 02 00")), 100, 10);
}

TEST_F(Classes, ALeaverKeepsItsFarewellAndLosesItsFlood) {
  receiver.set_blocked(true);
  for (int i = 0; i < 500; ++i) send(one, room::Class::kDatagram, 0, kKiB);
  send(one, room::Class::kDatagram, 0xFA);
  one.disconnect();
  const Lines lines = starts();
  ASSERT_GE(lines.size(), 2U);
  EXPECT_LT(lines.size(), 20U);
  EXPECT_EQ(Lines(lines.end() - 2, lines.end()), (Lines{"11 01 01 fa", "03 01"}));
  EXPECT_EQ(relay.dropped(Drop::kDatagramOverflow) + lines.size() - 1, 501U);
}

TEST_F(Classes, TrimmingLosesNothing) {
  receiver.set_blocked(true);
  one.send("11 02 00 01");
  two.send("11 02 00 02");
  EXPECT_EQ(receiver.read().size(), 2U);
  receiver.set_blocked(true);
  two.send("11 02 00 03");
  const Bytes frame = client_frame(0x82, hex("11 00 00 04"));
  one.send_bytes(copy(ByteView(frame).first(8)));
  relay.wait(11s);
  one.send_bytes(copy(ByteView(frame).subspan(8)));
  EXPECT_EQ(receiver.read(), (Lines{"11 00 01 04", "11 02 02 03"}));
}

}  // namespace
}  // namespace relan::test::relay_extras_test
