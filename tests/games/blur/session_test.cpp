// Tests HeadlessPeer and JoinDoctor on a simulated LAN.
#include <gmock/gmock.h>

#include "games/blur/protocol/doctor.h"
#include "support/blur_lan.h"
#include "support/schedules.h"

namespace relan::blur::blur_session_test {
namespace {

using namespace std::chrono_literals;
using test::BlurLan;
using testing::HasSubstr;
using testing::StartsWith;
using Node = BlurLan::Node;
using Datagram = BlurLan::Datagram;

class BlurSession : public testing::Test {
 protected:
  // Hosts a game and joins players one at a time, so that node n gets slot n.
  void fill_lobby(size_t count, const RaceState& race = {}) {
    const LanReply game = lan.reply_of(lan.host(race)).value();
    for (size_t i = 1; i < count; ++i) {
      lan.join(game);
      lan.run_for(500ms);
    }
  }

  Node& node(ptrdiff_t number) { return *std::next(lan.nodes.begin(), number); }
  HeadlessPeer& peer(ptrdiff_t number) { return node(number).as<HeadlessPeer>(); }
  void cut(ptrdiff_t one, ptrdiff_t other) {
    lan.filter = [ends = std::set{node(one).address, node(other).address}](const Datagram& datagram) {
      return std::set{datagram.from.address, datagram.to.address} != ends;
    };
  }

  // Datagram counts by size: [0] from the first peer to the second, and [1] in the other direction.
  using Sizes = std::array<std::map<size_t, size_t>, 2>;
  Sizes measure(Duration duration) {
    Sizes sizes;
    lan.filter = [&](const Datagram& datagram) {
      return ++sizes[datagram.from.address == node(0).address ? 0 : 1][datagram.data.size()] > 0;
    };
    lan.run_for(duration);
    lan.filter = {};
    return sizes;
  }

