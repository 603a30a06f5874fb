// Hints, probes and impaired links, on a simulated room.
#include <gmock/gmock.h>

#include "apps/launcher/common/messages.h"
#include "apps/launcher/common/status_query.h"
#include "apps/launcher/common/status_report.h"
#include "core/diagnostics/monitor.h"
#include "core/lan/names.h"
#include "core/link/impairment.h"
#include "support/sim_member.h"

namespace relan::test::diagnostics_test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

Lines in_english(const std::vector<diagnostics::Hint>& hints) {
  Lines lines;
  std::ranges::transform(hints, std::back_inserter(lines),
                         [](const auto& hint) { return launcher::describe(hint); });
  return lines;
}

// Adds pings to a simulated link, which has none. A pong takes the path's delay in each direction.
class PingingLink final : public link::Link {
 public:
  PingingLink(std::unique_ptr<link::Link> inner, SimRoom& room, const Path& path)
      : inner_(std::move(inner)), room_(room), path_(path) {}

  [[nodiscard]] State state() const override { return inner_->state(); }
  [[nodiscard]] const std::optional<link::Failure>& failure() const override { return inner_->failure(); }
  std::optional<ByteView> receive() override { return inner_->receive(); }
  [[nodiscard]] Time last_received() const override { return inner_->last_received(); }
  [[nodiscard]] bool has_space() const override { return inner_->has_space(); }
  void send(ByteView message) override { inner_->send(message); }
  void flush() override { inner_->flush(); }
  void close() override { inner_->close(); }
  void handle_timeout(Time now) override { inner_->handle_timeout(now); }
  [[nodiscard]] Time next_deadline() const override { return std::min(inner_->next_deadline(), pong_); }

  void ping() override { pong_ = std::min(pong_, room_.now() + 2 * path_.shape.delay); }

  std::optional<Duration> take_rtt() override {
    if (room_.now() < pong_) return std::nullopt;
    pong_ = kNever;
    return 2 * path_.shape.delay;
  }

 private:
  std::unique_ptr<link::Link> inner_;
  SimRoom& room_;
  const Path& path_;
  Time pong_ = kNever;  // when the pong arrives
};

link::Network with_pings(link::Network network, SimRoom& room, const Path& path) {
  network.dialer = [inner = network.dialer, &room, &path](const link::Url& url) {
    return std::make_unique<PingingLink>(inner(url), room, path);
  };
  return network;
}

// A member whose game sends datagrams, behind a link that may be impaired.
class Watched : public Node {
 public:
  Watched(SimRoom& room, const link::Impairment& impairment)
      : node({link::impair({room.dialer(path)}, impairment, 1), {SimRoom::url()}, "me"}, room.now()) {}
  // Joins the keyed room of SimInternet::invite().
  Watched(SimRoom& room, SimInternet& internet, Home& home, const Shape& link)
      : path{link},
        node({with_pings(internet.network(home, path), room, path), SimInternet::invite(), "me"},
             room.now()) {}

  void run(Time now) override {
    while (const auto event = node.poll_event(now)) {
      if (std::holds_alternative<lan::Datagram>(*event)) arrivals.push_back(now);
    }
    monitor.run(now);
    node.flush(now);
  }

  [[nodiscard]] Time next_deadline() const override {
    return std::min(node.next_deadline(), monitor.next_deadline());
  }

  Path path;
  lan::LanNode node;
  Lines traced;
  diagnostics::Monitor monitor{
      node, [](const diagnostics::Hint&) {},
      [this](const diagnostics::PacketInfo& seen, Time) { traced.push_back(seen.trace(2, 1500ms)); }};
  std::vector<Time> arrivals;
};

class Hints : public testing::Test {
 protected:
  Watched& join(const link::Impairment& impairment = {}) {
    auto& me = room.add<Watched>(impairment);
    room.run_for(5s);
    return me;
  }

  void play(Watched& me, SimMember& other, int packets) {
    for (int i = 0; i < packets; ++i) {
      me.node.stack().send_datagram(1, {other.address(), 2}, Bytes(100), room.now());
      other.send(2, {me.node.stack().address(), 1}, Bytes(50));
      room.run_for(50ms);
    }
  }

  SimRoom room;
};

TEST_F(Hints, AHealthyMatchHasNoneWhateverTheHostDidWhileItWaited) {
  Watched& me = join();
  const auto announce = [&] {
    me.node.stack().send_datagram(1, {kLimitedBroadcast, 4445}, {}, room.now());
    me.monitor.observe_external({ipv4(192, 0, 2, 1), 80});
    room.run_for(5s);
  };
  SimMember& ann = add_member(room, "ann");
  for (int i = 0; i < 15; ++i) announce();
  play(me, ann, 400);
  const auto& seen = me.monitor.members().at(ann.address());
  EXPECT_NEAR(static_cast<double>(seen.meter.per_second[1].bytes), 2000, 100);
  EXPECT_NEAR(static_cast<double>(seen.meter.per_second[0].packets), 20, 1);
  EXPECT_NEAR(static_cast<double>(seen.round_trips.median().value().count()), 24000, 4000);
  for (int hiccups = 0; hiccups < 2; ++hiccups) {
    ann.path().go_down();
    play(me, ann, 22);
    ann.path().restore(false);
    play(me, ann, 100);
  }
  ann.path().go_down();
  play(me, ann, 200);
  ann.path().restore(false);
  play(me, ann, 200);
  announce();
  me.monitor.finish(room.now());
  EXPECT_THAT(in_english(me.monitor.hints()), IsEmpty());
  EXPECT_EQ(std::ranges::count_if(
                me.traced, [](const std::string& line) { return line.find("ICMP") != std::string::npos; }),
            0);
}

