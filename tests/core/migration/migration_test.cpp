// Tests of a room that moves: when its host ends, when two relays have it, and when its invite changes.
#include <gmock/gmock.h>

#include "support/sim_party.h"

namespace relan::test::migration_test {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using End = SimParty::End;
using Player = SimParty::Player;

struct Trio {
  explicit Trio(bool is_saved = false, bool has_udp = true)
      : ann(party.host(party.add_computer("ann"), is_saved)),
        invite(ann.computer.state.invite),
        bob(party.join(party.add_computer("bob", has_udp), invite)),
        cat(party.join(party.add_computer("cat", has_udp), invite)) {
    party.room.run_for(seconds(3));
    bob.take_member_changes();
  }

  // Waits until the running players are in one room, and checks that they stay so.
  void expect_one_room(Duration limit) {
    EXPECT_TRUE(party.room.run_until([&] { return party.disorder().empty(); }, limit)) << party.disorder();
    party.room.run_for(seconds(60));
    EXPECT_EQ(party.disorder(), "");
  }

  // Sends a datagram and a piece of a stream from bob to cat every 50 ms, calls `event` after a second, and
  // returns how many datagrams were lost. The stream must arrive whole.
  size_t exchange_during(const std::function<void()>& event) {
    constexpr size_t kSteps = 900;
    SimMember::Socket& socket = bob.connect(5000, {cat.address(), 80});
    const Bytes data = noise(kSteps * 500);
    for (size_t step = 0; step < kSteps; ++step) {
      if (step == 20) event();
      bob.send(1, {cat.address(), 1}, bytes_of("tick"));
      bob.write(socket, ByteView(data).subspan(step * 500, 500));
      party.room.run_for(milliseconds(50));
    }
    party.room.run_for(seconds(1));
    EXPECT_TRUE(cat.sockets.size() == 1 && cat.sockets.front().received == data);
    return kSteps - cat.datagrams.size();
  }

