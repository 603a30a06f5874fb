// Tests the relay as a stock (gasm) client sees it.
#include <gtest/gtest.h>

#include "support/bare_relay.h"

namespace relan::test::relay_test {
namespace {

using namespace std::chrono_literals;
using room::Drop;
using State = room::RelayConnection::State;

TEST(Relay, FollowsTheVectorsOfGasmRelay) {
  BareRelay relay({.max_peers = 2});
  auto& first = relay.connect();
  EXPECT_EQ(first.read(), Lines{"01 00 01"});
  auto& second = relay.connect();
  EXPECT_EQ(second.read(), Lines{"01 01 02"});
  EXPECT_EQ(first.read(), Lines{"02 01"});

  second.send("10 68 69");
  EXPECT_EQ(first.read(), Lines{"10 01 68 69"});
  first.send("10");
  EXPECT_EQ(second.read(), Lines{"10 00"});

  EXPECT_EQ(spaced(relay.connect().read_bytes()), "82 01 04 88 00");
  EXPECT_EQ(first.read(), Lines{});

  first.disconnect();
  EXPECT_EQ(second.read(), Lines{"03 00"});
  EXPECT_EQ(relay.connect().read(), Lines{"01 00 02"});
  EXPECT_EQ(second.read(), Lines{"02 00"});
}

TEST(Relay, CarriesSumosMessagesUntouched) {
  BareRelay relay;
  auto& first = relay.connect();
  auto& second = relay.connect();
  relay.read_all();
  second.send("10 01 04 00 00 00 11 00");
  second.send("10 02 78 00 00 00 b8 01 75 9b");
  EXPECT_EQ(first.read(), (Lines{"10 01 01 04 00 00 00 11 00", "10 01 02 78 00 00 00 b8 01 75 9b"}));
}

TEST(Relay, NamesRoomsAsGasmRelayDoes) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"/", "lobby"},   {"/a/", "a"},     {"//a?x=1", "a"}, {"/a/b", "a/b"},   {"/A", "A"},
      {"///", "lobby"}, {"/?a", "lobby"}, {"/%41", "%41"},  {"/a//b", "a//b"}, {"/a?b/c?d", "a"}};
  for (const auto& [target, name] : cases) EXPECT_EQ(room::parse_request(target).room, name) << target;
}

TEST(Relay, ReservesItsOwnPathsAndWhatLiesBelow) {
  for (const char* name :
       {"healthz", "readyz", "version", "metrics", "admin", "play", "master", "bv2", "play/x"}) {
    EXPECT_TRUE(room::is_reserved(name)) << name;
  }
  for (const char* name : {"player", "Admin", "x/admin", "lobby"}) {
    EXPECT_FALSE(room::is_reserved(name)) << name;
  }
}

TEST(Relay, KeepsRoomsApartAndForgetsEmptyOnes) {
  BareRelay relay;
  auto& lower = relay.connect("/a");
  auto& upper = relay.connect("/A");
  lower.send("10 01");
  EXPECT_EQ(upper.read(), Lines{"01 00 01"});
  EXPECT_EQ(relay.relay().room_count(), 2U);
  lower.disconnect();
  upper.disconnect();
  EXPECT_EQ(relay.relay().room_count(), 0U);
  EXPECT_EQ(relay.relay().next_deadline(), kNever);
  EXPECT_EQ(relay.changes(), (Lines{"a 0 joined", "A 0 joined", "a 0 left", "A 0 left"}));
}

TEST(Relay, GivesTheLowestFreeIndexUpTo254) {
  BareRelay relay({.max_peers = 255});
  std::vector<BareRelay::Client*> clients;
  while (clients.size() < 255) clients.push_back(&relay.connect());
  EXPECT_EQ(clients.back()->read(), Lines{"01 fe ff"});
  EXPECT_EQ(relay.connect().read(), (Lines{"04", "close"}));
  clients[200]->disconnect();
  clients[7]->disconnect();
  EXPECT_EQ(relay.connect().read(), Lines{"01 07 fe"});
  const Lines welcome = relay.connect("/room?relan=1").read();
  EXPECT_EQ(room::parse_welcome(hex(welcome.at(0))).value().extensions.value().members.size(), 254U);
}