TEST_F(Hints, ASearchThatNobodyAnswersAndAClosedPort) {
  SimMember& ann = add_member(room, "ann");
  ann.answer = SimMember::Answer::kRefuse;
  Watched& me = join();
  me.node.stack().send_datagram(2342, {lan::kSubnetBroadcast, 2342}, hex("be ef"), room.now());
  ann.send(2342, {kLimitedBroadcast, 2342}, hex("be ef"));  // she searches too
  room.run_for(5900ms);
  EXPECT_THAT(in_english(me.monitor.hints()), IsEmpty());
  room.run_for(200ms);
  for (uint16_t port = 1; port < 3; ++port) me.node.stack().connect(port, {ann.address(), 3979}, room.now());
  me.monitor.observe_external({ipv4(192, 0, 2, 1), 80});
  room.run_for(3s);
  me.monitor.finish(room.now());
  EXPECT_THAT(in_english(me.monitor.hints()),
              ElementsAre(StartsWith("the game searched on UDP 2342 and nobody in the room listens there"),
                          StartsWith("10.0.0.1 refused TCP 3979"),
                          StartsWith("the game tried to reach the internet; add --internet")));
  EXPECT_EQ(me.traced.at(0), "1.500 out UDP 10.0.0.2:2342 > 10.0.0.255:2342 2 bytes: beef");
  EXPECT_EQ(me.traced.back(), "1.500 in  TCP 10.0.0.1:3979 > 10.0.0.2:2 RST");
}