  BlurLan lan;
};

TEST_F(BlurSession, EachPhaseHasTheGamesSizesAndRates) {
  fill_lobby(2);
  lan.run_for(700ms);
  EXPECT_EQ(measure(30s), (Sizes{{{{24, 30}, {40, 60}}, {{24, 60}}}}));
  lan.nodes.clear();
  lan.join(lan.reply_of(lan.host({.max_players = 2, .start_with = 2})).value());
  Sizes start = measure(45s);
  EXPECT_EQ(std::pair(start[0][1048], start[0][80]), std::pair(size_t{3}, size_t{1}));
  EXPECT_NEAR(static_cast<double>(start[0][24]), 380, 6);
  EXPECT_NEAR(static_cast<double>(start[1][24]), 380, 6);
  lan.run_for(2s);
  EXPECT_EQ(measure(30s), (Sizes{{{{72, 276}}, {{72, 266}, {80, 10}}}}));
  lan.run_for(31s);
  EXPECT_EQ(std::pair(peer(0).end(), peer(1).end()), std::pair(std::optional(HeadlessPeer::End::kFinished),
                                                               std::optional(HeadlessPeer::End::kFinished)));
}

TEST_F(BlurSession, TwentyWhoJoinAtOnceFinishAndNobodyElseGetsIn) {
  const LanReply game =
      lan.reply_of(lan.host({.load_seconds = 1, .race_seconds = 1, .max_players = 20, .start_with = 20}))
          .value();
  for (int i = 0; i < 20; ++i) lan.join(game);
  lan.run_for(6s);
  std::multiset<std::optional<HeadlessPeer::End>> ends;
  for (Node& one : lan.nodes) ends.insert(one.as<HeadlessPeer>().end());
  EXPECT_EQ(std::pair(ends.count(HeadlessPeer::End::kFinished), ends.count(HeadlessPeer::End::kNotJoined)),
            std::pair(size_t{20}, size_t{1}));
}

TEST_F(BlurSession, TheHostDropsAfterFourSecondsAndTheOthersAfterSix) {
  fill_lobby(4);
  node(3).task.reset();
  lan.run_for(3400ms);
  EXPECT_EQ(peer(0).roster().players.size(), 4U);
  lan.run_for(700ms);
  EXPECT_THAT(node(1).log, HasSubstr("p4 (slot 3) has been dropped by the host"));
  node(0).task.reset();
  lan.run_for(5500ms);
  EXPECT_EQ(lan.reply_of(node(1)), std::nullopt);
  lan.run_for(700ms);
  EXPECT_EQ(lan.reply_of(node(1)).value().players, 2);
  EXPECT_EQ(lan.reply_of(node(2)), std::nullopt);
  EXPECT_EQ(peer(2).host(), node(1).context.address.id());
  node(1).task.reset();
  lan.run_for(6100ms);
  EXPECT_EQ(peer(2).end(), HeadlessPeer::End::kAlone);
}

TEST_F(BlurSession, ANewcomerMustReachEveryone) {
  fill_lobby(3);
  lan.join(lan.reply_of(node(0)).value());
  cut(1, 3);
  lan.run_for(9s);
  EXPECT_THAT(node(3).log, HasSubstr("unable to connect to all players in the game: p2 (slot 1)"));
  EXPECT_EQ(peer(1).roster().players.size(), 3U);
}

TEST_F(BlurSession, OfTwoWhoLoseEachOtherTheLaterGoes) {
  fill_lobby(4);
  cut(1, 2);
  lan.run_for(17s);
  EXPECT_TRUE(peer(2).is_done());
  for (const int number : {0, 1, 3}) EXPECT_EQ(peer(number).roster().players.size(), 3U);
}

TEST_F(BlurSession, ALowSlotThatAloneLosesTheHostDeposesNobody) {
  fill_lobby(4);
  node(0).task.reset();
  lan.run_for(7s);
  lan.join(lan.reply_of(node(1)).value());
  lan.run_for(1s);
  lan.filter = [&](const Datagram& datagram) {
    return datagram.from.address != node(1).address || datagram.to.address != node(4).address;
  };
  lan.run_for(20s);
  EXPECT_EQ(lan.reply_of(node(1)).value().players, 3);
  EXPECT_TRUE(peer(4).is_done());
}

TEST_F(BlurSession, APlayerWhoRestartsJoinsAgain) {
  fill_lobby(3);
  node(1).task =
      std::make_unique<HeadlessPeer>(node(1).context, "again", lan.reply_of(node(0)).value(), lan.now);
  lan.run_for(15s);
  EXPECT_FALSE(peer(1).is_done()) << node(1).log;
  EXPECT_EQ(peer(2).roster().players.back().name, "again");
}

struct Totals {
  size_t migrations = 0;
  size_t survivors = 0;
  size_t races = 0;
};

// Randomly joins and kills players, most often the host, and often during a join or a migration.
void disturb(BlurLan& lan, bool races) {
  test::Random& random = lan.random;
  lan.loss_percent = random.pick<size_t>({0, 2, 8});
  lan.host({.load_seconds = 1, .race_seconds = 4, .start_with = static_cast<uint8_t>(races ? 5 : 10)});
  for (size_t step = 0; step < 12; ++step) {
    std::vector<Node*> alive;
    for (Node& node : lan.nodes) {
      if (node.task && !node.task->is_done()) alive.push_back(&node);
    }
    const auto host =
        std::ranges::find_if(alive, [&](Node* node) { return lan.reply_of(*node).has_value(); });
    if (step < 4 || (alive.size() < 7 && random.one_in(2))) {
      if (host != alive.end()) lan.join(lan.reply_of(**host).value());
    } else if (alive.size() > 2) {
      (host != alive.end() && random.one_in(2) ? *host : alive[random.below(alive.size())])->task.reset();
    }
    lan.run_for(std::chrono::milliseconds(
        random.pick<size_t>({random.below(300), random.below(300), random.between(5500, 6500)})));
  }
  lan.loss_percent = 0;
  lan.run_for(40s);
}

// Returns every node's log if the survivors disagree, or else an empty string.
std::string run_schedule(uint64_t seed, Totals& totals) {
  BlurLan lan(seed);
  disturb(lan, seed % 3 == 0);
  std::set<PeerId> alive;
  std::set<std::optional<PeerId>> hosts;
  std::set<std::set<PeerId>> rosters;
  size_t answering = 0;
  std::string logs;
  for (Node& node : lan.nodes) {
    logs += "--- " + to_string(node.address) + (node.task ? "\n" : ", killed\n") + node.log;
    totals.migrations += node.log.find("now the host") != std::string::npos ? 1U : 0U;
    if (!node.task) continue;
    const HeadlessPeer& peer = node.as<HeadlessPeer>();
    totals.races += peer.end() == HeadlessPeer::End::kFinished ? 1U : 0U;
    if (peer.is_done()) continue;
    if (peer.progress() != Progress::kInLobby) hosts.insert(std::nullopt);  // a race must have ended by now
    alive.insert(node.context.address.id());
    hosts.insert(peer.host());
    answering += lan.reply_of(node) ? 1U : 0U;
    std::set<PeerId> roster;
    for (const Racer& player : peer.roster().players) roster.insert(player.id);
    rosters.insert(roster);
  }
  totals.survivors += alive.size();
  const bool agree = hosts.size() == 1 && hosts.begin()->has_value() && answering == 1 &&
                     rosters == std::set<std::set<PeerId>>{alive};
  return alive.empty() || agree ? "" : logs;
}

TEST(BlurSchedules, SurvivorsAgreeOnOneHost) {
  const uint64_t count = test::schedule_count(100);
  Totals totals;
  for (uint64_t seed = 0; seed < count; ++seed) {
    const std::string logs = run_schedule(seed, totals);
    ASSERT_TRUE(logs.empty()) << seed << "\n" << logs;
  }
  // In this schedule two players claim to be host, and the lower slot's claim arrives while the other still
  // has a host.
  EXPECT_EQ(run_schedule(800, totals), "");
  std::cout << totals.migrations << " migrations, " << totals.survivors << " in lobbies, " << totals.races
            << " finished\n";
  EXPECT_GT(std::min({2 * totals.migrations, totals.survivors, 4 * totals.races}), count);
}

class BlurDoctor : public BlurSession {
 protected:
  // Runs the doctor on a new node. Returns the faults as "stage: text" lines; other findings go to `passed`.
  std::string run_doctor(std::optional<Ipv4> host = {},
                         const std::function<void(TaskContext&)>& prepare = {}) {
    Node& own = lan.add();
    if (prepare) prepare(own.context);
    std::string faults;
    const auto report = [&](const JoinDoctor::Finding& finding) {
      (finding.is_fault ? faults : passed) += std::string(finding.stage) + ": " + finding.text + "\n";
    };
    own.task = std::make_unique<JoinDoctor>(own.context, host, report, lan.now);
    lan.run_for(30s);
    EXPECT_TRUE(own.task->is_done());
    EXPECT_EQ(own.as<JoinDoctor>().found_fault(), !faults.empty());
    own.task.reset();
    return faults;
  }