TEST(Relay, ShowsEveryoneOneOrderOfEvents) {
  BareRelay relay;
  auto& quick = relay.connect();
  auto& slow = relay.connect();
  relay.read_all();
  slow.set_blocked(true);

  auto& visitor = relay.connect();
  visitor.send("10 0a");
  quick.send("10 0b");
  visitor.send("10 0c");
  visitor.disconnect();
  relay.connect().send("10 0d");
  EXPECT_EQ(slow.read(), (Lines{"02 02", "10 02 0a", "10 00 0b", "10 02 0c", "03 02", "02 02", "10 02 0d"}));
  EXPECT_EQ(quick.read(), (Lines{"02 02", "10 02 0a", "10 02 0c", "03 02", "02 02", "10 02 0d"}));
}

TEST(Relay, IgnoresWhatItDoesNotKnowAndAnswersPings) {
  BareRelay relay;
  auto& sender = relay.connect();
  auto& other = relay.connect();
  relay.read_all();
  sender.send_bytes(client_frame(0x81, hex("10 68")));
  sender.send("");
  sender.send("02 05");
  sender.send("11 00 ff 68");  // the sender did not request the extensions
  sender.send_bytes(client_frame(0x8A, {}));
  sender.send_bytes(client_frame(0x89, hex("07")));
  sender.send("10 69");
  EXPECT_EQ(sender.read(), Lines{"pong 07"});
  EXPECT_EQ(other.read(), Lines{"10 00 69"});
  EXPECT_EQ(relay.dropped(Drop::kUnknownMessage), 4U);
}

TEST(Relay, AnswersACloseAndForwardsNothingAfterIt) {
  BareRelay relay;
  auto& leaver = relay.connect();
  auto& other = relay.connect();
  relay.read_all();
  leaver.send_bytes(join({client_frame(0x82, hex("10 01")), client_frame(0x88, hex("03 e8")),
                          client_frame(0x82, hex("10 02"))}));
  EXPECT_EQ(spaced(leaver.read_bytes()), "88 00");
  EXPECT_EQ(leaver.state(), State::kClosed);
  EXPECT_EQ(other.read(), (Lines{"10 00 01", "03 00"}));
}

TEST(Relay, DropsOnlyTheClientThatBreaksARule) {
  BareRelay relay({.max_message = 10});
  auto& other = relay.connect();
  auto& unmasked = relay.connect();
  auto& oversized = relay.connect();
  relay.read_all();
  oversized.send("10 01 02 03 04 05 06 07 08 09");
  oversized.send("10 01 02 03 04 05 06 07 08 09 0a");
  unmasked.send_bytes(hex("82 01 10"));
  EXPECT_EQ(oversized.read(), Lines{"close 03 f1"});
  EXPECT_EQ(unmasked.read().back(), "close 03 ea");
  EXPECT_EQ(other.read(), (Lines{"10 02 01 02 03 04 05 06 07 08 09", "03 02", "03 01"}));
  EXPECT_EQ(relay.relay().drops().summary(), " message_too_large=1 protocol_error=1");
}

// The next four tests cover cases that gasm-relay handles badly.

TEST(Relay, DropsAFrozenReaderAtItsLimitAndNobodyElse) {
  for (const room::RelayLimits& limits : {room::RelayLimits{.max_queue_bytes = 20 * kKiB, .max_rate = 0},
                                          {.max_queue_messages = 200, .max_rate = 0}}) {
    BareRelay relay(limits);
    auto& sender = relay.connect();
    auto& frozen = relay.connect();
    auto& reader = relay.connect();
    relay.read_all();
    frozen.set_blocked(true);
    size_t received = 0;
    for (int i = 0; i < 1000; ++i) {
      sender.send(join({hex("10"), noise(100)}));
      received += reader.read().size();
    }
    EXPECT_EQ(received, 1001U);  // with one LEAVE
    EXPECT_EQ(sender.read(), Lines{"03 01"});
    EXPECT_EQ(frozen.read(), Lines{"close 03 f0"});
    EXPECT_EQ(relay.changes().back(), "room 1 queue_overflow");
  }
}

