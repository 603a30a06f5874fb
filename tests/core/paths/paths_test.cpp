// Which path datagrams take, and that a flow survives each change of path.
#include <gmock/gmock.h>

#include <set>

#include "support/keyed_player.h"

namespace relan::test::paths_test {
namespace {

using namespace std::chrono_literals;
using paths::NatKind;
using paths::PathKind;
using room::Class;
using testing::Contains;
using testing::Not;

// Numbered datagrams of 100 bytes from one player to another, 60 times a second unless told otherwise.
class Flow {
 public:
  Flow(SimRoom& room, KeyedPlayer& from, KeyedPlayer& to) : room_(room), from_(from), to_(to) {}

  void run_for(Duration time, Duration interval = 16'667us, size_t size = 100) {
    for (const Time end = room_.now() + time; room_.now() < end; room_.run_for(interval)) {
      const auto number = static_cast<uint32_t>(sent_.size());
      from_.send(Class::kDatagram, to_.transport.index(),
                 join({Writer<4>().u32(number).view(), Bytes(size - 4)}));
      sent_.push_back(room_.now());
    }
  }

  struct Result {
    size_t lost = 0;
    size_t duplicates = 0;
    Duration slowest{};
  };

  // Waits for the last datagrams, and covers all datagrams since the previous call.
  Result finish() {
    room_.run_for(1500ms);
    Result result;
    std::set<uint32_t> numbers;
    for (const auto& message : std::exchange(to_.received, {})) {
      const uint32_t number = Reader(message.payload).u32();
      if (!numbers.insert(number).second) ++result.duplicates;
      result.slowest = std::max(result.slowest, message.arrival - sent_.at(number));
    }
    result.lost = std::exchange(sent_, {}).size() - numbers.size();
    return result;
  }

  void expect_complete() {
    const Result result = finish();
    EXPECT_EQ(result.lost, 0U);
    EXPECT_EQ(result.duplicates, 0U);
  }

