// Members' names, and the MemberChanged events.
#include "core/lan/names.h"

#include <gtest/gtest.h>

#include <set>

#include "support/sim_member.h"
#include "support/stock_peer.h"

namespace relan::test::names_test {
namespace {

using namespace std::chrono_literals;

TEST(Name, IsOneHarmlessLabel) {
  for (const char* name :
       {"a", "Deck", "7up", "a_b-c", "0xg", "localhost2", "abcdefghijklmnopqrstuvwxyz012345"}) {
    EXPECT_TRUE(lan::is_valid_name(name)) << name;
  }
  for (const char* name : {"", "-a", "_a", "a.b", "a b", "a\nb", "7", "0x7F000001", "LocalHost",
                           "ip6-loopback", "caf\xC3\xA9", "abcdefghijklmnopqrstuvwxyz0123456"}) {
    EXPECT_FALSE(lan::is_valid_name(name)) << name;
  }
}

TEST(Name, IsMadeFromAnyText) {
  EXPECT_EQ(lan::make_valid_name("  Jo  Smith.jr! "), "Jo-Smith-jr");
  EXPECT_EQ(lan::make_valid_name(std::string(40, 'x')), std::string(32, 'x'));
  for (const char* text : {"", "...", "1000", "localhost"}) {
    EXPECT_EQ(lan::make_valid_name(text), "player") << text;
  }
}

TEST(Name, IsNumberedByItsAddress) {
  EXPECT_EQ(lan::numbered_name("deck", 2), "deck-3");
  EXPECT_EQ(lan::numbered_name(std::string(32, 'x'), 253), std::string(28, 'x') + "-254");
  EXPECT_EQ(lan::stock_name(0), "nfs5-0");
}

TEST(Name, TravelsInAHelloThatMayGrow) {
  EXPECT_EQ(spaced(lan::encode_hello("bob")), "01 03 62 6f 62");
  EXPECT_EQ(lan::parse_hello(hex("02 03 62 6f 62 ee ee")), "bob");
  for (const char* data : {"", "01", "01 00", "01 04 62 6f 62", "00 03 62 6f 62"}) {
    EXPECT_FALSE(lan::parse_hello(hex(data))) << data;
  }
}

// Everyone's name as one member knows it, by address.
Lines names_at(SimMember& member) {
  const lan::Directory& directory = member.stack().directory();
  std::map<Ipv4, std::string> names = {{member.address(), directory.name()}};
  for (const auto& [index, entry] : directory.entries()) names[lan::address_of(index)] = entry.name;
  Lines lines;
  for (const auto& [address, name] : names) lines.push_back(name);
  return lines;
}

class Names : public testing::TestWithParam<bool> {
 protected:
  SimRoom room{{.stock_relay = GetParam()}};
};

INSTANTIATE_TEST_SUITE_P(On, Names, testing::Bool(),
                         [](const auto& test) { return test.param ? "StockRelay" : "OurRelay"; });

TEST_P(Names, ComeWithTheNewsOfAMember) {
  auto& ann = add_member(room, "ann");
  auto& bob = add_member(room, "bob");
  EXPECT_EQ(bob.take_member_changes(), Lines{"was here 10.0.0.1 ann"});
  ann.transport().leave(room.now());
  room.settle();
  // Bob's index is above the newcomer's, so a stock (gasm) relay's WELCOME does not reveal that index.
  auto& cat = add_member(room, "cat");
  room.run_for(2s);
  EXPECT_EQ(cat.take_member_changes(), Lines{"was here 10.0.0.2 bob"});
  EXPECT_EQ(bob.take_member_changes(), (Lines{"left 10.0.0.1 ann", "joined 10.0.0.1 cat"}));
}

TEST_P(Names, AStockPeerIsReportedWithoutOne) {
  auto& ann = add_member(room, "ann");
  auto& stock = room.add<StockPeer>();
  room.settle();
  EXPECT_EQ(ann.take_member_changes(), Lines{});
  EXPECT_FALSE(ann.stack().directory().awaits_hello());
  room.run_for(lan::Directory::kHelloTimeout);
  EXPECT_EQ(ann.take_member_changes(), Lines{"joined 10.0.0.2"});
  EXPECT_EQ(stock.take_hellos(), Lines{});

  auto& visitor = room.add<StockPeer>();
  visitor.wire().cut();
  room.settle();
  EXPECT_EQ(ann.take_member_changes(), (Lines{"joined 10.0.0.3", "left 10.0.0.3"}));
}

TEST_P(Names, BelongToWhoeverCameFirst) {
  auto& first = add_member(room, "deck");
  auto& second = add_member(room, "Deck");
  auto& third = add_member(room, "deck");
  for (SimMember* member : {&first, &second, &third}) {
    EXPECT_EQ(names_at(*member), (Lines{"deck", "Deck-2", "deck-3"}));
  }
  EXPECT_EQ(first.take_member_changes(), (Lines{"joined 10.0.0.2 Deck-2", "joined 10.0.0.3 deck-3"}));
}

TEST_P(Names, StayApartWhenTheNumberedOneIsTakenToo) {
  auto& first = add_member(room, "deck");
  auto& second = add_member(room, "deck-3", {.delay = 30ms});
  auto& third = add_member(room, "deck");
  room.settle();
  for (SimMember* member : {&first, &second, &third}) {
    EXPECT_EQ(names_at(*member), (Lines{"deck", "deck-3", "deck-2-3"}));
  }
}

TEST_P(Names, AreAgreedWhenTheFirstHelloIsTheLastToArrive) {
  auto& watcher = add_member(room, "watcher");
  auto& slow = room.add<SimMember>("deck", Shape{.delay = 100ms});
  auto& quick = room.add<SimMember>("deck");
  room.run_for(2s);
  for (SimMember* member : {&watcher, &slow, &quick}) {
    EXPECT_EQ(names_at(*member), (Lines{"watcher", "deck", "deck-3"}));
  }
}

TEST_P(Names, PassOnWhenTheirHolderLeavesUnheard) {
  auto& first = add_member(room, "deck");
  auto& watcher = add_member(room, "watcher");
  first.wire().set_stalled(true);
  auto& late = add_member(room, "deck");
  EXPECT_EQ(names_at(watcher), (Lines{"deck", "watcher", "deck-3"}));
  first.vanish();
  room.settle();
  EXPECT_EQ(names_at(watcher), (Lines{"watcher", "deck"}));
  EXPECT_EQ(names_at(late), names_at(watcher));
}

TEST_P(Names, AreAgreedWhateverTheTiming) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    SimRoom rush({.seed = seed, .stock_relay = GetParam()});
    Random random(seed);
    std::vector<SimMember*> members;
    while (members.size() < 5) {
      members.push_back(&rush.add<SimMember>(random.pick({"deck", "deck", "deck-3", "deck-4", "pc"}),
                                             Shape{.delay = Duration(random.below(80'000))}));
      rush.run_for(Duration(random.below(50'000)));
    }
    rush.run_for(3s);
    const Lines names = names_at(*members[0]);
    ASSERT_EQ(std::set(names.begin(), names.end()).size(), 5U) << "seed " << seed;
    for (SimMember* member : members) ASSERT_EQ(names_at(*member), names) << "seed " << seed;
  }
}

TEST_P(Names, CannotBeChangedWithoutEnd) {
  auto& ann = add_member(room, "ann");
  auto& pest = room.add<StockPeer>();
  room.settle();
  for (const char* name : {"a", "b", "ann", "c", "d", "e"}) {
    pest.send(join({hex("ff ff ff ff 00 00 00 00 09"), lan::encode_hello(name)}));
  }
  room.settle();
  EXPECT_EQ(names_at(ann), (Lines{"ann", "c"}));
  EXPECT_EQ(ann.dropped(lan::Drop::kHelloFlood), 2U);
  EXPECT_EQ(pest.take_hellos(), Lines{"0a 00 00 02 00 00 00 00 09 01 03 61 6e 6e"});
}

TEST(Hello, IsAwaitedFromMembersWhoseTagPromisesIt) {
  SimRoom room;
  add_member(room, "ann");
  auto& bob = room.add<SimMember>("bob");
  ASSERT_TRUE(room.run_until([&] { return bob.stack().online(); }));
  EXPECT_TRUE(bob.stack().directory().awaits_hello());
  room.settle();
  EXPECT_FALSE(bob.stack().directory().awaits_hello());
}

}  // namespace
}  // namespace relan::test::names_test
