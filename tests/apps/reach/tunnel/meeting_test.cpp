// Tests a host and its guests together: from the DHT, through the NATs, to an open session.
#include <gtest/gtest.h>

#include "apps/reach/tunnel/sim_homes.h"
#include "core/link/host_link.h"
#include "support/schedules.h"

namespace relan::tunnel::sim {
namespace {

using std::chrono::hours;
using std::chrono::minutes;
using std::chrono::seconds;
using enum Router;

bool connects(Homes& homes, Home& host, Home& guest, Duration limit = link::kHostTimeout) {
  return homes.run_until([&] { return homes.are_connected(host, guest); }, limit);
}

Home& with_rank(Home& home, uint64_t rank) {
  home.rank = rank;
  return home;
}

TEST(Meeting, TheYoungerOfTwoHostsFindsTheOlder) {
  for (uint64_t seed = 1; seed <= 6; ++seed) {
    SCOPED_TRACE(seed);
    Homes homes({.seed = seed, .nodes = 100});
    Home& older = with_rank(homes.add_host(kCone), 100);
    homes.run_for(seconds(seed % 3 * 30));
    Home& younger = with_rank(homes.add_host(kCone), 200);
    ASSERT_TRUE(homes.run_until([&] { return younger.host().has_rival(homes.now); }, seconds(10)));
    Home& search = with_rank(homes.add_guest(kCone), 200);
    EXPECT_TRUE(connects(homes, older, search));
    EXPECT_FALSE(older.host().has_rival(homes.now));
    EXPECT_EQ(younger.packets_sent, 0U);
  }
}

TEST(Meeting, AHostThatHasEndedIsNoRival) {
  Homes homes({.nodes = 100});
  Home& ended = with_rank(homes.add_host(kCone), 100);
  homes.run_for(seconds(30));
  ended.router = kNoUdp;
  Home& successor = with_rank(homes.add_host(kCone), 200);
  EXPECT_TRUE(connects(homes, successor, homes.add_guest(kCone)));
  EXPECT_FALSE(homes.run_until([&] { return successor.host().has_rival(homes.now); }, seconds(60)));
}

TEST(Meeting, SchedulesConnectEveryPairThatCanBeConnected) {
  const std::vector<std::pair<Router, Router>> pairs{{kCone, kCone},         {kCone, kSymmetric},
                                                     {kSymmetric, kCone},    {kSymmetric, kMapping},
                                                     {kMapping, kSymmetric}, {kMapping, kCone}};
  for (uint64_t seed = 1; seed <= test::schedule_count(12) && seed <= 600; ++seed) {
    SCOPED_TRACE(seed);
    const auto [host_router, guest_router] = pairs[seed % pairs.size()];
    Homes homes({.seed = seed, .nodes = 100});
    homes.loss_percent = 1;
    Home& host = homes.add_host(host_router);
    homes.run_for(seconds(seed % 5 * 20));
    Home& guest = homes.add_guest(guest_router);
    ASSERT_TRUE(connects(homes, host, guest));
    EXPECT_FALSE(guest.end->is_in_dht());
  }
}

TEST(Meeting, SchedulesConnectWithHalfOfTheNodesDeadAndAQuarterLying) {
  for (uint64_t seed = 1; seed <= test::schedule_count(6) && seed <= 300; ++seed) {
    SCOPED_TRACE(seed);
    Homes homes({.seed = seed, .dead_percent = 50, .lying_percent = 25});
    Home& host = homes.add_host(kCone);
    homes.run_for(seconds(20));
    ASSERT_TRUE(connects(homes, host, homes.add_guest(kCone)));
  }
}

TEST(Meeting, ConnectsAfterThirtyHoursOfHosting) {
  Homes homes({.nodes = 100});
  Home& host = homes.add_host(kCone);
  for (int hour = 1; hour <= 30; ++hour) {
    homes.run_for(hours(1));
    homes.dht.churn(20);
    if (hour == 24) homes.renumber(host);
  }
  EXPECT_EQ(host.packets_sent, 0U);
  EXPECT_LT(host.end->drop_summary().size(), 200U);
  EXPECT_LT(host.dht_bytes_sent / 30, 600 * kKiB);
  EXPECT_TRUE(connects(homes, host, homes.add_guest(kCone)));
}

TEST(Meeting, ConnectsAgainAfterEitherAddressChanges) {
  Homes homes({.nodes = 100});
  Home& host = homes.add_host(kCone);
  Home& guest = homes.add_guest(kCone);
  ASSERT_TRUE(connects(homes, host, guest));
  for (Home* moved : {&host, &guest, &host}) {
    homes.run_for(seconds(40));
    const SessionId old = guest.guest().session()->id();
    homes.renumber(*moved);
    homes.run_for(Session::kSilence + seconds(1) / 10);
    ASSERT_TRUE(connects(homes, host, guest, seconds(10)));
    EXPECT_NE(guest.guest().session()->id(), old);
  }
}

TEST(Meeting, KeepsASessionThroughAnOutageAndAnIdleHour) {
  Homes homes({.nodes = 100});
  Home& host = homes.add_host(kSymmetric);
  Home& guest = homes.add_guest(kCone);
  ASSERT_TRUE(connects(homes, host, guest));
  EXPECT_TRUE(guest.guest().has_guessed());
  const SessionId id = guest.guest().session()->id();
  homes.loss_percent = 100;
  homes.run_for(seconds(10));
  EXPECT_TRUE(guest.end->is_in_dht());
  homes.loss_percent = 0;
  homes.run_for(minutes(20));
  ASSERT_TRUE(homes.are_connected(host, guest));
  EXPECT_EQ(guest.guest().session()->id(), id);
  size_t spares = 0;
  for (uint16_t socket = 1; socket <= kSpareSockets; ++socket)
    spares += host.end->uses_socket(socket) ? 1U : 0U;
  EXPECT_EQ(spares, 1U);
}

TEST(Meeting, ConnectsSoonAfterALongOutageThatChangedNoAddress) {
  for (const bool is_the_hosts : {true, false}) {
    Homes homes({.nodes = 100});
    Home& host = homes.add_host(kCone);
    Home& guest = homes.add_guest(kCone);
    ASSERT_TRUE(connects(homes, host, guest));
    (is_the_hosts ? host : guest).router = kNoUdp;
    homes.run_for(minutes(9));
    host.router = guest.router = kCone;
    EXPECT_TRUE(connects(homes, host, guest, seconds(70)));
  }
}

TEST(Meeting, ConnectsManyGuestsAtOnce) {
  Homes homes({.nodes = 100});
  Home& host = homes.add_host(kCone);
  std::vector<Home*> guests;
  for (const Router router : {kCone, kSymmetric, kCone, kMapping, kSymmetric, kCone})
    guests.push_back(&homes.add_guest(router));
  const auto is_connected = [&](Home* guest) { return homes.are_connected(host, *guest); };
  EXPECT_TRUE(homes.run_until([&] { return std::ranges::all_of(guests, is_connected); }, link::kHostTimeout));
}

TEST(Meeting, NamesTheObstacleOfAPairThatCannotConnect) {
  using Step = Guest::Step;
  for (const auto& [host, guest, step, is_hopeless] :
       {std::tuple(kSymmetric, kSymmetric, Step::kBothSymmetric, true),
        std::tuple(kCone, kNoUdp, Step::kNoDht, true), std::tuple(kNoUdp, kCone, Step::kNoHost, false)}) {
    Homes homes({.nodes = 100});
    homes.add_host(host);
    Home& joining = homes.add_guest(guest);
    homes.run_for(seconds(15));
    EXPECT_EQ(joining.guest().step(), step);
    EXPECT_EQ(joining.guest().is_hopeless(homes.now), is_hopeless);
    EXPECT_EQ(joining.packets_sent, 0U);
  }
}

TEST(Meeting, BoundsTheGuessesAtAHostThatHasGone) {
  Homes homes({.nodes = 100});
  Home& host = homes.add_host(kSymmetric);
  homes.run_for(seconds(10));
  host.router = kNoUdp;
  Home& guest = homes.add_guest(kCone);
  homes.run_for(seconds(11));
  EXPECT_GT(guest.packets_sent, 1000U);
  EXPECT_LT(guest.packets_sent, 1500U);
  guest.packets_sent = 0;
  homes.run_for(minutes(4));
  EXPECT_LE(guest.packets_sent, 3 * 3000U);
  guest.wants_tunnel = false;
  homes.run_for(Guest::kLinger);
  homes.run_for(seconds(1));
  EXPECT_FALSE(guest.end->is_in_dht());
}

TEST(Meeting, HidesTheDataAndIgnoresReplaysAndForgeries) {
  Homes homes({.nodes = 100});
  std::vector<Homes::Packet> recorded;
  homes.recording = &recorded;
  Home& host = homes.add_host(kMapping);
  Home& guest = homes.add_guest(kCone);
  ASSERT_TRUE(connects(homes, host, guest));
  const Bytes data = test::noise(Session::kMaxDatagram);
  guest.guest().session()->send_datagram({7, data}, homes.now);
  homes.run_for(seconds(1));
  ASSERT_EQ(host.datagrams, std::vector<Bytes>{data});

  const Endpoint stranger{ipv4(12, 0, 0, 1), 5};
  for (Homes::Packet packet : std::exchange(recorded, {})) {
    EXPECT_TRUE(std::ranges::search(packet.data, ByteView(data).first(8)).empty());
    packet.from = stranger;
    homes.inject(packet);
    packet.data.back() ^= 1;
    homes.inject(packet);
    packet.data[1] ^= 1;
    homes.inject(packet);
  }
  homes.run_for(seconds(5));
  EXPECT_EQ(std::ranges::count(recorded, stranger, &Homes::Packet::to), 0);
  EXPECT_EQ(host.datagrams.size(), 1U);
  EXPECT_TRUE(homes.are_connected(host, guest));
  EXPECT_GT(host.end->drops()[Drop::kReplayed], 0U);
  EXPECT_GT(host.end->drops()[Drop::kForged], 0U);
}

TEST(Meeting, UnconfirmedSessionsGiveWayToAGuest) {
  Homes homes({.nodes = 100});
  Home& host = homes.add_host(kMapping);
  Home& first = homes.add_guest(kCone);
  ASSERT_TRUE(connects(homes, host, first));
  test::Random random(1);
  const tunnel::Setup setup{room::RoomSecret(test::noise(room::RoomSecret::kSize)),
                            [&](MutableBytes bytes) { random.fill(bytes); }};
  for (uint8_t id = 1; id <= 2 * Host::kMaxSessions; ++id)
    homes.inject({{ipv4(12, 0, 0, id), 5},
                  {host.address, Home::kFirstPort},
                  test::copy(Initiator(setup, id).hello())});
  EXPECT_TRUE(connects(homes, host, homes.add_guest(kCone)));
  EXPECT_EQ(host.end->sessions().size(), Host::kMaxSessions);
  EXPECT_TRUE(homes.are_connected(host, first));
}

TEST(Meeting, OneAddressGetsOnlyItsShareOfTheSessions) {
  Homes homes({.nodes = 100});
  Home& host = homes.add_host(kMapping);
  test::Random random(1);
  const tunnel::Setup setup{room::RoomSecret(test::noise(room::RoomSecret::kSize)),
                            [&](MutableBytes bytes) { random.fill(bytes); }};
  const auto say_hello = [&](Ipv4 from, SessionId id) {
    homes.inject({{from, 5}, {host.address, Home::kFirstPort}, test::copy(Initiator(setup, id).hello())});
    homes.run_for(std::chrono::milliseconds(10));
  };
  say_hello(ipv4(12, 0, 0, 1), 1);
  for (SessionId id = 2; id <= 2 * Host::kMaxSessions; ++id) say_hello(ipv4(12, 0, 0, 2), id);
  EXPECT_TRUE(connects(homes, host, homes.add_guest(kCone)));
  EXPECT_EQ(host.end->sessions().size(), Host::kMaxSessionsPerAddress + 2);
  EXPECT_NE(host.end->find(1), nullptr);
}

TEST(Puncher, ProbesAPrivateAddressOnlyBehindTheSameRouter) {
  const IpEndpoint lan = IpEndpoint::of({ipv4(192, 168, 1, 2), 1});
  const Contact peer{.fixed = {IpEndpoint::of({ipv4(11, 1, 0, 2), 1})}, .lan = lan};
  for (const uint8_t home : {uint8_t{1}, uint8_t{2}}) {
    Puncher puncher({.fixed = {IpEndpoint::of({ipv4(11, home, 0, 2), 2})}}, peer, 0, {});
    bool has_probed_lan = false;
    while (const auto path = puncher.poll_known({})) has_probed_lan |= path->remote == lan;
    EXPECT_EQ(has_probed_lan, home == 1);
  }
}

}  // namespace
}  // namespace relan::tunnel::sim
