// Members' profiles: their names in any script, and the programs that they run.
#include "core/lan/profile.h"

#include <gtest/gtest.h>

#include "core/lan/names.h"
#include "support/sim_member.h"
#include "support/stock_peer.h"

namespace relan::test::profile_test {
namespace {

using namespace std::chrono_literals;

constexpr const char* kJoerg = "J\u00F6rg";

TEST(Profile, HasTheDocumentedLayoutAndMayGrow) {
  const lan::Profile profile{kJoerg, "Jorg", {"doom"}};
  const std::string bytes = lan::encode_profile(profile);
  EXPECT_EQ(spaced(bytes_of(bytes)), "05 4a c3 b6 72 67 04 4a 6f 72 67 01 04 64 6f 6f 6d");
  EXPECT_EQ(lan::parse_profile(bytes + "more"), profile);
  EXPECT_EQ(lan::parse_profile(bytes.substr(0, bytes.size() - 1)), lan::Profile());
}

TEST(Profile, KeepsToItsLimits) {
  const std::string long_name = std::string(31, 'x') + "\u00F6";
  const lan::Profile profile{.running = {long_name, "\x1B[2J", "\n", "c", "d", "e"}};
  EXPECT_EQ(lan::parse_profile(lan::encode_profile(profile)).running,
            (Lines{std::string(31, 'x'), "[2J", "c", "d"}));
}

TEST(Profile, HasNoDisplayNameThatPassesForAHostName) {
  for (const char* name : {kJoerg, "\u674E\u96F7", "\u00C9va_2"})
    EXPECT_TRUE(lan::is_display_name(name)) << name;
  for (const char* name :
       {"", "alice", "alice\u200B", "\u00F6.example.com", "\u00F6 b", "\u00F6\n", "J\xF6rg"})
    EXPECT_FALSE(lan::is_display_name(name)) << name;
}

class Profiles : public testing::TestWithParam<bool> {
 protected:
  SimMember& start(const std::string& host_name, const std::string& display_name, const Shape& shape = {}) {
    auto& member = room.add<SimMember>(host_name, shape);
    member.stack().directory().set_profile(lan::encode_profile({display_name, host_name}));
    return member;
  }

  SimMember& add(const std::string& host_name, const std::string& display_name = "") {
    SimMember& member = start(host_name, display_name);
    room.settle();
    return member;
  }

  void set_running(SimMember& member, const Lines& programs) {
    member.stack().directory().set_running(programs, room.now());
    member.node().flush(room.now());
  }

  static Lines running_at(SimMember& viewer, SimMember& member) {
    const auto& entries = viewer.stack().directory().entries();
    return lan::parse_profile(entries.at(member.transport().index()).profile).running;
  }

  // Everyone's name as one member shows it, by address.
  static Lines shown_at(SimMember& member) {
    lan::ShownNames names(member.stack().directory());
    names.peers[member.transport().index()] = names.own;
    Lines lines;
    for (const auto& [index, name] : names.peers) lines.push_back(name);
    return lines;
  }

  SimRoom room{{.stock_relay = GetParam()}};
};

INSTANTIATE_TEST_SUITE_P(On, Profiles, testing::Bool(),
                         [](const auto& test) { return test.param ? "StockRelay" : "OurRelay"; });

TEST_P(Profiles, TellEarlierAndLaterMembersWhatRuns) {
  auto& ann = add("ann");
  auto& bob = add("bob");
  set_running(ann, {"doom", "openttd"});
  room.settle();
  auto& cat = add("cat");
  EXPECT_EQ(running_at(bob, ann), (Lines{"doom", "openttd"}));
  EXPECT_EQ(running_at(cat, ann), (Lines{"doom", "openttd"}));
  set_running(ann, {});
  room.settle();
  EXPECT_EQ(running_at(bob, ann), Lines{});
}

TEST_P(Profiles, ReachAMemberWhoseHelloCameAfterTheChange) {
  auto& ann = start("ann", "", {.delay = 200ms});
  room.run_for(3s);
  auto& bob = start("bob", "");
  ASSERT_TRUE(room.run_until([&] { return bob.stack().online(); }));
  ASSERT_FALSE(bob.stack().directory().all_sent_hello());
  set_running(bob, {"doom"});
  room.run_for(3s);
  EXPECT_EQ(running_at(ann, bob), Lines{"doom"});
}

TEST_P(Profiles, AreAnnouncedAgainAfterARejoin) {
  auto& ann = add("ann");
  auto& bob = add("Jorg", kJoerg);
  set_running(bob, {"doom"});
  bob.wire().cut();
  room.run_for(5s);
  EXPECT_EQ(running_at(ann, bob), Lines{"doom"});
  EXPECT_EQ(shown_at(ann), (Lines{"ann", kJoerg}));
}

TEST_P(Profiles, AreNotSentToAMemberThatHasNone) {
  auto& ann = add("ann");
  auto& old = room.add<StockPeer>();
  room.settle();
  old.send(join({hex("ff ff ff ff 00 00 00 00 09"), lan::encode_hello("old")}));
  room.settle();
  set_running(ann, {"doom"});
  room.settle();
  EXPECT_EQ(old.take_frames(), Lines{});
  EXPECT_EQ(shown_at(ann), (Lines{"ann", "old"}));
}

TEST_P(Profiles, ShowTwinsWithTheNumbersOfTheirHostNames) {
  auto& first = add("Jorg", kJoerg);
  auto& second = add("Jorg", kJoerg);
  for (SimMember* member : {&first, &second}) EXPECT_EQ(shown_at(*member), (Lines{kJoerg, "J\u00F6rg-2"}));
}

TEST_P(Profiles, DoNotLetALaterMemberTakeAName) {
  auto& watcher = add("watcher");
  auto& first = add("Jorg", kJoerg);
  auto& second = add("other", kJoerg);
  for (SimMember* member : {&watcher, &first, &second})
    EXPECT_EQ(shown_at(*member), (Lines{"watcher", kJoerg, "other"}));
}

}  // namespace
}  // namespace relan::test::profile_test
