// RoomClient against the messages of a relan relay and of a stock (gasm) relay.
#include "core/room/room_client.h"

#include <gtest/gtest.h>

#include "support/bytes.h"

namespace relan::test::room_client_test {
namespace {

using room::Class;
using State = room::RoomClient::State;

constexpr std::string_view kSignature = " 01 00 06 72 65 6c 61 6e 01 ";

class RoomClient : public testing::Test {
 protected:
  std::string receive(std::string_view message) {
    const Bytes bytes = hex(message);
    const auto event = client.handle_message(bytes, {});
    if (!event) return "";
    if (const auto* data = std::get_if<room::Data>(&*event)) {
      return std::to_string(data->peer).append(" says ").append(spaced(data->payload));
    }
    if (const auto* joined = std::get_if<room::Joined>(&*event)) {
      return std::to_string(joined->member.index) + " joined";
    }
    if (const auto* left = std::get_if<room::Left>(&*event)) return std::to_string(left->index) + " left";
    return "seated";
  }

  // Delivers an extended WELCOME for index 0 of 2, with the given fields.
  std::string receive_extended_welcome(std::string_view fields = "03 00 03 05 01 0a") {
    return receive(std::string("01 00 02").append(kSignature).append(fields));
  }

  Lines output() {
    Lines lines;
    while (const auto message = client.poll_message({})) lines.push_back(spaced(*message));
    return lines;
  }

  room::RoomClient client;
};

TEST_F(RoomClient, UsesNoExtrasOnAStockRelay) {
  EXPECT_EQ(receive("01 01 02"), "seated");
  EXPECT_FALSE(client.extended());
  EXPECT_EQ(receive("10 00"), "0 says ");
  EXPECT_TRUE(client.send(Class::kDatagram, 0, hex("68"), hex("69"), {}));
  EXPECT_EQ(output(), Lines{"10 68 69"});
  EXPECT_EQ(receive("03 00"), "0 left");
  EXPECT_EQ(receive("02 00 01 0a"), "0 joined");
  EXPECT_EQ(client.roster().members(), std::vector<room::Member>{{.index = 0}});
}

TEST_F(RoomClient, UsesTheExtrasOnceConfirmed) {
  EXPECT_EQ(receive_extended_welcome("7f 00 02 aa bb  03 00 03 05 01 0a"), "seated");
  EXPECT_TRUE(client.extended());
  EXPECT_EQ(client.roster().members(), (std::vector<room::Member>{{5, true, 10}}));
  EXPECT_FALSE(client.roster().may_contain(1));
  EXPECT_EQ(receive("11 02 05 68"), "5 says 68");

  client.send(Class::kBulk, 5, {}, hex("01"), {});
  client.send(Class::kBulk, room::kEveryone, {}, hex("02"), {});
  client.send(Class::kOrdered, room::kEveryone, {}, hex("03"), {});
  client.send(Class::kDatagram, 5, {}, hex("04"), {});
  EXPECT_EQ(output(), (Lines{"11 01 05 04", "11 00 ff 03", "11 02 05 01", "11 02 ff 02"}));
}

TEST_F(RoomClient, TakesAnotherRelaysAdditionsForAStockWelcome) {
  for (const char* welcome : {"01 00 01 ff", "01 00 01 01 00 01 01", "01 00 01 01 00 06 72 65 6c 61 6e 02"}) {
    client.reset();
    EXPECT_EQ(receive(welcome), "seated") << welcome;
    EXPECT_FALSE(client.extended()) << welcome;
  }
}

TEST_F(RoomClient, TellsAFullRoomFromAStranger) {
  receive("04");
  EXPECT_EQ(client.state(), State::kRoomFull);
  for (const char* first : {"", "01 00", "01 ff 01", "01 00 00", "02 01", "7b 7d"}) {
    client.reset();
    receive(first);
    EXPECT_EQ(client.state(), State::kNotARelay) << first;
  }
  for (const char* fields : {"03", "03 00 03 01", "03 00 02 01 01", "03 00 03 ff 00 00", "02 00 01 00"}) {
    client.reset();
    receive_extended_welcome(fields);
    EXPECT_EQ(client.state(), State::kNotARelay) << fields;
  }
}

TEST_F(RoomClient, LearnsWhoAStockRelayOnlyCounted) {
  receive("01 01 04");
  const room::Roster& roster = client.roster();
  EXPECT_TRUE(roster.contains(0));
  EXPECT_EQ(roster.unidentified(), 2U);
  EXPECT_EQ(receive("02 02"), "2 joined");
  EXPECT_EQ(receive("10 07 68"), "7 says 68");
  EXPECT_TRUE(roster.may_contain(9));
  EXPECT_EQ(receive("03 04"), "4 left");
  EXPECT_EQ(roster.unidentified(), 0U);
  EXPECT_FALSE(roster.may_contain(9));
  EXPECT_EQ(roster.members().size(), 3U);
}

TEST_F(RoomClient, CountsAndSkipsWhatMakesNoSense) {
  receive_extended_welcome();
  const Lines messages = {"",      "7f 01",    "01 00 01", "02",       "02 00",
                          "02 05", "02 ff",    "03",       "03 00",    "03 06",
                          "10",    "10 00 68", "10 06 68", "10 ff 68", "11 03 05 68"};
  for (const std::string& message : messages) EXPECT_EQ(receive(message), "") << message;
  EXPECT_EQ(client.drops()[room::Drop::kUnknownMessage], messages.size());
  EXPECT_EQ(receive("03 05 ee ee"), "5 left");
}

TEST_F(RoomClient, RefusesReliableMessagesAtItsLimitAndStillTakesDatagrams) {
  receive_extended_welcome();
  const Bytes message(64 * kKiB);
  int taken = 0;
  while (taken < 100 && client.send(Class::kBulk, 5, {}, message, {})) ++taken;
  EXPECT_EQ(taken, 64);
  EXPECT_FALSE(client.send(Class::kOrdered, 5, {}, {}, {}));
  EXPECT_TRUE(client.send(Class::kDatagram, 5, {}, {}, {}));
}

TEST_F(RoomClient, SendsNothingWithoutASeat) {
  receive_extended_welcome();
  client.send(Class::kOrdered, 5, {}, {}, {});
  client.reset();
  EXPECT_FALSE(client.send(Class::kOrdered, 5, {}, {}, {}));
  EXPECT_EQ(output(), Lines{});
  EXPECT_EQ(client.drops()[room::Drop::kNotConnected], 1U);
}

}  // namespace
}  // namespace relan::test::room_client_test
