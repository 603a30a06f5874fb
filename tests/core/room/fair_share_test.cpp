// Tests how one relay divides seats, memory and time among addresses, on a fake clock.
#include <gtest/gtest.h>

#include "support/bare_relay.h"

namespace relan::test::fair_share_test {
namespace {

using namespace std::chrono_literals;
using room::Drop;
using Client = BareRelay::Client;
using Verdict = FairShare::Verdict;

constexpr std::string_view kHeld = "?relan=1&hold=300";

ShareKey address(uint8_t number) { return std::array<uint8_t, 16>{number}; }

Client& join_and_drop(BareRelay& relay, const std::string& room, const ShareKey& from) {
  Client& client = relay.connect(room + std::string(kHeld), from);
  client.disconnect();
  return client;
}

// Reads the member's WELCOME.
room::JoinRequest resume_request(Client& member) {
  const auto welcome = room::parse_welcome(ByteView(member.read_bytes()).subspan(2));
  return {.room = "room",
          .extended = true,
          .hold_seconds = 300,
          .resume = welcome.value().extensions.value().ticket.value().token};
}

// The clients take turns among the addresses 1 to `addresses`.
std::vector<Client*> join_many(BareRelay& relay, size_t count, size_t addresses = 1) {
  std::vector<Client*> clients(count);
  for (size_t i = 0; i < count; ++i)
    clients[i] = &relay.connect("/room", address(static_cast<uint8_t>(1 + i % addresses)));
  return clients;
}

// Each sender broadcasts messages of `size` bytes for as long as the relay reads them. Returns the bytes
// sent.
size_t flood(BareRelay& relay, const std::vector<Client*>& senders, size_t size, Duration time,
             const std::function<void()>& meanwhile = {}) {
  const Bytes frame = client_frame(0x82, join({hex("10"), Bytes(size - 1)}));
  size_t sent = 0;
  for (const Time end = relay.now() + time; relay.now() < end; relay.wait(20ms)) {
    // A sender that has only used up its turn is read again a microsecond later.
    for (size_t before = SIZE_MAX; std::exchange(before, sent) != sent; relay.wait(20us)) {
      for (Client* sender : senders) {
        for (; sender->state() == Client::State::kOpen && !sender->paused(); sent += size)
          sender->send_bytes(frame);
        sender->read_bytes();
      }
    }
    if (meanwhile) meanwhile();
  }
  return sent;
}

size_t held_in(BareRelay& relay, std::string_view room) {
  size_t bytes = 0;
  for (const auto& member : relay.relay().rooms().at(room)->members) bytes += member->bytes_held();
  return bytes;
}

TEST(FairShare, TakesOnlyFromAnAddressThatHoldsMoreThanIsGuaranteed) {
  constexpr FairShare kShare{.total = 100, .most = 60};
  EXPECT_EQ(kShare.decide(99, 59, 59), Verdict::kGranted);
  EXPECT_EQ(kShare.decide(60, 60, 60), Verdict::kOverShare);
  EXPECT_EQ(kShare.decide(100, 0, 20), Verdict::kFull);
  EXPECT_EQ(kShare.decide(100, 0, 21), Verdict::kTakeFromHeaviest);
  EXPECT_EQ(kShare.decide(100, 48, 50), Verdict::kTakeFromHeaviest);
  EXPECT_EQ(kShare.decide(100, 49, 50), Verdict::kFull);  // the two would only swap places
}

TEST(RoomSeats, AnAddressThatFillsARoomKeepsTwenty) {
  BareRelay relay;
  join_and_drop(relay, "/room", address(1));
  for (int i = 1; i < 32; ++i) relay.connect("/room", address(1));
  EXPECT_EQ(relay.connect("/room", address(1)).read(), (Lines{"04", "close"}));

  // The member that is away goes first, and then the newest.
  EXPECT_EQ(relay.connect("/room", address(2)).read(), Lines{"01 00 20"});
  EXPECT_EQ(relay.connect("/room", address(3)).read(), Lines{"01 1f 20"});
  for (uint8_t i = 4; i < 20; ++i) relay.connect("/room", address(i));
  EXPECT_EQ(relay.dropped(Drop::kOverShare), 12U);
  EXPECT_EQ(relay.dropped(Drop::kRoomFull), 1U + 6U);
}

TEST(Backlog, NoFloodUnseatsAMemberForAsLongAsItsHold) {
  for (const size_t size : {size_t{64}, 16 * kKiB, 1 * kMiB}) {
    for (const uint8_t addresses : {uint8_t{1}, uint8_t{2}}) {
      BareRelay relay({.max_queue_bytes = size == 64 ? 1 * kMiB : 16 * kMiB});
      join_and_drop(relay, "/room", address(9));
      flood(relay, join_many(relay, 3, addresses), size, addresses == 1 ? 299s : 100s);
      EXPECT_EQ(relay.relay().member_count(), 4U) << size << " " << int{addresses};
      EXPECT_EQ(relay.dropped(Drop::kQueueOverflow), 0U);
    }
  }
}

TEST(Backlog, APlayerIsNotSlowedBesideAFlood) {
  BareRelay relay;
  join_and_drop(relay, "/room", address(9));
  Client& player = relay.connect("/room", address(2));
  flood(relay, {&relay.connect("/room", address(1))}, 64 * kKiB, 30s, [&] {
    player.read_bytes();
    player.send(join({hex("10"), Bytes(1000)}));
    ASSERT_FALSE(player.paused());
  });
}

TEST(Backlog, AMemberThatNeverReadsCannotSlowAnOrdinarySender) {
  BareRelay relay;
  join_and_drop(relay, "/room", address(9));
  Client& host = relay.connect("/room", address(2));
  for (int i = 0; i < 1200; ++i, relay.wait(100ms)) {
    host.send(join({hex("10"), Bytes(15'000)}));
    ASSERT_FALSE(host.paused()) << i;
  }
  EXPECT_EQ(relay.changes().back(), "room 0 queue_overflow");
}

TEST(Backlog, NorCanManyMembersThatNeverRead) {
  BareRelay relay;
  for (int i = 0; i < 20; ++i) join_and_drop(relay, "/room", address(9));
  Client& host = relay.connect("/room", address(2));
  for (int i = 0; i < 1000; ++i, relay.wait(100ms)) {
    host.send(join({hex("10"), Bytes(5000)}));
    ASSERT_FALSE(host.paused()) << i;
  }
  EXPECT_GT(relay.dropped(Drop::kOverShare), 0U);
}

TEST(Backlog, ASenderThatWaitsIsStillProtectedFromAFlood) {
  BareRelay relay;
  Client& uploader = relay.connect("/room?relan=1&hold=30", address(2));
  Client& hostile = relay.connect("/room" + std::string(kHeld), address(1));
  flood(relay, {&uploader}, 64 * kKiB, 2s, [&] { hostile.send("10"); });
  ASSERT_TRUE(uploader.paused());
  flood(relay, {&hostile, &uploader}, 64 * kKiB, 60s);
  EXPECT_EQ(uploader.state(), Client::State::kOpen);
  EXPECT_TRUE(hostile.paused());
}

TEST(Memory, AnAddressHasAQuarterOfASmallTotalAtMost) {
  BareRelay relay({.max_queue_total = 8 * kMiB});
  Bytes unfinished = client_frame(0x82, Bytes(1 * kMiB));
  unfinished.pop_back();
  for (int i = 0; i < 7; ++i) relay.connect("/" + std::to_string(i), address(1)).send_bytes(unfinished);
  relay.wait(1s);
  EXPECT_EQ(relay.relay().member_count(), 1U);
}

TEST(Backlog, AWaitingSenderLosesNothingAndKeepsItsOrder) {
  BareRelay relay({.max_queue_bytes = 1 * kMiB});
  Client& reader = relay.connect("/room", address(1));
  Client& sender = relay.connect("/room", address(2));
  reader.read();
  reader.set_blocked(true);
  Bytes input;
  Lines expected;
  for (uint8_t i = 0; i < 100; ++i) {
    input = join({input, client_frame(0x82, join({hex("10"), Bytes(20 * kKiB, i)}))});
    expected.push_back(spaced(join({hex("10 01"), Bytes(20 * kKiB, i)})));
  }
  sender.send_bytes(join({input, client_frame(0x88, {})}));
  expected.emplace_back("03 01");

  Lines received;
  for (int round = 0; round < 100 && received.size() < expected.size(); ++round) {
    relay.wait(100ms);
    EXPECT_LT(relay.relay().rooms().at("room")->members.front()->bytes_held(), kMiB / 2);
    std::ranges::copy(reader.read(), std::back_inserter(received));
    reader.set_blocked(true);
  }
  EXPECT_TRUE(received == expected);
}

TEST(Backlog, AMemberThatNeverReadsHoldsASenderUpForALimitedTime) {
  BareRelay relay;
  Client& deaf = relay.connect("/room", address(1));
  deaf.set_blocked(true);
  flood(relay, {&relay.connect("/room", address(2))}, 1 * kMiB, 50s, [&] {
    if (deaf.state() == Client::State::kOpen) deaf.send_bytes(client_frame(0x8A, {}));
  });
  EXPECT_EQ(relay.changes().back(), "room 0 queue_overflow");
}

TEST(Backlog, SmallMessagesDoNotMakeAMemberLookAsIfItRead) {
  BareRelay relay;
  Client& deaf = relay.connect("/room", address(1));
  deaf.set_blocked(true);
  Client& player = relay.connect("/room", address(3));
  flood(relay, {&relay.connect("/room", address(2))}, 512 * kKiB, 50s, [&] {
    if (deaf.state() != Client::State::kOpen) return;
    deaf.send_bytes(client_frame(0x8A, {}));
    player.read_bytes();
    for (int i = 0; i < 20; ++i) player.send("10");
  });
  EXPECT_NE(deaf.state(), Client::State::kOpen);
}

TEST(Backlog, AQuietSenderSavesNoCreditForAFlood) {
  BareRelay relay;
  join_and_drop(relay, "/room", address(9));
  const auto senders = join_many(relay, 2, 2);
  senders[0]->send(join({hex("10"), Bytes(500 * kKiB)}));
  for (int i = 0; i < 200; ++i, relay.wait(1s)) {
    for (Client* sender : senders) sender->send("10");
  }
  flood(relay, {senders[1]}, 16 * kKiB, 5s, [&] { senders[0]->read_bytes(); });
  EXPECT_EQ(relay.dropped(Drop::kQueueOverflow), 0U);
}

TEST(Memory, ABurstFitsInASmallTotal) {
  BareRelay relay({.max_queue_total = 32 * kMiB});
  for (uint8_t i = 0; i < 30; ++i) join_and_drop(relay, "/room", address(2 + i));
  flood(relay, {&relay.connect("/room", address(1))}, 16 * kKiB, 2s);
  EXPECT_EQ(relay.relay().member_count(), 31U);
}

TEST(Sweep, KeepsItsPaceWhenWakeUpsAreLate) {
  BareRelay relay;
  for (int i = 0; i < 2000; ++i) relay.connect("/" + std::to_string(i) + "?relan=1&hold=1").disconnect();
  for (Time now = relay.now(); now < relay.now() + 1500ms; now += 50ms) relay.relay().handle_timeout(now);
  EXPECT_EQ(relay.relay().member_count(), 0U);
}

TEST(Memory, TheAddressThatHoldsTheMostPays) {
  BareRelay relay;
  join_and_drop(relay, "/honest", address(2));
  relay.connect("/honest", address(3)).send(join({hex("10"), Bytes(kMiB - 1)}));

  std::vector<Client*> senders;
  for (int room = 0; room < 15; ++room) {
    for (int i = 0; i < 31; ++i) join_and_drop(relay, "/" + std::to_string(room), address(1));
    senders.push_back(&relay.connect("/" + std::to_string(room), address(1)));
  }
  size_t most = 0;
  flood(relay, senders, 16 * kKiB, 20s, [&] {
    size_t held = 0;
    for (const auto& [name, room] : relay.relay().rooms()) held += held_in(relay, name);
    most = std::max(most, held);
  });
  EXPECT_LT(most, 80 * kMiB);
  EXPECT_GT(relay.dropped(Drop::kOverShare), 0U);
  EXPECT_EQ(relay.relay().rooms().at("honest")->members.size(), 2U);
}

TEST(Memory, UnfinishedMessagesCountToo) {
  BareRelay relay;
  Bytes unfinished = client_frame(0x82, Bytes(1 * kMiB));
  unfinished.pop_back();
  for (int i = 0; i < 100; ++i) relay.connect("/" + std::to_string(i), address(1)).send_bytes(unfinished);
  relay.wait(1s);
  EXPECT_EQ(relay.relay().member_count(), 63U);
}

TEST(Memory, AFloodAtManyMembersOfOneAddressUnseatsNoneOfThem) {
  BareRelay relay;
  for (int i = 0; i < 20; ++i) join_and_drop(relay, "/room", address(2));
  flood(relay, {&relay.connect("/room", address(1))}, 16 * kKiB, 40s);
  EXPECT_EQ(relay.relay().member_count(), 21U);
  EXPECT_LT(held_in(relay, "room"), 64 * kMiB);
}

TEST(AddressRate, IsSharedByItsMembersAndCountsEachRecipient) {
  BareRelay relay;
  const auto senders = join_many(relay, 11);
  Client& other = relay.connect("/other", address(2));
  const size_t sent = flood(relay, senders, 16 * kKiB, 2s, [&] {
    other.send("10");
    ASSERT_FALSE(other.paused());
  });
  // Each byte is read once, and delivered ten times. The burst is one second's worth.
  EXPECT_LT(static_cast<double>(11 * sent), 3 * 32e6 + 3e6);
  EXPECT_GT(static_cast<double>(11 * sent), 2 * 32e6);
}

TEST(AddressRate, CountsStoredCopiesFourTimes) {
  BareRelay relay;
  for (uint8_t i = 0; i < 20; ++i) join_and_drop(relay, "/room", address(2 + i));
  const size_t sent = flood(relay, {&relay.connect("/room", address(1))}, 16 * kKiB, 20ms);
  // One read, one exempt copy, and 19 stored copies use up the burst.
  EXPECT_NEAR(static_cast<double>((2 + 19 * 4) * sent), 32e6, 4e6);
}

TEST(AddressRate, CountsTheReassemblyOfALargeMessageFourTimes) {
  BareRelay relay;
  Bytes frame = client_frame(0x82, Bytes(1 * kMiB));
  const Bytes rest(frame.begin() + 100 * kKiB, frame.end() - 1);
  frame.resize(100 * kKiB);
  size_t sent = 0;
  for (; sent < 40 && relay.dropped(Drop::kSenderSlowed) == 0; ++sent, relay.wait(100us)) {
    Client& client = relay.connect("/" + std::to_string(sent), address(1));
    client.send_bytes(frame);
    relay.wait(100us);
    client.send_bytes(rest);
  }
  EXPECT_EQ(sent, 9U);  // eight use up the burst
}

TEST(AddressRate, CountsTheAnnouncementsOfItsJoins) {
  BareRelay relay;
  for (uint8_t i = 2; i < 32; ++i) relay.connect("/room", address(i));
  Client& member = relay.connect("/other", address(1));
  // Each JOIN and LEAVE goes to 30 members, so these exceed the burst.
  for (int i = 0; i < 1100; ++i) relay.connect("/room", address(1)).disconnect();
  member.send("10");
  EXPECT_EQ(relay.dropped(Drop::kSenderSlowed), 1U);
}

TEST(AddressRate, CountsWhatAResumeSendsAgain) {
  BareRelay relay;
  Client& member = relay.connect("/room" + std::string(kHeld), address(1));
  const std::string target = room::add_parameters("/room", resume_request(member));
  Client& sender = relay.connect("/room", address(2));
  for (int i = 0; i < 4; ++i, relay.wait(10ms), member.read_bytes())
    sender.send(join({hex("10"), Bytes(kMiB - 1)}));
  size_t received = 0;
  for (uint16_t attempt = 1; attempt <= 20; ++attempt, relay.wait(1ms)) {
    Client& dial = relay.connect(target, address(1));
    dial.send(encode(room::Resume{.attempt = attempt, .keep_membership = true}).view());
    received += dial.read_bytes().size();
  }
  EXPECT_GT(received, 32'000'000U);
  EXPECT_LT(received, 40'000'000U);
}

TEST(AddressRate, DoesNotSlowTwentyPlayers) {
  BareRelay relay;
  const auto players = join_many(relay, 20);
  for (int frame = 0; frame < 120; ++frame, relay.wait(16ms)) {
    for (Client* player : players) player->send(join({hex("10"), Bytes(frame == 9 ? 60'000 : 400)}));
    relay.wait(1ms);
    relay.read_all();
  }
  EXPECT_EQ(relay.dropped(Drop::kSenderSlowed), 0U);
}

TEST(AddressRate, LetsOtherAddressesGoFirstDuringABurst) {
  BareRelay relay;
  Client& reader = relay.connect("/room", address(2));
  Client& sender = relay.connect("/room", address(1));
  reader.read();
  const Bytes frame = client_frame(0x82, hex("10"));
  Bytes burst;
  for (int i = 0; i < 1000; ++i) burst.insert(burst.end(), frame.begin(), frame.end());
  sender.send_bytes(burst);
  const size_t in_first_turn = reader.read().size();
  EXPECT_LT(in_first_turn, 128U);
  relay.wait(100us);
  EXPECT_EQ(in_first_turn + reader.read().size(), 1000U);
}

TEST(AddressRate, SpacesLargeBroadcastsOutAndDelaysNoOtherMessage) {
  BareRelay relay;
  Client& sender = relay.connect("/room", address(1));
  Client& neighbour = relay.connect("/room", address(1));
  for (uint8_t i = 2; i < 20; ++i) relay.connect("/room", address(i));
  for (int i = 0; i < 2; ++i, relay.wait(1ms)) sender.send(join({hex("10"), Bytes(kMiB - 1)}));
  neighbour.send("10");
  EXPECT_FALSE(neighbour.paused());
  relay.wait(7s);
  EXPECT_TRUE(sender.paused());
  relay.wait(2s);
  EXPECT_FALSE(sender.paused());
}

TEST(Dismissal, KeepsOutAMemberThatWasAway) {
  BareRelay relay;
  relay.connect("/room");
  Client& member = relay.connect("/room" + std::string(kHeld));
  const room::JoinRequest request = resume_request(member);
  member.disconnect();
  Client& dial = relay.connect(room::add_parameters("/room", request));
  EXPECT_FALSE(relay.relay().is_dismissed(request));

  relay.relay().dismiss([](const room::MemberState& one) { return one.info.index == 1; }, relay.now());
  EXPECT_TRUE(relay.relay().is_dismissed(request));
  dial.send(encode(room::Resume{.attempt = 1, .index = 1, .keep_membership = true, .rejoin = true}).view());
  EXPECT_EQ(dial.read(), (Lines{"03 01 0f a0", "close 0f a0"}));
  EXPECT_EQ(relay.relay().member_count(), 1U);
}

}  // namespace
}  // namespace relan::test::fair_share_test