TEST(Relay, AnEvictedClientCannotHarmItsSuccessor) {
  BareRelay relay({.max_queue_messages = 2, .max_rate = 0});
  auto& sender = relay.connect();
  auto& evicted = relay.connect();
  relay.read_all();
  evicted.set_blocked(true);
  for (int i = 0; i < 3; ++i) sender.send("10 01");
  auto& successor = relay.connect();
  evicted.send("10 ee");
  evicted.disconnect();
  successor.send("10 02");
  EXPECT_EQ(sender.read(), (Lines{"03 01", "02 01", "10 01 02"}));
  EXPECT_EQ(successor.read(), Lines{"01 01 02"});
}

TEST(Relay, PingsIdleMembersAndEvictsUnresponsiveOnes) {
  BareRelay relay;
  auto& quiet = relay.connect();
  auto& vanished = relay.connect();
  relay.read_all();
  relay.wait(14s);
  EXPECT_EQ(quiet.read(), Lines{});
  relay.wait(30s);
  EXPECT_EQ(quiet.read(), Lines{"ping"});
  quiet.send_bytes(client_frame(0x8A, {}));
  relay.wait(2s);
  EXPECT_EQ(quiet.read(), Lines{"03 01"});
  EXPECT_EQ(vanished.read(), (Lines{"ping", "close 03 f0"}));
  EXPECT_EQ(relay.changes().back(), "room 1 silent");
}

TEST(Relay, WaitsALittleForTheCloseOfARefusedClient) {
  BareRelay relay({.max_peers = 1});
  relay.connect();
  auto& responsive = relay.connect();
  auto& unresponsive = relay.connect();
  relay.wait(1s);
  EXPECT_EQ(responsive.state(), State::kClosing);
  responsive.send_bytes(client_frame(0x88, {}));
  EXPECT_EQ(responsive.state(), State::kClosed);
  EXPECT_EQ(responsive.read(), (Lines{"04", "close"}));
  relay.wait(2s);
  EXPECT_EQ(unresponsive.state(), State::kDead);
  EXPECT_EQ(relay.dropped(Drop::kRoomFull), 2U);
}

TEST(Relay, ALeaveThatOverflowsAQueueIsAnnouncedInTurn) {
  BareRelay relay({.max_queue_messages = 1});
  auto& watcher = relay.connect();
  auto& frozen = relay.connect();
  auto& leaver = relay.connect();
  relay.read_all();
  frozen.set_blocked(true);
  leaver.send("10");
  leaver.disconnect();
  EXPECT_EQ(watcher.read(), (Lines{"10 02", "03 02", "03 01"}));
}

TEST(Relay, PingsCannotGrowTheOutputWithoutBound) {
  BareRelay relay;
  auto& client = relay.connect();
  for (int i = 0; i < 5000; ++i) client.send_bytes(client_frame(0x89, Bytes(125)));
  EXPECT_LT(client.output().size(), 300 * kKiB);
  EXPECT_GT(relay.dropped(Drop::kPingUnanswered), 2000U);
}

TEST(Relay, PollsEachConnectionWithOutputOnceAndNoDisconnectedOne) {
  BareRelay relay;
  auto& gone = relay.connect();
  auto& staying = relay.connect();
  gone.send("10 01");
  gone.disconnect();
  EXPECT_EQ(relay.relay().poll_ready(), &staying);
  EXPECT_EQ(relay.relay().poll_ready(), nullptr);
}

TEST(Relay, GoingAwayDeliversWhatWaitsAndAnnouncesNoLeaves) {
  BareRelay relay;
  auto& host = relay.connect();
  auto& guest = relay.connect();
  relay.read_all();
  guest.set_blocked(true);
  host.send("10 0f");
  relay.relay().close_all(relay.now());
  EXPECT_EQ(host.read(), Lines{"close 03 e9"});
  EXPECT_EQ(guest.read(), (Lines{"10 00 0f", "close 03 e9"}));
  EXPECT_EQ(relay.relay().member_count(), 0U);
}

}  // namespace
}  // namespace relan::test::relay_test