 private:
  SimRoom& room_;
  KeyedPlayer& from_;
  KeyedPlayer& to_;
  std::vector<Time> sent_;
};

TEST(Paths, EachPairOfRoutersGetsItsBestPathWithinOneSecond) {
  for (const Nat first : {Nat::kNone, Nat::kCone, Nat::kSymmetric, Nat::kNoUdp}) {
    for (const Nat second : {Nat::kNone, Nat::kCone, Nat::kSymmetric, Nat::kNoUdp}) {
      SCOPED_TRACE(std::to_string(static_cast<int>(first)) + " " + std::to_string(static_cast<int>(second)));
      KeyedRoom keyed;
      KeyedPlayer& alice = keyed.join(first);
      KeyedPlayer& bob = keyed.join(second);
      const auto either = [&](Nat nat) { return first == nat || second == nat; };
      PathKind expected =
          either(Nat::kSymmetric) && !either(Nat::kNone) ? PathKind::kRelayUdp : PathKind::kDirect;
      if (either(Nat::kNoUdp)) expected = PathKind::kRelayTcp;
      EXPECT_EQ(alice.path_to(bob).route.kind, expected);
      EXPECT_EQ(bob.path_to(alice).route.kind, expected);
      Flow flow(keyed.room, alice, bob);
      flow.run_for(1s);
      flow.expect_complete();
    }
  }
}

TEST(Paths, ReportTheKindOfNat) {
  KeyedRoom keyed;
  KeyedPlayer& cone = keyed.join(Nat::kCone);
  KeyedPlayer& symmetric = keyed.join(Nat::kSymmetric);
  KeyedPlayer& blocked = keyed.join(Nat::kNoUdp);
  EXPECT_EQ(blocked.transport.nat().relay_udp, paths::RelayUdp::kPending);
  EXPECT_EQ(cone.transport.nat().kind, NatKind::kCone);
  EXPECT_EQ(symmetric.transport.nat().kind, NatKind::kLikelySymmetric);
  KeyedPlayer& open = keyed.join(Nat::kNone);
  keyed.room.run_for(2s);
  EXPECT_EQ(open.transport.nat().kind, NatKind::kNone);
  EXPECT_EQ(symmetric.transport.nat().kind, NatKind::kSymmetric);
  EXPECT_EQ(blocked.transport.nat().kind, NatKind::kNoUdp);
  EXPECT_EQ(cone.transport.nat().public_address.value().ipv4(), cone.home.address);
}

TEST(Paths, HousematesUseTheirLanEvenIfUdpCannotLeaveTheHouse) {
  for (const Nat nat : {Nat::kCone, Nat::kNoUdp}) {
    KeyedRoom keyed;
    KeyedPlayer& alice = keyed.join(nat);
    auto& bob = keyed.room.add<KeyedPlayer>(keyed.internet, alice.home, KeyedPlayer::Options());
    keyed.room.run_for(1s);
    EXPECT_EQ(alice.path_to(bob).route.address.ipv4(), ipv4(192, 168, 1, 2));
  }
}

TEST(Paths, WithNoDirectNoPacketPassesBetweenTheHomes) {
  KeyedRoom keyed;
  keyed.internet.is_recording = true;
  KeyedPlayer& alice = keyed.join(Nat::kNone);
  KeyedPlayer& bob = keyed.join(Nat::kNone, {.direct = false});
  Flow flow(keyed.room, alice, bob);
  flow.run_for(20s);
  flow.expect_complete();
  EXPECT_EQ(alice.path_to(bob).route.kind, PathKind::kRelayUdp);
  for (const auto& packet : keyed.internet.recorded)
    EXPECT_TRUE(packet.from == SimInternet::relay_address() || packet.to == SimInternet::relay_address());
}

TEST(Paths, WithNoDirectAPacketThatAvoidsTheRelayHasNoEffect) {
  KeyedRoom keyed;
  KeyedPlayer& alice = keyed.join(Nat::kNone);
  KeyedPlayer& bob = keyed.join(Nat::kNone, {.direct = false});
  keyed.internet.is_recording = true;
  bob.home.is_cut = true;
  alice.send(Class::kDatagram, 1, bytes_of("are you there?"));
  keyed.room.run_for(30ms);
  bob.home.is_cut = false;
  SimInternet::Packet forwarded = keyed.internet.recorded.back();
  ASSERT_EQ(forwarded.to.ipv4(), bob.home.address);
  forwarded.from = IpEndpoint::of({alice.home.address, 5001});
  keyed.internet.inject(forwarded);
  keyed.room.run_for(30ms);
  EXPECT_TRUE(bob.received.empty());
  EXPECT_EQ(bob.dropped(room::Drop::kMalformedPacket), 1U);
}

TEST(Paths, WithNoDirectAndAProxyNoPacketLeaves) {
  KeyedRoom keyed;
  keyed.join();
  KeyedPlayer& hidden = keyed.join(Nat::kCone, {.direct = false, .is_proxied = true});
  keyed.room.run_for(20s);
  EXPECT_TRUE(hidden.transport.in_room());
  EXPECT_EQ(hidden.home.bytes_sent, 0U);
}

TEST(Paths, ThirtyHomesAllBecomeDirect) {
  KeyedRoom keyed;
  std::vector<KeyedPlayer*> players(30);
  for (KeyedPlayer*& player : players) player = &keyed.add();
  keyed.room.run_for(1s);
  for (const KeyedPlayer* player : players) {
    EXPECT_EQ(std::ranges::count(players, PathKind::kDirect,
                                 [&](auto* peer) { return player->path_to(*peer).route.kind; }),
              29);
  }
}

TEST(Paths, AGameStartsAtOnceAndLosesNothingWhenThePathBecomesDirect) {
  KeyedRoom keyed;
  KeyedPlayer& alice = keyed.join();
  KeyedPlayer& bob = keyed.add();
  ASSERT_TRUE(keyed.room.run_until([&] { return bob.transport.in_room(); }));
  Flow flow(keyed.room, bob, alice);
  flow.run_for(2s);
  EXPECT_FALSE(bob.path_to(alice).repairing) << "overtaking the relay's datagrams is not loss";
  const Flow::Result result = flow.finish();
  EXPECT_EQ(result.lost + result.duplicates, 0U);
  EXPECT_LE(result.slowest, 41ms);
  EXPECT_EQ(bob.path_to(alice).route.kind, PathKind::kDirect);
}

// Alice's probes are lost on their way to bob, so bob takes the copies for new ones.
TEST(Paths, AStrangerWithCopiesOfProbesGetsNoMoreThanItSent) {
  KeyedRoom keyed;
  keyed.internet.is_recording = true;
  keyed.join(Nat::kNone);
  KeyedPlayer& bob = keyed.add(Nat::kNone);
  bob.home.blocks_peers = true;
  keyed.room.run_for(1s);
  bob.home.blocks_peers = false;
  const IpEndpoint stranger = IpEndpoint::of({ipv4(12, 0, 0, 1), 53});
  size_t sent = 0;
  for (SimInternet::Packet packet : std::exchange(keyed.internet.recorded, {})) {
    if (packet.to.ipv4() != bob.home.address || packet.from == SimInternet::relay_address()) continue;
    sent += packet.data.size();
    packet.from = stranger;
    keyed.internet.inject(packet);
  }
  keyed.room.run_for(60s);
  size_t answered = 0;
  for (const auto& packet : keyed.internet.recorded)
    answered += packet.to == stranger ? packet.data.size() : 0;
  EXPECT_GT(answered, 0U);
  EXPECT_LE(answered, sent);
}

class DirectPair : public testing::Test {
 protected:
  [[nodiscard]] PathKind kind() const { return alice.path_to(bob).route.kind; }
  void set_loss(size_t per_mille) { alice.home.loss_per_mille = bob.home.loss_per_mille = per_mille; }
  // Returns the bytes that alice's uplink is offered for each second of the flow.
  size_t rate_over(std::chrono::seconds time, Duration interval = 16'667us, size_t size = 100) {
    const size_t before = alice.home.bytes_sent;
    flow.run_for(time, interval, size);
    return (alice.home.bytes_sent - before) / static_cast<size_t>(time.count());
  }
  void stop_relay() {
    keyed.internet.relay_is_down = true;
    alice.path.go_down();
    bob.path.go_down();
  }

