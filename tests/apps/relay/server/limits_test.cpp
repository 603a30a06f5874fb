// Tests the relay's limits on addresses, rates and memory, on a fake clock.
#include <gtest/gtest.h>

#include "apps/relay/server/ip_rate_limiter.h"
#include "support/bare_relay.h"
#include "support/sim_member.h"

namespace relan::test::limits_test {
namespace {

using namespace std::chrono_literals;
using server::IpRateLimiter;

constexpr Time kStart(1h);

os::SocketAddress address(std::string_view text) { return os::SocketAddress::parse(text).value(); }

size_t admitted(IpRateLimiter& limiter, std::string_view from, size_t tries, Time now) {
  size_t count = 0;
  while (tries-- > 0) count += limiter.count(address(from), now) ? 1U : 0U;
  return count;
}

TEST(AddressLimits, StartAgainAMinuteAfterTheFirstConnection) {
  IpRateLimiter limiter(5);
  EXPECT_EQ(admitted(limiter, "192.0.2.1", 3, kStart), 3U);
  EXPECT_EQ(admitted(limiter, "::ffff:192.0.2.1", 9, kStart + 59s), 2U);
  EXPECT_EQ(admitted(limiter, "192.0.2.2", 9, kStart + 59s), 5U);
  EXPECT_EQ(admitted(limiter, "192.0.2.1", 9, kStart + 60s), 5U);
}

TEST(AddressLimits, TakeIpv6By64AndSpareLoopback) {
  IpRateLimiter limiter(5);
  EXPECT_EQ(admitted(limiter, "2001:db8::1", 9, kStart), 5U);
  EXPECT_EQ(admitted(limiter, "2001:db8::8000:0:0:1", 9, kStart), 0U);
  EXPECT_EQ(admitted(limiter, "2001:db8:0:1::1", 9, kStart), 5U);
  for (const char* loopback : {"127.0.0.1", "127.9.9.9", "::1"})
    EXPECT_EQ(admitted(limiter, loopback, 9, kStart), 9U);
}

TEST(AddressLimits, DropHandshakesFarAboveTheLimit) {
  IpRateLimiter limiter(5);
  admitted(limiter, "192.0.2.1", 4 + IpRateLimiter::kMaxRefusals, kStart);
  EXPECT_FALSE(limiter.is_shut_out(address("192.0.2.1"), kStart));
  admitted(limiter, "192.0.2.1", 1, kStart);
  EXPECT_TRUE(limiter.is_shut_out(address("192.0.2.1"), kStart));
  EXPECT_FALSE(limiter.is_shut_out(address("192.0.2.1"), kStart + 60s));
}

TEST(AddressLimits, RememberABoundedNumberAndMakeRoomAgain) {
  IpRateLimiter limiter(1);
  for (uint32_t i = 0; i < IpRateLimiter::kMaxAddresses; ++i) {
    limiter.count(os::SocketAddress(Endpoint{{ipv4(10, 0, 0, 0).value + i}}), kStart);
  }
  EXPECT_EQ(admitted(limiter, "192.0.2.1", 3, kStart), 3U);
  EXPECT_EQ(admitted(limiter, "192.0.2.1", 3, kStart + 60s), 1U);
}

// Sends ordered messages as fast as the link accepts them.
void flood(SimRoom& room, SimMember& from, Duration time) {
  transport::Transport& client = from.transport();
  const Bytes frame = join({lan::encode({kLimitedBroadcast, 1, 1}).view(), Bytes(991)});
  for (const Time end = room.now() + time; room.now() < end; room.run_for(10ms)) {
    while (client.backlog() < 200 * kKiB)
      client.send(room::Class::kOrdered, room::kEveryone, {}, frame, room.now());
  }
}

TEST(RateLimit, SlowsASenderAndDoesNotTakeItForSilent) {
  SimRoom room({.limits = {.max_rate = 100'000}});
  auto& ann = add_member(room, "ann");
  auto& bob = add_member(room, "bob");
  flood(room, ann, 10s);
  EXPECT_NEAR(static_cast<double>(bob.datagrams.size()), 1100, 30);
  EXPECT_EQ(bob.take_member_changes(), Lines{"was here 10.0.0.1 ann"});
  EXPECT_EQ(ann.path().dials, 1U);
  EXPECT_GT(room.relay().drops()[room::Drop::kSenderSlowed], 0U);
}

TEST(RateLimit, KeepsAFloodFromEvictingASlowReader) {
  SimRoom room;
  auto& ann = add_member(room, "ann");
  auto& slow = add_member(room, "slow", {.bytes_per_second = 400'000});
  flood(room, ann, 20s);
  EXPECT_EQ(room.relay().drops()[room::Drop::kQueueOverflow], 0U);
  EXPECT_GT(slow.datagrams.size(), 7000U);
}

TEST(RateLimit, KeepsAFloodFromEvictingAMemberWhoseLinkIsDown) {
  SimRoom room;
  auto& ann = add_member(room, "ann");
  auto& bob = add_member(room, "bob");
  auto& away = add_member(room, "away");
  away.path().go_down();
  flood(room, ann, 20s);
  away.path().restore(false);
  room.run_for(10s);
  EXPECT_EQ(room.relay().member_count(), 3U);
  EXPECT_EQ(room.relay().drops()[room::Drop::kQueueOverflow], 0U);
  EXPECT_GT(away.datagrams.size(), 7000U);
  EXPECT_EQ(away.datagrams.size(), bob.datagrams.size());
}

TEST(QueueTotal, EvictsTheMembersWithTheMostQueued) {
  BareRelay relay({.max_queue_total = 100 * kKiB});
  for (const auto& [room, kib] : {std::pair<const char*, size_t>{"/a", 30}, {"/b", 60}, {"/c", 40}}) {
    relay.connect(room).set_blocked(true);
    relay.connect(room).send(join({hex("10"), Bytes(kib * kKiB)}));
  }
  relay.wait(1s);
  EXPECT_EQ(relay.changes().back(), "b 0 queue_total");
  EXPECT_EQ(relay.dropped(room::Drop::kQueueTotal), 1U);
}

TEST(Sweep, ReachesEveryoneOnALargeRelay) {
  BareRelay relay;
  for (int i = 0; i < 5000; ++i) relay.connect("/" + std::to_string(i / 8));
  relay.wait(44s);
  EXPECT_EQ(relay.relay().member_count(), 5000U);
  relay.wait(2s);
  EXPECT_EQ(relay.dropped(room::Drop::kSilent), 5000U);
}

TEST(Sweep, DoesNotTakeTheRelaysOwnPauseForSilence) {
  BareRelay relay;
  relay.connect();
  relay.relay().handle_timeout(relay.now() + 10min);
  relay.relay().handle_timeout(relay.now() + 10min + 29s);
  EXPECT_EQ(relay.relay().member_count(), 1U);
}

room::Token token_of(BareRelay::Client& newcomer) {
  const Bytes frame = newcomer.read_bytes();
  return room::parse_welcome(ByteView(frame).subspan(2)).value().extensions.value().ticket.value().token;
}

TEST(FreeDials, AreFewAtOnceAndStayUsedUpAfterARejoin) {
  BareRelay relay;
  BareRelay::Client* member = &relay.connect("/room?relan=1&hold=30");
  room::JoinRequest request{
      .room = "room", .extended = true, .hold_seconds = 30, .resume = token_of(*member)};
  const auto dial = [&]() -> BareRelay::Client* {
    return relay.relay().exempt_resume(request, relay.now())
               ? &relay.connect(room::add_parameters("/room", request))
               : nullptr;
  };
  int free = 0;
  for (BareRelay::Client* next = nullptr; free < 1000 && (next = dial()) != nullptr; ++free) {
    std::exchange(member, next)->send_bytes(client_frame(0x88, {}));
    member->send(encode(room::Resume{.attempt = 1, .rejoin = true}).view());
    request.resume = token_of(*member);
  }
  EXPECT_EQ(free, room::Relay::kFreeDialsPerMinute);

  member->send("10");
  relay.wait(5s);
  for (free = 0; free < 1000 && dial() != nullptr;) ++free;
  EXPECT_EQ(free, room::Relay::kFreeDialsAtOnce);
}

TEST(FreeDials, AreForAValidTokenAndRunOut) {
  BareRelay relay;
  const room::Token token = token_of(relay.connect("/room?relan=1&hold=30"));
  room::JoinRequest request{.room = "room", .extended = true, .hold_seconds = 30, .resume = room::Token{}};
  EXPECT_FALSE(relay.relay().exempt_resume(request, relay.now()));
  request.resume = token;
  int free = 0;
  for (int i = 0; i < 1000; ++i) free += relay.relay().exempt_resume(request, relay.now()) ? 1 : 0;
  EXPECT_EQ(free, room::Relay::kFreeDialsPerMinute);
  EXPECT_TRUE(relay.relay().exempt_resume(request, relay.now() + 1s));
}

}  // namespace
}  // namespace relan::test::limits_test