  void change_replies(const std::function<void(LanReply&)>& change) {
    lan.filter = [change](Datagram& datagram) {
      if (datagram.data.size() != 160 || datagram.from.port != kDiscoveryPort) return true;
      LanReply reply = std::get<LanReply>(parse_discovery(datagram.data));
      change(reply);
      datagram.data = encode(reply);
      return true;
    };
  }

  // Drops the peer packets whose first byte is `type`.
  void block(uint8_t type) {
    lan.filter = [type](const Datagram& datagram) {
      return datagram.to.port != kPeerPort || datagram.data[0] != type;
    };
  }

  std::string passed;
};

TEST_F(BlurDoctor, FindsNothingWrongWithASoundGame) {
  fill_lobby(3);
  EXPECT_EQ(run_doctor(), "");
  EXPECT_EQ(
      passed,
      "discovery: p1 at 10.0.0.1 has 3/10 players\nversion: p1 has the usual network and playlist versions\n"
      "probe: 10.0.0.1:3074 answers\nhandshake: DTLS established\nsession: the host answers above DTLS\n"
      "mesh: every player can be reached\n");
  EXPECT_EQ(peer(0).roster().players.size(), 3U);
  EXPECT_THAT(node(0).log, HasSubstr("10.0.0.4:3074: DTLS receive timeout; closing"));
}

TEST_F(BlurDoctor, NoGameIsFound) {
  EXPECT_THAT(run_doctor(), StartsWith("discovery: no game answered. Nobody is hosting"));
  const Ipv4 host = lan.host({.max_players = 1}).address;
  EXPECT_THAT(run_doctor(), StartsWith("discovery: p2 at 10.0.0.2 is full (1/1)"));
  EXPECT_THAT(run_doctor({}, [](TaskContext& own) { own.has_discovery_port = false; }),
              StartsWith("ports: another process holds UDP 50001"));
  lan.filter = [](const Datagram& datagram) { return datagram.to.address != kLimitedBroadcast; };
  EXPECT_THAT(run_doctor(host),
              StartsWith("discovery: p2 at 10.0.0.2 answers directly, but broadcasts do not reach it"));
  lan.filter = [&](const Datagram& datagram) { return datagram.from.address != host; };
  EXPECT_THAT(run_doctor(host), HasSubstr("UDP 50001 is blocked, or it has no route back"));
}

TEST_F(BlurDoctor, AReplyIsNotListed) {
  fill_lobby(1);
  const std::map<std::string, std::function<void(Datagram&)>> faults{
      {"it has the wrong length", [](Datagram& reply) { reply.data.push_back(0); }},
      {"it has another title's value", [](Datagram& reply) { ++reply.data[7]; }},
      {"it has the wrong nonce", [](Datagram& reply) { ++reply.data[12]; }},
      {"it came after browsing had ended", [](Datagram& reply) { reply.delay = 2s; }}};
  for (const auto& fault : faults) {
    lan.filter = [&](Datagram& datagram) {
      if (datagram.data.size() == 160) fault.second(datagram);
      return true;
    };
    EXPECT_THAT(run_doctor(),
                StartsWith("discovery: a reply from 10.0.0.1:50001 would not be listed: " + fault.first));
  }
  lan.filter = {};
  for (int i = 0; i < 10; ++i) lan.host({});
  EXPECT_THAT(run_doctor(), HasSubstr("10 games were listed already"));
}

TEST_F(BlurDoctor, TheVersionOrTheSecurityIdDiffers) {
  fill_lobby(1);
  change_replies([](LanReply& reply) { ++reply.network_version; });
  EXPECT_THAT(run_doctor(), StartsWith("version: p1: the host's network version is newer"));
  change_replies([](LanReply& reply) { --reply.playlist_version; });
  EXPECT_THAT(run_doctor(), StartsWith("version: p1: the host's playlist version is older"));
  change_replies([](LanReply& reply) { ++reply.key.id[0]; });
  EXPECT_THAT(run_doctor(), StartsWith("handshake: the security ID is stale"));
}

TEST_F(BlurDoctor, ProbesFail) {
  fill_lobby(1);
  block(0x0D);
  EXPECT_THAT(
      run_doctor(),
      HasSubstr("probe: no probe is answered at 10.0.0.1:3074, though discovery works. UDP 3074 is blocked"));
  change_replies(
      [](LanReply& reply) { reply.address.external = reply.address.local[1] = {ipv4(192, 0, 2, 1), 1}; });
  EXPECT_THAT(run_doctor(), HasSubstr("player ID is not the hash of its first address"));
  lan.filter = {};
  EXPECT_THAT(run_doctor({}, [&](TaskContext& own) { own.address = node(0).context.address; }),
              StartsWith("identity: both machines have 10.0.0.1:3074"));
}

TEST_F(BlurDoctor, TheGameOnThisMachineHasTheHostsIdentity) {
  Node& host = lan.add();
  host.context.address.local[0].address = ipv4(172, 17, 0, 1);
  host.task = std::make_unique<HeadlessPeer>(host.context, "ann", RaceState(), lan.now);
  EXPECT_THAT(
      run_doctor({}, [](TaskContext& own) { own.address.local[0] = {ipv4(172, 17, 0, 1), kSparePeerPort}; }),
      StartsWith("identity: both machines have 172.17.0.1:3074"));
}

TEST_F(BlurDoctor, TheLanAddressIsThirdOrIsPushedOut) {
  for (const bool is_out : {false, true}) {
    lan.nodes.clear();
    Node& host = lan.add();
    host.context.address.local = {{{ipv4(172, 17, 0, 1), 3074},
                                   {ipv4(100, 64, 0, 1), 3074},
                                   {is_out ? ipv4(172, 18, 0, 1) : host.address, 3074}}};
    host.task = std::make_unique<HeadlessPeer>(host.context, "ann", RaceState(), lan.now);
    const std::string faults = run_doctor();
    EXPECT_EQ(faults.substr(0, 67),
              is_out ? "probe: the host answers at 10.0.0.1, which is not among the three a" : "");
  }
  EXPECT_THAT(passed, HasSubstr("probe: 100.64.0.1:3074 does not answer\nprobe: 10.0.0.1:3074 answers"));
}

TEST_F(BlurDoctor, TheHandshakeFails) {
  fill_lobby(1);
  block(2);
  EXPECT_THAT(run_doctor(), StartsWith("handshake: Init was sent six times"));
  lan.filter = [](Datagram& datagram) {
    datagram.from.port = datagram.data[0] == 3 ? 40000 : datagram.from.port;
    return true;
  };
  EXPECT_THAT(run_doctor(), StartsWith("handshake: CookieEcho was sent six times"));
  EXPECT_GE(peer(0).drops()[Drop::kBadCookie], 6U);
}

TEST_F(BlurDoctor, TheFaultIsAboveDtls) {
  fill_lobby(3);
  block(6);
  EXPECT_THAT(run_doctor(), StartsWith("session: silence above DTLS"));
  lan.filter = [&](Datagram& datagram) {
    if (datagram.data[0] == 6 && datagram.from.address == node(0).address) ++datagram.data[6];
    return true;
  };
  EXPECT_THAT(run_doctor(), StartsWith("session: the host's Data fits no known variant"));
}

TEST_F(BlurDoctor, TheHostTakesOtherVariantsOnly) {
  fill_lobby(1);
  lan.filter = [asked = 0](const Datagram& datagram) mutable {
    return datagram.data[0] != 6 || ++asked > 10;
  };
  EXPECT_EQ(run_doctor(), "") << "questions that are lost are no sign of it";

  // Replaces the host's peer socket with a router that accepts only K2 M2 T2.
  DtlsRouter strict({node(0).context.address, lan.reply_of(node(0)).value().key, node(0).context.entropy,
                     [&](Endpoint to, ByteView data) { node(0).context.send(SocketKind::kPeer, to, data); },
                     Variants::numbered(7)});
  lan.filter = [&](const Datagram& datagram) {
    if (datagram.to != node(0).context.address.local[0]) return true;
    strict.handle_datagram(datagram.from, datagram.data, lan.now);
    while (const auto event = strict.poll_event()) {
      if (event->kind == DtlsRouter::Event::Kind::kPacket)
        strict.send(event->peer, ReliableChannel::unreliable(MessageId::kRoster, peer(0).roster().encode()));
    }
    return false;
  };
  EXPECT_THAT(run_doctor(), StartsWith("session: the host uses variants K2 M2 T2"));
}

TEST_F(BlurDoctor, AnotherPlayerCannotBeReached) {
  fill_lobby(3);
  lan.filter = [](const Datagram& datagram) {
    return datagram.from.address != ipv4(10, 0, 0, 4) || datagram.to.address != ipv4(10, 0, 0, 2);
  };
  EXPECT_THAT(run_doctor(),
              StartsWith("mesh: unable to connect to all players in the game. For p2 at 10.0.0.2:3074"));
}

}  // namespace
}  // namespace relan::blur::blur_session_test
