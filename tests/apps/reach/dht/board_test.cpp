// Boards that meet through a simulated DHT.
#include "apps/reach/dht/board.h"

#include <gtest/gtest.h>

#include <iostream>

#include "platform/tls/digest.h"
#include "support/bytes.h"
#include "support/schedules.h"
#include "support/sim_dht.h"

namespace relan::dht::board_test {
namespace {

using namespace std::chrono_literals;
using test::Lines;
using test::SimDht;

constexpr size_t kUdpOverhead = 28;

struct Peer {
  [[nodiscard]] bool has(const std::string& entry) const { return std::ranges::count(entries, entry) > 0; }

  std::unique_ptr<Board> board;
  Endpoint address;
  bool symmetric = false;
  bool online = true;
  Lines entries;
  Observed observed;
  size_t observed_changes = 0;
  size_t sent = 0;  // bytes, as is `received`
  size_t received = 0;
};

class World {
 public:
  explicit World(const SimDht::Options& options)
      : dht(options), random_(~options.seed), key_(random_.bytes(crypto::kKeySize)) {}

  // Guests are urgent.
  Peer& add(uint32_t id, std::string_view payload) {
    Peer& peer = peers_.emplace_back();
    peer.address = {ipv4(80, 0, 0, static_cast<uint8_t>(peers_.size())), 4000};
    peer.board = std::make_unique<Board>(
        Board::Options{key_, id, [this](MutableBytes bytes) { random_.fill(bytes); }, link::sha1,
                       [this, &peer](const IpEndpoint& to, ByteView packet) { send(peer, to, packet); }},
        now);
    peer.board->set_urgent(id != Board::kHostId, now);
    peer.board->add_bootstrap(dht.bootstrap(), now);
    peer.board->publish(bytes_of(payload), now);
    return peer;
  }

  // Returns the time until `done`, or `limit`.
  Duration run(Duration limit, const std::function<bool()>& done = [] { return false; }) {
    const Time start = now;
    while (!done() && now < start + limit) {
      now = std::min(start + limit, replies_.empty() ? kNever : replies_.begin()->first);
      for (const Peer& peer : peers_) now = std::min(now, peer.board->next_deadline());
      step();
    }
    return now - start;
  }

  Duration meet(const Peer& host, uint32_t id) {
    const std::string payload = std::to_string(id);
    const Peer& guest = add(id, payload);
    return run(60s, [&] { return host.has(payload) && guest.has("host"); });
  }

  SimDht dht;
  Time now{1000h};
  size_t loss_percent = 0;

 private:
  struct Reply {
    Peer* peer;
    Endpoint to;
    IpEndpoint from;
    Bytes packet;
  };

  void send(Peer& peer, const IpEndpoint& to, ByteView packet) {
    if (!to.is_public() || !to.is_unicast() || packet.size() > 1200) ADD_FAILURE() << "a bad packet was sent";
    peer.sent += packet.size() + kUdpOverhead;
    if (!peer.online || random_.below(100) < loss_percent) return;
    Endpoint from = peer.address;
    // So few ports make chance collisions common.
    if (peer.symmetric) from.port = static_cast<uint16_t>(from.port + to.ipv4()->value % 499);
    auto reply = dht.answer(IpEndpoint::of(from), to, packet, now);
    if (!reply || random_.below(100) < loss_percent) return;
    replies_.emplace(now + dht.delay(to), Reply{&peer, peer.address, to, std::move(*reply)});
  }

  void step() {
    while (!replies_.empty() && replies_.begin()->first <= now) {
      const Reply reply = std::move(replies_.extract(replies_.begin()).mapped());
      if (reply.to != reply.peer->address) continue;
      reply.peer->received += reply.packet.size() + kUdpOverhead;
      reply.peer->board->handle_packet(reply.from, reply.packet, now);
    }
    for (Peer& peer : peers_) {
      if (peer.board->next_deadline() <= now) peer.board->handle_timeout(now);
      require(peer.board->next_deadline() > now);
      while (const auto entry = peer.board->poll_entry()) peer.entries.emplace_back(text_of(entry->payload));
      if (peer.observed == peer.board->observed()) continue;
      peer.observed = peer.board->observed();
      ++peer.observed_changes;
    }
  }