  // 60 datagrams, each with a frame's header, a sealed message's, a packet's, and those of UDP and IP.
  static constexpr size_t kCleanRate = size_t{60} * (100 + 9 + 24 + 2 + 28);

  KeyedRoom keyed;
  KeyedPlayer& alice = keyed.join();
  KeyedPlayer& bob = keyed.join();
  Flow flow{keyed.room, alice, bob};
};

TEST_F(DirectPair, FallsBackToTheRelayAndReturnsWithoutAGap) {
  flow.run_for(1s);
  bob.home.blocks_peers = true;
  flow.run_for(2s);
  EXPECT_EQ(kind(), PathKind::kRelayUdp);
  keyed.internet.relay_is_down = true;
  flow.run_for(2s);
  EXPECT_EQ(kind(), PathKind::kRelayTcp);
  bob.home.blocks_peers = false;
  flow.run_for(1s);
  EXPECT_EQ(kind(), PathKind::kDirect);
  const Flow::Result result = flow.finish();
  EXPECT_EQ(result.lost + result.duplicates, 0U);
  EXPECT_LT(result.slowest, 600ms);
}

TEST_F(DirectPair, SurvivesANewMappingOrAddressOnEitherSide) {
  for (KeyedPlayer* player : {&alice, &bob}) {
    for (const bool new_address : {false, true}) {
      flow.run_for(1s);
      player->home.remap();
      if (new_address) ++player->home.address.value;
      player->path.restore(/*with_old_wires=*/false);
      flow.run_for(4s);
      EXPECT_EQ(kind(), PathKind::kDirect);
      flow.expect_complete();
    }
  }
}

TEST_F(DirectPair, FindsANewMappingWhileIdle) {
  alice.home.remap();
  keyed.room.run_for(12s);
  EXPECT_EQ(bob.path_to(alice).route.address, alice.transport.nat().public_address);
}

TEST_F(DirectPair, CarriesOnWhileTheRelayIsDownForLongerThanTheHold) {
  stop_relay();
  flow.run_for(60s);
  bob.home.is_cut = true;
  flow.run_for(3s);
  bob.home.is_cut = false;
  flow.run_for(30s);
  EXPECT_THAT(alice.events, Not(Contains("exited")));
  EXPECT_LE(flow.finish().lost, 180U);

  keyed.internet.restart_relay();
  keyed.internet.relay_is_down = false;
  alice.path.restore(true);
  bob.path.restore(true);
  keyed.room.run_for(2s);
  EXPECT_EQ(bob.transport.index(), 1);
  EXPECT_EQ(kind(), PathKind::kDirect);
}

TEST_F(DirectPair, CarriesOnAfterTheRelayShutsDownUntilThePeerHasGone) {
  keyed.room.relay().close_all(keyed.room.now());
  alice.path.down = bob.path.down = true;
  flow.run_for(40s);
  flow.expect_complete();
  EXPECT_THAT(alice.events, Not(Contains("exited")));
  bob.transport.abandon();
  keyed.room.run_for(41s);
  EXPECT_EQ(alice.events.back(), "exited");
  EXPECT_EQ(alice.transport.failure().value().detail, "it shut down");
}

TEST_F(DirectPair, StopsOutlastingTheRelayWhenAsked) {
  stop_relay();
  keyed.room.run_for(40s);
  alice.transport.stop_outlasting_relay();
  keyed.room.run_for(1ms);
  EXPECT_EQ(alice.events.back(), "exited");
}

TEST_F(DirectPair, FailsOverAsFastAfterThePeerWasStopped) {
  bob.is_stopped = true;
  flow.run_for(8s);
  bob.is_stopped = false;
  flow.finish();
  EXPECT_EQ(kind(), PathKind::kDirect);
  bob.home.blocks_peers = true;
  flow.run_for(3s);
  flow.expect_complete();
}

TEST(PathFinder, ReturnsToTheBetterOfTwoDirectRoutes) {
  paths::PathFinder finder;
  const paths::Route lan{PathKind::kDirect, IpEndpoint::of({ipv4(192, 168, 1, 2), 1})};
  const paths::Route vpn{PathKind::kDirect, IpEndpoint::of({ipv4(100, 64, 0, 2), 1})};
  RateLimit rate;
  room::Drops drops;
  Time now(1h);
  uint64_t id = 0;
  const auto run_for = [&](Duration time, bool lan_works) {
    for (const Time end = now + time; now < end; now += 50ms) {
      while (const auto route = finder.poll_probe(rate, drops, now)) {
        finder.note_probe(++id, *route, now - (route == lan ? 1ms : 40ms));
        if (route == vpn || lan_works) finder.handle_answer(id, now);
      }
    }
    return finder.selected().value().route;
  };
  finder.set_announced({vpn, lan}, now);
  EXPECT_EQ(run_for(1s, true), lan);
  EXPECT_EQ(run_for(60s, false), vpn);
  EXPECT_EQ(run_for(16s, true), lan);
}

// The UDP path and the link share a slow uplink, which the link's queue stands for.
TEST_F(DirectPair, BulkDataYieldsToDatagramsOnADirectPathInBothDirections) {
  for (const bool downloads : {false, true}) {
    alice.path.reshape({.delay = 20ms, .jitter = {}, .bytes_per_second = 100'000});
    flow.run_for(100ms);
    for (int i = 0; i < 100; ++i)
      (downloads ? bob : alice).send(Class::kBulk, downloads ? 0 : 1, Bytes(4000));
    flow.run_for(3s);
    const room::MemberState& at_relay = *keyed.room.relay().rooms().begin()->second->members.front();
    const size_t in_flight = downloads ? at_relay.hold->retransmit.bytes() : alice.transport.unacknowledged();
    EXPECT_GT(in_flight, 0U);
    EXPECT_LE(in_flight, 2 * room::BulkWindow::kMinSize) << downloads;
    keyed.room.run_for(5s);
  }
}

TEST_F(DirectPair, DeliversTheLastDatagramBeforeTheLeave) {
  bob.home.is_cut = true;
  alice.send(Class::kDatagram, room::kEveryone, bytes_of("quit"));
  alice.transport.leave(keyed.room.now());
  keyed.room.run_for(1s);
  EXPECT_EQ(bob.take_texts(), Lines{"quit"});
  EXPECT_EQ(bob.events.back(), "left 0");
}

TEST_F(DirectPair, CarriesDatagramsOfEverySize) {
  for (const size_t size : {0U, 1U, 1100U, 1101U, 2200U, 8800U, 8801U, 65534U}) {
    const size_t link_messages = alice.link_output.size();
    alice.send(Class::kDatagram, 1, noise(size));
    keyed.room.run_for(1ms);
    EXPECT_EQ(alice.link_output.size() > link_messages && alice.link_output.back().size() > size,
              size > 8800);
    keyed.room.run_for(399ms);
    ASSERT_EQ(bob.received.size(), 1U) << size;
    EXPECT_EQ(std::exchange(bob.received, {})[0].payload, noise(size));
  }
}

TEST_F(DirectPair, ACleanPathCarriesNoRepeatAndNothingPassesTheRelay) {
  const size_t relay_bytes = keyed.internet.relay_bytes;
  EXPECT_LE(rate_over(10s), kCleanRate * 101 / 100);
  EXPECT_EQ(alice.path_to(bob).loss, 0);
  EXPECT_LE(keyed.internet.relay_bytes - relay_bytes, 2 * room::kBindSize);
}

TEST_F(DirectPair, RepairsLossWithinFiftyMillisecondsAtAnyPace) {
  set_loss(30);
  for (const Duration interval : {5'000us, 16'667us, 100'000us}) {
    flow.run_for(2000 * interval, interval, 40);
    EXPECT_NEAR(alice.path_to(bob).loss.value(), 0.059, 0.05);
    const Flow::Result result = flow.finish();
    EXPECT_LE(result.lost, 10U) << "of 2,000, where plain UDP loses 118";
    EXPECT_EQ(result.duplicates, 0U);
    EXPECT_LE(result.slowest, 40ms + 50ms);
  }
}

TEST_F(DirectPair, StopsRepeatingWhenTheLossEnds) {
  set_loss(30);
  EXPECT_GT(rate_over(10s), kCleanRate * 3 / 2);
  set_loss(0);
  flow.run_for(11s);
  EXPECT_LE(rate_over(5s), kCleanRate * 101 / 100);
}

TEST_F(DirectPair, AddsLittleToALargeFlow) {
  const size_t clean = rate_over(2s, 1ms, 1000);
  set_loss(10);
  EXPECT_LE(rate_over(4s, 1ms, 1000), clean + paths::FrameQueue::kRepeatRate * 5 / 4);
}

TEST_F(DirectPair, AddsLittleToAFullUplinkWithALongOrAShortQueue) {
  alice.home.bytes_per_second = kCleanRate * 95 / 100;
  alice.home.max_queue = 200ms;
  EXPECT_LE(rate_over(60s), kCleanRate * 101 / 100);
  keyed.room.run_for(20s);
  alice.home.max_queue = 5ms;
  EXPECT_LE(rate_over(120s), kCleanRate * 108 / 100);
}

TEST_F(DirectPair, DropsAndCountsReplayedAndForgedPackets) {
  keyed.internet.is_recording = true;
  flow.run_for(1s);
  flow.expect_complete();
  auto packets = std::exchange(keyed.internet.recorded, {});
  std::erase_if(packets, [&](const auto& packet) { return packet.to.ipv4() != bob.home.address; });
  const size_t bytes_sent = bob.home.bytes_sent;
  for (SimInternet::Packet packet : packets) {
    keyed.internet.inject(packet);
    packet.data[9] ^= 0x40;  // a counter that has not been used
    packet.data[8] ^= 0x01;
    keyed.internet.inject(packet);
  }
  keyed.room.run_for(200ms);
  EXPECT_TRUE(bob.received.empty());
  EXPECT_EQ(bob.home.bytes_sent, bytes_sent);
  EXPECT_EQ(bob.dropped(room::Drop::kReplayed), packets.size());
  EXPECT_EQ(bob.dropped(room::Drop::kForged), packets.size());
}

}  // namespace
}  // namespace relan::test::paths_test
