// When the search hint and the internet hint appear, and when they must not.
#include "core/diagnostics/advisor.h"

#include <gmock/gmock.h>

#include "apps/launcher/common/messages.h"
#include "core/bytes/text.h"
#include "core/diagnostics/dns_query.h"
#include "support/bytes.h"

namespace relan::test::advisor_test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;
using testing::StartsWith;

constexpr Ipv4 kFirstMember = ipv4(10, 0, 0, 1);
constexpr Ipv4 kGuest = ipv4(10, 0, 0, 2);
constexpr uint16_t kGamePort = 1511;
constexpr uint16_t kSearchPort = 40000;
constexpr uint8_t kA = 1;
constexpr uint8_t kPtr = 12;
constexpr uint8_t kAaaa = 28;

class Advice : public testing::Test {
 protected:
  Advice() {
    advisor.set_port_lister([this] { return diagnostics::Advisor::BoundPorts{bound}; });
  }

  void search(Endpoint from) {
    bound.insert(from.port);
    advisor.observe({.outbound = true, .from = from, .to = {kLimitedBroadcast, kGamePort}}, true, now);
  }

  void receive_from_peer() {
    advisor.observe({.from = {ipv4(10, 0, 0, 3), kGamePort}, .to = {kGuest, kSearchPort}}, true, now);
  }

  void look_up(std::string_view name, uint8_t type) {
    Bytes query(12);
    while (!name.empty()) {
      const std::string_view label = take_until(name, '.');
      query = join({query, Bytes{static_cast<uint8_t>(label.size())}, bytes_of(label)});
    }
    advisor.observe_external({ipv4(192, 0, 2, 1), diagnostics::kDnsPort},
                             join({query, Bytes{0, 0, type, 0, 1}}));
  }

  void wait(Duration duration) {
    for (const Time end = now + duration; now < end;) advisor.handle_timeout(now += 1s);
  }

  void end_game() {
    bound.clear();
    advisor.finish(true, now);
  }

  Time now;
  std::set<uint16_t> bound;
  Lines hints;
  diagnostics::Advisor advisor{
      [this](const diagnostics::Hint& hint) { hints.push_back(launcher::describe(hint)); }};
};

// Frozen Bubble starts a server when its search finds none.
TEST_F(Advice, AGameThatSearchesAndThenServesGetsNoHint) {
  search({kGuest, kSearchPort});
  wait(2s);
  bound.insert(kGamePort);
  wait(600s);
  end_game();
  EXPECT_THAT(hints, IsEmpty());
}

// In Blobby Volley, the button that hosts a game is in the browser.
TEST_F(Advice, TheFirstMemberMayStayInTheBrowserBeforeServing) {
  search({kFirstMember, kSearchPort});
  wait(600s);
  bound.insert(kGamePort);
  wait(10s);
  end_game();
  EXPECT_THAT(hints, IsEmpty());
}

TEST_F(Advice, TheFirstMemberHearsOfAnUnansweredSearchWhenTheGameEnds) {
  search({kFirstMember, kSearchPort});
  wait(600s);
  EXPECT_THAT(hints, IsEmpty());
  end_game();
  EXPECT_THAT(hints, ElementsAre(StartsWith("the game searched on UDP 1511")));
}

TEST_F(Advice, ASearchFromTheGamesOwnPortIsNoServer) {
  search({kGuest, kGamePort});
  wait(6s);
  EXPECT_THAT(hints, ElementsAre(StartsWith("the game searched on UDP 1511")));
  end_game();
  EXPECT_EQ(hints.size(), 1U);
}

TEST_F(Advice, AGameThatCallsAMasterServerAndThenPlaysGetsNoHint) {
  advisor.observe_external({ipv4(192, 0, 2, 1), 80}, {});
  wait(600s);
  receive_from_peer();
  end_game();
  EXPECT_THAT(hints, IsEmpty());
}

TEST_F(Advice, LookingUpAHostOfTheLanIsNoCallToTheInternet) {
  look_up("alice", kAaaa);
  look_up("alias.example.com", kAaaa);
  look_up("carol", kA);
  look_up("carol.LOCAL", kA);
  look_up("9.0.0.10.in-addr.arpa", kPtr);
  end_game();
  EXPECT_THAT(hints, IsEmpty());
}

TEST_F(Advice, TheInternetHintNamesTheFirstHostOnTheInternet) {
  look_up("alice", kAaaa);
  look_up("master.example.com", kA);
  look_up("other.example.com", kA);
  end_game();
  EXPECT_THAT(hints, ElementsAre(EndsWith("It first looked up master.example.com.")));
}

TEST_F(Advice, EachGameIsJudgedByItself) {
  search({kGuest, kSearchPort});
  receive_from_peer();
  wait(10s);
  end_game();
  EXPECT_THAT(hints, IsEmpty());
  search({kGuest, kSearchPort});
  wait(6s);
  EXPECT_THAT(hints, ElementsAre(StartsWith("the game searched on UDP 1511")));
}

TEST_F(Advice, AnAnswerToTheGamesMulticastGroupEndsTheSearch) {
  constexpr Ipv4 kGroup = ipv4(225, 1, 1, 1);
  const Endpoint peer{kFirstMember, kSearchPort + 1};
  for (const uint16_t port : {uint16_t{kGamePort + 1}, kGamePort}) {
    advisor.observe({.outbound = true, .from = {kGuest, kSearchPort}, .to = {kGroup, kGamePort}}, true, now);
    advisor.observe({.from = peer, .to = {kGroup, port}, .data = bytes_of("other")}, true, now);
    wait(10s);
    end_game();
    EXPECT_EQ(advisor.hints().size(), port == kGamePort ? 1U : 0U);  // there, the peer is searching too
  }
}

}  // namespace
}  // namespace relan::test::advisor_test