  test::Random random_;
  crypto::Key key_;
  std::list<Peer> peers_;
  std::multimap<Time, Reply> replies_;
};

SimDht::Options hostile(uint64_t seed) { return {.seed = seed, .dead_percent = 50, .lying_percent = 25}; }

bool sees_itself(const Peer& peer) {
  return std::ranges::count(peer.observed.fixed, IpEndpoint::of(peer.address)) == 1;
}

// Prints the distribution, and returns the median.
Duration summarise(std::string_view what, std::vector<Duration> times) {
  std::ranges::sort(times);
  std::cout << what << " in ms: median " << times[times.size() / 2] / 1ms << ", 90% "
            << times[times.size() * 9 / 10] / 1ms << ", 99% " << times[times.size() * 99 / 100] / 1ms
            << ", most " << times.back() / 1ms << '\n';
  return times[times.size() / 2];
}

// Returns the median time in which a new guest and a waiting host read each other's entries.
Duration meeting_time(SimDht::Options options, uint64_t seeds, size_t loss_percent = 0) {
  std::vector<Duration> times;
  for (options.seed = 0; options.seed < test::schedule_count(seeds); ++options.seed) {
    SCOPED_TRACE(options.seed);
    World world(options);
    world.loss_percent = loss_percent;
    const Peer& host = world.add(Board::kHostId, "host");
    world.run(15s + options.seed % 10 * 100ms);
    times.push_back(world.meet(host, 1));
    EXPECT_EQ(host.entries, Lines{"1"});
    EXPECT_LT(times.back(), 60s);
    EXPECT_TRUE(sees_itself(host));
    EXPECT_LE(world.dht.busiest_window(), 27);
    EXPECT_LE(world.dht.most_unanswered(), 3);
  }
  return summarise("meeting", times);
}

TEST(DhtBoardSchedules, MeetsAmongHonestNodes) { EXPECT_LT(meeting_time({}, 8), 2s); }
TEST(DhtBoardSchedules, MeetsAmongDeadAndLyingNodes) { EXPECT_LT(meeting_time(hostile(0), 30), 3s); }
TEST(DhtBoardSchedules, MeetsAmongSlowNodesWithLoss) {
  EXPECT_LT(meeting_time({.dead_percent = 30, .slow_percent = 40}, 8, 5), 4s);
}

TEST(DhtBoardSchedules, ReportsEachOfSeveralGuestsOnce) {
  std::vector<Duration> times;
  for (uint64_t seed = 0; seed < test::schedule_count(2); ++seed) {
    World world(hostile(seed));
    Peer& host = world.add(Board::kHostId, "host");
    world.run(10s);
    for (uint32_t id = 1; id <= 6; ++id) world.add(id, std::to_string(id));
    times.push_back(world.run(60s, [&] { return host.entries.size() == 6; }));
    world.run(10s);
    std::ranges::sort(host.entries);
    EXPECT_EQ(host.entries, (Lines{"1", "2", "3", "4", "5", "6"})) << seed;
  }
  summarise("six guests", times);
}

TEST(DhtBoard, DisplacedGuestsStopWriting) {
  World world({});
  Peer& host = world.add(Board::kHostId, "host");
  std::vector<Peer*> guests;
  for (uint32_t id = 1; id <= 10; ++id) {
    guests.push_back(&world.add(id, std::string(Board::kMaxPayload, static_cast<char>('a' + id))));
    world.run(2s);
    guests.back()->board->set_urgent(false, world.now);
  }
  world.run(170s);  // until a time between lookups
  EXPECT_EQ(host.entries.size(), 10);
  for (Peer* guest : guests) guest->sent = 0;
  world.run(20s);
  for (const Peer* guest : guests) EXPECT_LT(guest->sent, 20 * 180);
}

TEST(DhtBoard, ARestartedHostReplacesItsEntry) {
  World world({});
  Peer& first = world.add(Board::kHostId, "old");
  const Peer& guest = world.add(1, "guest");
  world.run(5s);
  first.online = false;
  const Peer& second = world.add(Board::kHostId, "new");
  world.run(5s);
  second.board->publish(bytes_of("new"), world.now);
  world.run(5s);
  EXPECT_EQ(guest.entries, (Lines{"old", "new", "new"}));
  EXPECT_GE(second.board->status().storing, 8);
  EXPECT_GE(second.board->good_nodes().size(), 8);
}

TEST(DhtBoard, MeetsAfterThirtyHoursOfChurn) {
  constexpr size_t kHours = 30;
  World world(hostile(1));
  const Peer& host = world.add(Board::kHostId, "host");
  for (size_t i = 0; i < 2 * kHours; ++i) {
    world.dht.churn(10);
    world.run(30min);
  }
  std::cout << "bytes an hour: " << host.sent / kHours << " sent, " << host.received / kHours << " received; "
            << host.observed_changes << " changes of address;" << host.board->drop_summary() << '\n';
  EXPECT_LT(host.sent / kHours, 900'000);
  EXPECT_LT(host.received / kHours, 1'900'000);
  EXPECT_TRUE(sees_itself(host));
  EXPECT_LT(host.observed_changes, kHours);
  EXPECT_LT(world.meet(host, 1), 10s);
}

TEST(DhtBoardSchedules, FollowsAChangeOfAddressOrPort) {
  for (const bool lies : {false, true}) {
    std::vector<Duration> times;
    for (uint64_t seed = 0; seed < test::schedule_count(6); ++seed) {
      SCOPED_TRACE(seed);
      World world(lies ? hostile(seed) : SimDht::Options{.seed = seed});
      Peer& host = world.add(Board::kHostId, "old");
      world.run(20s + seed % 10 * 100ms);
      const IpEndpoint old = IpEndpoint::of(host.address);
      host.observed_changes = 0;
      host.address = seed % 2 == 0 ? Endpoint{ipv4(81, 0, 0, 1), 4000} : Endpoint{host.address.address, 5};
      times.push_back(world.run(30s, [&] { return sees_itself(host); }));
      host.board->publish(bytes_of("host"), world.now);
      world.run(10s);
      EXPECT_TRUE(sees_itself(host));
      EXPECT_EQ(std::ranges::count(host.observed.fixed, old), 0);
      EXPECT_LE(host.observed_changes, lies ? 3 : 1);
      EXPECT_LT(world.meet(host, 1), 60s);
    }
    EXPECT_LT(summarise("change of address", times), 3s);
  }
}

TEST(DhtBoardSchedules, RecognisesASymmetricNat) {
  for (uint64_t seed = 0; seed < test::schedule_count(6); ++seed) {
    SCOPED_TRACE(seed);
    World world({.seed = seed, .dead_percent = 50});
    Peer& host = world.add(Board::kHostId, "host");
    host.symmetric = true;
    world.run(10s);
    EXPECT_EQ(host.observed, (Observed{{}, host.address.address}));
    host.observed_changes = 0;
    host.address.port = 9000;
    world.run(30s);
    EXPECT_EQ(host.observed_changes, 0);
    host.address.address = ipv4(81, 0, 0, 1);
    world.run(3s);
    EXPECT_EQ(host.observed, (Observed{{}, host.address.address}));
  }
}

TEST(DhtBoard, FollowsAChangeOfAddressAmongNodesThatReportItOnlyToAPing) {
  World world({.reports_ip_to_get = false});
  Peer& host = world.add(Board::kHostId, "host");
  world.run(200s);
  host.address.address = ipv4(81, 0, 0, 1);
  EXPECT_LT(world.run(30s, [&] { return sees_itself(host); }), 4s);
}

TEST(DhtBoard, AFewVotersCannotNameASymmetricNatElsewhere) {
  AddressVotes votes;
  for (uint8_t i = 0; i < 24; ++i)
    votes.add(ipv4(20, 0, 0, i), i < 20 ? Endpoint{ipv4(80, 0, 0, 1), 1} : Endpoint{ipv4(66, 6, 6, 6), i},
              {});
  EXPECT_EQ(votes.observed().varying, std::nullopt);
}

TEST(DhtBoardSchedules, MeetsAfterABurstOfLossInTheHostsLookup) {
  for (uint64_t seed = 0; seed < test::schedule_count(3); ++seed) {
    SCOPED_TRACE(seed);
    World world({.seed = seed, .nodes = 20'000});
    Peer& host = world.add(Board::kHostId, "host");
    world.run(1s, [&] { return host.board->status().answering >= 12; });
    host.online = false;
    world.run(4s);
    host.online = true;
    world.run(20s);
    EXPECT_LT(world.meet(host, 1), 5s);
  }
}

TEST(DhtBoard, RecoversFromALongOutage) {
  World world(hostile(2));
  Peer& host = world.add(Board::kHostId, "host");
  world.run(1min);
  host.online = false;
  host.sent = 0;
  world.run(3h);
  EXPECT_EQ(host.board->status().answering, 0);
  EXPECT_LT(host.sent / 3, 900'000);
  world.dht.churn(90);
  host.online = true;
  host.address.address = ipv4(81, 0, 0, 1);
  world.run(70s);
  EXPECT_TRUE(sees_itself(host));
  EXPECT_LT(world.meet(host, 1), 10s);
}

TEST(DhtBoard, TakesOnlyTheReplyToAnOpenQuery) {
  SimDht dht({});
  test::Random random(1);
  const IpEndpoint node = dht.bootstrap()[0];
  std::vector<Bytes> sent;
  Board board({{},
               0,
               [&](MutableBytes bytes) { random.fill(bytes); },
               link::sha1,
               [&](const IpEndpoint&, ByteView packet) { sent.push_back(test::copy(packet)); }},
              Time());
  board.add_bootstrap({node}, Time());
  const Bytes reply = dht.answer(IpEndpoint::of({ipv4(80, 0, 0, 1), 1}), node, sent.at(0), Time()).value();
  Bytes other_transaction = reply;
  other_transaction[reply.size() - 8] ^= 1;
  board.handle_packet({node.ip, 1}, reply, Time());
  board.handle_packet(node, other_transaction, Time());
  board.handle_packet(node, sent[0], Time());
  EXPECT_EQ(board.drop_summary(), " dht_not_a_reply=1 dht_unexpected=2");
  EXPECT_EQ(sent.size(), 1);
  board.handle_packet(node, reply, Time());
  EXPECT_EQ(board.status().answering, 1);
}

}  // namespace
}  // namespace relan::dht::board_test
