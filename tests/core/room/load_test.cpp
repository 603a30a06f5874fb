// Tests that floods, downloads and frozen members have a bounded effect on the other members.
#include <gtest/gtest.h>

#include "core/bytes/reader.h"
#include "support/sim_member.h"

namespace relan::test::load_test {
namespace {

using namespace std::chrono_literals;

constexpr Shape kSlow{.bytes_per_second = 250'000, .max_chunk = 1500};
constexpr uint16_t kFloodPort = 1;
constexpr uint16_t kGamePort = 2;

// Sends a timestamped datagram, so that the receiver can measure the delay.
void send_stamped(SimRoom& room, SimMember& from, Endpoint to, size_t size = 100) {
  Bytes data = copy(Writer<8>().u64(static_cast<uint64_t>(room.now().time_since_epoch().count())).view());
  data.resize(size);
  from.send(1, to, data);
}

struct Received {
  size_t count = 0;
  int64_t worst_ms = 0;
};

Received received(const SimMember& member, uint16_t port) {
  Received result;
  for (const SimMember::Datagram& datagram : member.datagrams) {
    if (datagram.to.port != port) continue;
    ++result.count;
    const Time sent(Duration(Reader(datagram.data).u64()));
    result.worst_ms = std::max<int64_t>(result.worst_ms, (datagram.arrival - sent) / 1ms);
  }
  return result;
}

uint64_t dropped_datagrams(const room::Drops& drops) {
  return drops[room::Drop::kDatagramOverflow] + drops[room::Drop::kDatagramStale];
}

// For three seconds, sends 20,000 datagrams a second to `victim` and calls `play` 50 times a second.
constexpr size_t kFlood = 60'000;
constexpr size_t kMoves = 150;
void flood(SimRoom& room, SimMember& flooder, Ipv4 victim, size_t size, const std::function<void()>& play) {
  for (size_t sent = 0; sent < kFlood; sent += 100) {
    for (int i = 0; i < 100; ++i) send_stamped(room, flooder, {victim, kFloodPort}, size);
    if (sent % 400 == 0) play();
    room.run_for(5ms);
  }
  room.run_for(1s);
}

TEST(Load, AFloodIntoASlowDownlinkIsShedAtTheRelay) {
  SimRoom room;
  auto& flooder = add_member(room, "flooder");
  auto& victim = add_member(room, "victim", kSlow);
  auto& player = add_member(room, "player");
  flood(room, flooder, victim.address(), 200,
        [&] { send_stamped(room, player, {kLimitedBroadcast, kGamePort}); });

  EXPECT_EQ(room.relay().member_count(), 3U);
  const Received flooded = received(victim, kFloodPort);
  EXPECT_EQ(flooded.count + dropped_datagrams(room.relay().drops()), kFlood);
  EXPECT_GT(flooded.count, 2500U);  // the link stays busy
  EXPECT_LT(flooded.worst_ms, 700);
  EXPECT_EQ(received(victim, kGamePort).count, kMoves);
  EXPECT_LT(received(victim, kGamePort).worst_ms, 400);
  EXPECT_EQ(received(flooder, kGamePort).count, kMoves);
  EXPECT_LT(received(flooder, kGamePort).worst_ms, 20);
}

TEST(Load, AFloodIntoASlowUplinkIsShedAtItsSender) {
  SimRoom room;
  auto& flooder = add_member(room, "flooder", kSlow);
  auto& victim = add_member(room, "victim");
  auto& player = add_member(room, "player");
  auto& socket = flooder.connect(1, {player.address(), 1});
  flooder.write(socket, noise(200 * kKiB));
  flood(room, flooder, victim.address(), 200, [&] {
    send_stamped(room, flooder, {player.address(), kGamePort});
    send_stamped(room, player, {victim.address(), kGamePort});
  });

  EXPECT_EQ(room.relay().member_count(), 3U);
  EXPECT_EQ(received(victim, kFloodPort).count + dropped_datagrams(flooder.transport().drops()), kFlood);
  EXPECT_LT(received(victim, kFloodPort).worst_ms, 700);
  EXPECT_EQ(received(player, kGamePort).count, kMoves);
  EXPECT_LT(received(player, kGamePort).worst_ms, 700);
  EXPECT_EQ(received(victim, kGamePort).count, kMoves);
  EXPECT_LT(received(victim, kGamePort).worst_ms, 20);
  EXPECT_TRUE(player.sockets.at(0).received == noise(200 * kKiB));
}

TEST(Load, AFloodAtAFrozenMemberTakesBoundedMemory) {
  SimRoom room;
  auto& flooder = add_member(room, "flooder");
  auto& frozen = room.add<SimMember>("frozen", Shape{}, 0);  // no hold, so it never reconnects
  auto& player = add_member(room, "player");
  frozen.wire().down.set_stalled(true);
  flood(room, flooder, frozen.address(), 200,
        [&] { send_stamped(room, player, {kLimitedBroadcast, kGamePort}); });

  const uint64_t held = (kFlood - dropped_datagrams(room.relay().drops())) * 200;
  EXPECT_LT(held, room::SendQueue::kMaxDatagramBytes + 2 * Pipe::kMaxUnread);
  EXPECT_EQ(received(flooder, kGamePort).count, kMoves);
  EXPECT_LT(received(flooder, kGamePort).worst_ms, 20);

  frozen.wire().down.set_stalled(false);
  room.settle();
  frozen.datagrams.clear();
  send_stamped(room, player, {frozen.address(), kGamePort});
  room.settle();
  EXPECT_EQ(received(frozen, kGamePort).count, 1U);
}

TEST(Load, AFrozenMemberBlocksNoStreamAndIsEventuallyEvicted) {
  SimRoom room;
  auto& host = add_member(room, "host");
  auto& frozen = add_member(room, "frozen");
  auto& guest = add_member(room, "guest");
  auto& stuck = host.connect(1, {frozen.address(), 1});
  auto& moving = host.connect(1, {guest.address(), 1});
  host.write(stuck, Bytes(8 * kMiB));
  ASSERT_TRUE(room.run_until([&] { return stuck.unsent.size() < 6 * kMiB; }));
  frozen.path().go_down();
  host.write(moving, noise(2 * kMiB));
  room.run_for(1s);
  EXPECT_TRUE(guest.sockets.at(0).received == noise(2 * kMiB));
  EXPECT_GT(stuck.unsent.size(), 4 * kMiB);

  room.run_for(45s);
  EXPECT_EQ(host.state(stuck), lan::Streams::State::kReset);
  EXPECT_EQ(room.relay().drops().summary(), " hold_expired=1");
}

TEST(Load, DatagramsOvertakeADownloadAtEitherEnd) {
  for (const bool slow_sender : {false, true}) {
    SimRoom room;
    auto& host = add_member(room, "host", slow_sender ? kSlow : Shape());
    auto& guest = add_member(room, "guest", slow_sender ? Shape() : kSlow);
    host.write(host.connect(1, {guest.address(), 1}), noise(2 * kMiB));
    for (int i = 0; i < 400; ++i) {
      send_stamped(room, host, {guest.address(), kGamePort});
      room.run_for(25ms);
    }
    room.settle();
    EXPECT_EQ(received(guest, kGamePort).count, 400U);
    EXPECT_LT(received(guest, kGamePort).worst_ms, 400);
    EXPECT_TRUE(guest.sockets.at(0).received == noise(2 * kMiB));
  }
}

TEST(Load, StreamsShareASlowUplink) {
  SimRoom room;
  auto& host = add_member(room, "host", kSlow);
  auto& guest = add_member(room, "guest");
  host.write(host.connect(1, {guest.address(), 1}), Bytes(16 * kMiB));
  auto& chat = host.connect(2, {guest.address(), 1});
  auto& second = host.connect(3, {guest.address(), 1});
  room.run_for(5s);

  host.write(second, Bytes(16 * kMiB));
  for (size_t sent = 1; sent <= 5; ++sent) {
    host.write(chat, hex("21"));
    ASSERT_TRUE(room.run_until([&] { return guest.sockets.at(1).received.size() == sent; }, 3s)) << sent;
  }
  room.run_for(15s);
  EXPECT_GT(guest.sockets.at(0).received.size(), 2 * kMiB);
  EXPECT_GT(guest.sockets.at(2).received.size(), kMiB);
}

}  // namespace
}  // namespace relan::test::load_test