TEST_F(Hints, LossIsNamedAndIsWhatWasAskedFor) {
  SimMember& ann = add_member(room, "ann");
  Watched& me = join({.loss_per_million = 200'000});
  play(me, ann, 2000);
  EXPECT_NEAR(static_cast<double>(ann.datagrams.size()), 1600, 60);
  EXPECT_NEAR(static_cast<double>(me.arrivals.size()), 1600, 60);
  EXPECT_THAT(in_english(me.monitor.hints()),
              ElementsAre(StartsWith("datagrams are lost between here and 10.0.0.1")));
}

TEST_F(Hints, TheWorstDelayKeepsTheSeatAndTheOrder) {
  SimMember& ann = add_member(room, "ann");
  Watched& me = join({link::Impairment::kMaxDelay, link::Impairment::kMaxJitter});
  ann.take_member_changes();
  const Time start = room.now();
  for (uint8_t i = 0; i < 100; ++i) me.node.stack().send_datagram(1, {ann.address(), 2}, Bytes{i}, start);
  room.run_for(120s);
  ASSERT_EQ(ann.datagrams.size(), 100U);
  EXPECT_TRUE(std::ranges::is_sorted(ann.datagrams, {}, [](const auto& one) { return one.data.at(0); }));
  EXPECT_GE(ann.datagrams.front().arrival - start, link::Impairment::kMaxDelay);
  EXPECT_LE(ann.datagrams.back().arrival - start,
            link::Impairment::kMaxDelay + link::Impairment::kMaxJitter + 20ms);
  EXPECT_THAT(ann.take_member_changes(), IsEmpty());
  EXPECT_EQ(me.path.dials, 1U);
  me.path.cut();
  room.run_for(20s);
  EXPECT_FALSE(me.node.failure());
  EXPECT_THAT(ann.take_member_changes(),
              testing::Each(testing::AnyOf(StartsWith("away"), StartsWith("back"))));
}

class KeyedHints : public Hints {
 protected:
  // Adds ann, and then us. `link_delay` is that of our link to the relay, in each direction.
  Watched& meet(Duration link_delay = 5ms) {
    ann = &room.add<SimMember>(std::string(lan::kMaxNameLength, 'a'), internet, anns_home);
    room.settle();
    auto& me = room.add<Watched>(internet, internet.add_home(), Shape{.delay = link_delay});
    EXPECT_TRUE(room.run_until([&] { return me.node.is_ready(); }));
    return me;
  }

  void play(Watched& me, Duration time) { Hints::play(me, *ann, static_cast<int>(time / 50ms)); }
  const diagnostics::RoundTrips& trips_to_ann(Watched& me) {
    return me.monitor.members().at(ann->address()).round_trips;
  }

  SimInternet& internet = room.add<SimInternet>();
  Home& anns_home = internet.add_home();
  SimMember* ann = nullptr;
};

TEST_F(KeyedHints, ASlowRelayMattersOnlyOnceTheGameUsesIt) {
  Watched& me = meet(120ms);
  play(me, 60s);
  EXPECT_GE(me.monitor.relay().median(), 240ms);
  EXPECT_THAT(in_english(me.monitor.hints()), IsEmpty());
  for (uint16_t port = 1; port < 10; ++port) {
    me.node.stack().connect(port, {ann->address(), 3979}, room.now());
    play(me, 1s);
  }
  EXPECT_THAT(in_english(me.monitor.hints()),
              ElementsAre(StartsWith("the link to the relay is the slow part")));
}

TEST_F(KeyedHints, ASlowRelayMattersToARelayedPath) {
  anns_home.nat = Nat::kNoUdp;
  Watched& me = meet(120ms);
  play(me, 10s);
  EXPECT_THAT(in_english(me.monitor.hints()),
              ElementsAre(StartsWith("the link to the relay is the slow part")));
}

TEST_F(KeyedHints, ASlowDirectPathIsNotBlamedOnTheRelay) {
  anns_home.delay = 80ms;
  Watched& me = meet();
  play(me, 20s);
  EXPECT_THAT(in_english(me.monitor.hints()),
              ElementsAre(StartsWith("the direct path to 10.0.0.1 is the slow part: a round trip takes 20")));
}

TEST_F(KeyedHints, ANewPathIsMeasuredAfresh) {
  anns_home.is_cut = true;
  Watched& me = meet();
  play(me, 5s);
  EXPECT_LT(trips_to_ann(me).median(), 70ms);
  anns_home.is_cut = false;
  const auto is_direct = [&] {
    return me.node.transport().path_to(0, room.now()).route.kind == paths::PathKind::kDirect;
  };
  for (int i = 0; i < 600 && !is_direct(); ++i) play(me, 50ms);
  play(me, 600ms);
  EXPECT_GE(trips_to_ann(me).median(), 80ms);
}

TEST_F(KeyedHints, ADirectPeerIsProbedWhileEitherOfUsIsAway) {
  Watched& me = meet();
  for (Path* link : {&ann->path(), &me.path}) {
    play(me, 5s);
    link->go_down();
    play(me, 3s);
    ASSERT_TRUE(me.node.failure() || me.node.stack().directory().entries().at(0).away);
    anns_home.delay += 10ms;
    play(me, 5s);
    EXPECT_GE(trips_to_ann(me).median(), 2 * (anns_home.delay + 20ms));
    EXPECT_EQ(trips_to_ann(me).lost(), 0U);
    link->restore(false);
  }
}

TEST_F(KeyedHints, AnIdleRelayIsSeldomPingedAndStatusCatchesUp) {
  Watched& me = meet();
  room.run_for(1s);
  play(me, 60s);
  EXPECT_LE(me.monitor.relay().count(), 13U);
  me.path.reshape({.delay = 30ms});
  me.monitor.measure_for_status(room.now());
  room.run_for(1s);
  EXPECT_GE(me.monitor.relay().count(), diagnostics::Monitor::kCatchUpPings);
  EXPECT_GE(me.monitor.relay().median(), 60ms);
}

TEST_F(KeyedHints, AFullRoomsReportFitsInOneMessage) {
  Watched& me = meet();
  play(me, 5s);
  const std::string report = launcher::status_report({SimRoom::url(), me.node, me.monitor}, room.now());
  const size_t start = report.find(R"("members":)");
  const size_t member = report.find(R"("drops":)") - start;
  ASSERT_LT(start, report.size());
  // What longer values can add: 12 digits to each of ten numbers, and an IPv6 address.
  constexpr size_t kGrowth = 10 * 12 + 40;
  constexpr size_t kHintsAndDrops = 16 * kKiB;
  EXPECT_LT(lan::kMaxMembers * (member + kGrowth) + kHintsAndDrops, launcher::kMaxStatusReport);
}

TEST(Advisor, TellsWhoseLinkIsSlow) {
  const auto judge = [](Duration own, Duration whole) {
    diagnostics::Advisor advisor([](const diagnostics::Hint&) {});
    diagnostics::RoundTrips relay;
    diagnostics::RoundTrips member;
    for (size_t i = 0; i < diagnostics::RoundTrips::kKept; ++i) {
      // A single stall must not be reported as a slow link.
      relay.add(i == 7 ? own + 400ms : own);
      member.add(whole);
      advisor.check_relay(relay);
      advisor.check_relayed_peer(ipv4(10, 0, 0, 2), member, relay);
    }
    return in_english(advisor.hints());
  };
  EXPECT_THAT(judge(60ms, 160ms), IsEmpty());
  EXPECT_THAT(judge(200ms, 230ms),
              ElementsAre(StartsWith("the link to the relay is the slow part: a round trip takes 200 ms")));
  EXPECT_THAT(judge(20ms, 220ms),
              ElementsAre(StartsWith("the slow part is between the relay and 10.0.0.2, about 200 ms")));
}

}  // namespace
}  // namespace relan::test::diagnostics_test