  SimParty party;
  Player& ann;
  link::Invite invite;
  Player& bob;
  Player& cat;
};

class HostEnds : public testing::TestWithParam<End> {};
INSTANTIATE_TEST_SUITE_P(Migration, HostEnds, testing::Values(End::kQuit, End::kKilled, End::kPowerCut));

TEST_P(HostEnds, TheOthersLoseNoDatagramAndNoStream) {
  Trio trio;
  EXPECT_EQ(trio.exchange_during([&] { trio.party.end(trio.ann, GetParam()); }), 0U);
  trio.expect_one_room(seconds(10));
  EXPECT_EQ(trio.bob.address(), ipv4(10, 0, 0, 2));
  EXPECT_EQ(trio.cat.address(), ipv4(10, 0, 0, 3));
  EXPECT_THAT(trio.bob.take_member_changes(), testing::Not(testing::Contains("left 10.0.0.3 cat")));
}

TEST_P(HostEnds, AStreamSurvivesWithoutADirectPath) {
  Trio trio(/*is_saved=*/false, /*has_udp=*/false);
  EXPECT_GT(trio.exchange_during([&] { trio.party.end(trio.ann, GetParam()); }), 0U);
  trio.expect_one_room(seconds(10));
}

TEST_P(HostEnds, TheInviteStillWorks) {
  Trio trio;
  trio.party.end(trio.ann, GetParam());
  const Time ended = trio.party.room.now();
  Player& dan = trio.party.join(trio.party.add_computer("dan"), trio.invite);
  EXPECT_TRUE(dan.node().is_ready());
  EXPECT_LT(trio.party.room.now() - ended, seconds(15));
  trio.expect_one_room(seconds(40));
  EXPECT_EQ(trio.cat.address(), ipv4(10, 0, 0, 3));
}

TEST(Migration, TheRoomOutlivesTwoHostsThatDieTogether) {
  Trio trio;
  Player& dan = trio.party.join(trio.party.add_computer("dan"), trio.invite);
  trio.party.room.run_for(seconds(1));
  trio.party.end(trio.ann, End::kKilled);
  trio.party.end(trio.bob, End::kKilled);
  trio.party.room.run_for(seconds(15));
  EXPECT_TRUE(trio.cat.moves().is_host());
  trio.expect_one_room(seconds(40));
  EXPECT_EQ(dan.address(), ipv4(10, 0, 0, 4));
}

TEST(Migration, AGuestsOutageMovesNobody) {
  Trio trio;
  const size_t lost = trio.exchange_during([&] {
    trio.party.set_side(trio.bob.computer, 1);
    trio.party.room.run_for(seconds(15));
    trio.party.set_side(trio.bob.computer, 0);
  });
  EXPECT_LT(lost, 200U);
  trio.expect_one_room(seconds(1));
  EXPECT_TRUE(trio.ann.moves().is_host());
}

TEST(Migration, TwoHalvesOfARoomMergeOnTheOlderRelay) {
  Trio trio;
  trio.party.set_side(trio.ann.computer, 1);
  trio.party.room.run_for(seconds(100));
  EXPECT_EQ(trio.party.open_relays(), 2U);
  Player& dan = trio.party.join(trio.party.add_computer("dan"), trio.invite);
  trio.party.set_side(trio.ann.computer, 0);
  trio.expect_one_room(seconds(30));
  EXPECT_TRUE(trio.ann.moves().is_host());
  EXPECT_EQ(trio.ann.address(), ipv4(10, 0, 0, 1));
  EXPECT_EQ(trio.cat.address(), ipv4(10, 0, 0, 3));
  EXPECT_EQ(dan.address(), ipv4(10, 0, 0, 4));
}

TEST(Migration, AMemberThatCannotMoveRejoinsAtItsAddress) {
  Trio trio;
  SimMember& port = trio.party.join_fixed(trio.party.add_computer("port"), trio.invite);
  trio.party.room.run_for(seconds(3));
  EXPECT_EQ(port.dropped(lan::Drop::kMalformedFrame), 0U);
  trio.party.end(trio.ann, End::kKilled);
  trio.party.room.run_for(seconds(60));
  EXPECT_EQ(port.address(), ipv4(10, 0, 0, 4));
  SimMember::Socket& socket = trio.cat.connect(5000, {port.address(), 80});
  trio.cat.write(socket, bytes_of("hello"));
  trio.party.room.run_for(seconds(1));
  ASSERT_EQ(port.sockets.size(), 1U);
  EXPECT_EQ(text_of(port.sockets.front().received), "hello");
}

TEST(SavedRoom, PlayersKeepTheirAddressesInAnyOrder) {
  Trio trio(/*is_saved=*/true);
  for (Player* player : trio.party.players()) trio.party.end(*player, End::kQuit);
  EXPECT_EQ(trio.party.reopen(trio.cat.computer).address(), ipv4(10, 0, 0, 3));
  EXPECT_EQ(trio.party.join(trio.party.add_computer("dan"), trio.invite).address(), ipv4(10, 0, 0, 4));
  EXPECT_EQ(trio.party.reopen(trio.bob.computer).address(), ipv4(10, 0, 0, 2));
  EXPECT_EQ(trio.party.reopen(trio.ann.computer).address(), ipv4(10, 0, 0, 1));
  trio.expect_one_room(seconds(1));
}

TEST(SavedRoom, AllWhoOpenItAtOnceEndUpTogether) {
  Trio trio(/*is_saved=*/true);
  const std::vector<Player*> before = trio.party.players();
  for (Player* player : before) trio.party.end(*player, End::kQuit);
  for (Player* player : before) trio.party.start(player->computer, SimParty::Start::kJoinOrOpen);
  trio.party.room.run_for(milliseconds(4500));
  EXPECT_EQ(trio.party.open_relays(), 3U);
  trio.expect_one_room(seconds(20));
  for (Player* player : before) EXPECT_EQ(player->computer.player->address(), player->address());
}

TEST(SavedRoom, APlayerWhoCrashedGetsTheAddressThatIsStillHeld) {
  Trio trio(/*is_saved=*/true);
  trio.party.end(trio.bob, End::kKilled);
  trio.party.room.run_for(seconds(1));
  EXPECT_EQ(trio.party.reopen(trio.bob.computer).address(), ipv4(10, 0, 0, 2));
  trio.expect_one_room(seconds(1));
}

TEST(NewInvite, TheRestAreNotDisturbed) {
  Trio trio(/*is_saved=*/true);
  Player& dan = trio.party.join(trio.party.add_computer("dan"), trio.invite);
  link::Invite next;
  EXPECT_EQ(
      trio.exchange_during([&] { next = trio.party.change_invite(trio.ann, {dan.transport().index()}); }),
      0U);
  EXPECT_TRUE(dan.node().has_ended());
  EXPECT_EQ(dan.node().failure().value().kind, link::Failure::Kind::kRemoved);
  EXPECT_THAT(trio.bob.take_member_changes(),
              testing::ElementsAre("joined 10.0.0.4 dan", "left 10.0.0.4 dan"));
  EXPECT_EQ(trio.cat.computer.state.invite.to_string(), next.to_string());
  EXPECT_EQ(dan.computer.state.invite.to_string(), trio.invite.to_string());
  trio.expect_one_room(seconds(1));

  EXPECT_TRUE(trio.party.join(trio.party.add_computer("eve"), trio.invite).node().has_ended());
  EXPECT_TRUE(trio.party.join(trio.party.add_computer("fay"), next).node().is_ready());
}

// Ported games ignore a removal. The one that stays keeps the old room in use.
TEST(NewInvite, ARemovedMemberCannotSendAsTheNextOwnerOfItsAddress) {
  Trio trio;
  SimMember& removed = trio.party.join_fixed(trio.party.add_computer("dan"), trio.invite);
  trio.party.join_fixed(trio.party.add_computer("eve"), trio.invite);
  trio.party.room.run_for(seconds(3));
  const Ipv4 address = removed.address();
  const link::Invite next = trio.party.change_invite(trio.ann, {removed.transport().index()});
  trio.party.room.run_for(seconds(5));
  ASSERT_EQ(trio.party.join(trio.party.add_computer("fay"), next).address(), address);
  const uint64_t before = trio.bob.transport().drops()[room::Drop::kUnknownSender];
  removed.send(1, {trio.bob.address(), 1}, bytes_of("forged"));
  trio.party.room.run_for(seconds(1));
  EXPECT_THAT(trio.bob.datagrams, testing::IsEmpty());
  EXPECT_GT(trio.bob.transport().drops()[room::Drop::kUnknownSender], before);
}

TEST(NewInvite, TheNextOneWaitsUntilEveryoneHasFollowed) {
  Trio trio;
  for (int change = 0; change < 3; ++change) {
    const link::Invite next = trio.party.change_invite(trio.ann);
    const auto may_change = [&] { return !trio.ann.moves().is_moving(trio.party.room.now()); };
    ASSERT_TRUE(trio.party.room.run_until(may_change, seconds(10)));
    EXPECT_EQ(trio.bob.computer.state.invite.to_string(), next.to_string());
    EXPECT_FALSE(trio.bob.moves().is_moving(trio.party.room.now() + seconds(60)));
  }
  trio.expect_one_room(seconds(1));
}

TEST(NewInvite, LeadsAMemberWithNoDirectToNoOtherAddress) {
  Trio trio;
  SimParty::Computer& hidden = trio.party.add_computer("dan");
  hidden.no_direct = true;
  Player& dan = trio.party.join(hidden, trio.invite);
  trio.party.change_invite(trio.ann);
  trio.expect_one_room(seconds(5));

  const migration::RelayInfo lure{1, {IpEndpoint::of({ipv4(11, 99, 0, 1), 80})}};
  const link::Invite invite = link::Invite::hosted(*SimInternet::invite().secret, lure.addresses);
  for (const auto& redirect : {migration::Redirect{lure}, migration::Redirect{lure, invite.to_string()}}) {
    trio.ann.transport().send(room::Class::kOrdered, dan.transport().index(), encode(redirect), {},
                              trio.party.room.now());
  }
  trio.party.room.run_for(seconds(60));
  EXPECT_THAT(hidden.dialled, testing::ElementsAre(trio.invite.url.host));
}

TEST(NewInvite, OnlyTheHostCanSendOne) {
  Trio trio;
  const link::Invite other = SimInternet::invite();
  for (const migration::Message& message :
       {migration::Message(migration::Redirect{.invite = other.to_string()}),
        migration::Message(migration::Removal{}),
        migration::Message(migration::Redirect{.relay = migration::RelayInfo{1, trio.invite.addresses}})}) {
    trio.bob.transport().send(room::Class::kOrdered, trio.cat.transport().index(), encode(message), {},
                              trio.party.room.now());
  }
  trio.expect_one_room(seconds(1));
  EXPECT_EQ(trio.party.players().size(), 3U);
  EXPECT_EQ(trio.cat.computer.state.invite.to_string(), trio.invite.to_string());
}

}  // namespace
}  // namespace relan::test::migration_test
