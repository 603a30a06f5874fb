// Tests that one client of a game, or of the master, cannot hurt the others.
#include <gtest/gtest.h>

#include "games/babo/rules/master.h"
#include "support/babo_fixture.h"

namespace relan::babo::fairness_test {
namespace {

class BaboFairness : public testing::Test {
 protected:
  BaboFairness() { fixture.command("set sv_gameType 0\nset sv_maxPlayer 32\ndedicate T-Replay"); }

  void call_vote(int slot, std::string_view text) {
    fixture.deliver(slot, GameMessage(Id::kVote).text(0, 80, text).byte(80, slot));
  }

  void litter(int slot, size_t items) {
    for (size_t i = 0; i < items; ++i)
      launch(world, Projectile::kDroppedWeapon, slot, kSmg, {1.5F, 1.5F, 0}, {});
  }

  bool can_throw(int slot) {
    const GameMessage grenade =
        GameMessage(Id::kProjectile).byte(0, slot).byte(1, kGrenade).byte(3, Projectile::kThrownGrenade);
    return !fixture.ask(slot, grenade, Id::kProjectile).empty();
  }

  [[nodiscard]] size_t chunks_to(ConnectionId connection) const {
    return static_cast<size_t>(
        std::ranges::count(fixture.all(Id::kMapChunk), connection, &test::BaboFixture::Sent::to));
  }

  test::BaboFixture fixture;
  World& world = fixture.world;
};

ShareKey key(uint8_t number) { return std::array<uint8_t, 16>{number}; }

TEST_F(BaboFairness, ANewcomerPassesAnAddressThatFillsTheWaitingList) {
  for (size_t i = 0; i < BaboNet::kMaxWaiting; ++i) world.net.open("192.0.2.1", key(1));
  EXPECT_EQ(world.net.open("192.0.2.1", key(1)), 0U);
  const ConnectionId newcomer = world.net.open("192.0.2.2", key(2));
  fixture.run(35);
  ASSERT_NE(world.at(1), nullptr);
  EXPECT_EQ(world.at(1)->connection, newcomer);
  EXPECT_EQ(fixture.closed, std::vector<ConnectionId>{BaboNet::kMaxWaiting});
}

TEST_F(BaboFairness, AnAddressThatFillsAGameKeepsOnlyWhatPlayersNeed) {
  struct Case {
    int slots;
    std::string password;
    bool has_joined;
    Team team;
    size_t kept;
  };
  for (const Case& one : {Case{8, "", false, kSpectator, 1}, Case{8, "word", false, kSpectator, 1},
                          Case{8, "", true, kSpectator, 4}, Case{8, "word", true, kSpectator, 8},
                          Case{8, "", true, kBlue, 8}, Case{24, "", true, kBlue, 20}}) {
    test::BaboFixture game;
    game.command("set sv_gameType 0\nset sv_maxPlayer " + std::to_string(one.slots) + "\ndedicate T-Replay");
    game.world.vars.password = one.password;
    for (int slot = 0; slot < one.slots; ++slot) {
      game.connect("192.0.2.1", key(1));
      game.world.at(slot)->knows_password = one.has_joined;
      move_to_team(game.world, *game.world.at(slot), one.team);
    }
    for (uint8_t other = 2; other < 10; ++other) game.connect("192.0.2.2", key(other));
    EXPECT_EQ(std::ranges::count(game.world.players(), "192.0.2.1", &Player::address), one.kept)
        << one.slots << " " << one.password << " " << one.has_joined << " " << int{one.team};
  }
}

TEST_F(BaboFairness, APlayerWhoLittersLosesOnlyItsOwnProjectiles) {
  for (int slot = 0; slot < 2; ++slot) fixture.add_player(slot, kBlue, 3.5F);
  litter(0, World::kMaxProjectiles);
  EXPECT_FALSE(can_throw(0));
  EXPECT_TRUE(can_throw(1));
}

TEST_F(BaboFairness, AGameFullOfLeftoversStillTakesAProjectile) {
  fixture.add_player(0, kBlue, 3.5F);
  for (int visit = 0; visit < 16; ++visit) {
    fixture.connect();
    litter(1, World::kMaxProjectiles / 16);
    fixture.command("kickid 1");
  }
  EXPECT_TRUE(can_throw(0));
  fixture.run(2);
  EXPECT_EQ(world.projectiles.size(), World::kMaxProjectiles);
}

TEST_F(BaboFairness, AKickVoteDoesNotHitTheNextPlayerInTheSlot) {
  fixture.command("voteon kickid");
  for (int slot = 0; slot < 3; ++slot) fixture.add_player(slot, kBlue, 1.5F);
  call_vote(0, "kickid 2");
  fixture.run();
  world.net.lose(3);
  fixture.connect();
  for (const int slot : {0, 1}) fixture.deliver(slot, GameMessage(Id::kBallot).byte(0, 1).byte(1, slot));
  fixture.run();
  EXPECT_TRUE(!world.vote && world.at(2) != nullptr);
}

TEST_F(BaboFairness, APlayerWhoCallsVotesWithoutEndLeavesOthersTheirTurn) {
  fixture.command("voteon sayall");
  for (int slot = 0; slot < 2; ++slot) fixture.add_player(slot, kBlue, 1.5F);
  for (int frame = 0; frame < 1000; ++frame, fixture.run()) {
    call_vote(0, "sayall greedy");
    if (frame % 100 == 50) call_vote(1, "sayall patient");
  }
  EXPECT_EQ(world.vote.value_or(Vote()).text, "sayall patient");
}

TEST_F(BaboFairness, LongDownloadsTakeTurnsAndEndWithTheirPlayers) {
  Map huge = *world.map;
  huge.name = "Huge";
  huge.file.resize(Map::kMaxFile);
  world.environment.maps.push_back(std::make_shared<const Map>(std::move(huge)));
  for (int slot = 0; slot < 3; ++slot) fixture.connect();
  for (int slot = 0; slot < 3; ++slot)
    fixture.deliver(slot, GameMessage(Id::kMapRequest).text(0, 16, slot < 2 ? "Huge" : "T-Pit"));
  fixture.run(70);
  EXPECT_EQ(chunks_to(3), 4U);
  fixture.command("kickid 0\nkickid 1");
  EXPECT_TRUE(world.transfers.empty());
}

TEST_F(BaboFairness, AClientWithoutThePasswordHearsNothingOfTheGame) {
  fixture.command("set sv_password secret");
  fixture.connect();
  fixture.ask(0, GameMessage(Id::kVersionAccepted).text(1, 16, "secret"), {});
  fixture.connect();
  fixture.deliver(0, GameMessage(Id::kChat).byte(0, kSpectator).text(1, 130, "to the spectators"));
  const auto heard = fixture.ask(0, GameMessage(Id::kChat).byte(0, -2).text(1, 130, "to all"), Id::kChat);
  ASSERT_EQ(heard.size(), 2U);
  for (const auto& line : heard) EXPECT_EQ(line.to, 1U);
}

TEST(BaboMaster, InAFullListTheAddressWithTheMostRowsLosesOne) {
  Master master([] { return std::vector<ServerRow>(); }, true);
  const auto send_from = [&](uint8_t machine, const GameMessage& message) {
    return master.handle(ipv4(192, 0, 2, machine), {message.id(), 0, message.view()}, Time());
  };
  const auto flood = [&] {
    for (uint8_t machine = 1; machine <= Master::kMaxRows / Master::kMaxRowsPerAddress; ++machine) {
      for (uint16_t port = 1; port <= Master::kMaxRowsPerAddress; ++port)
        send_from(machine, ServerRow{.port = port}.encode());
    }
  };
  flood();
  send_from(99, ServerRow{.name = "late", .port = 3333}.encode());
  flood();
  const auto answers = send_from(99, GameMessage(kListRequest, 5).text(0, 5, "2.11"));
  EXPECT_EQ(answers.size(), Master::kMaxRows + 1);
  EXPECT_TRUE(std::ranges::any_of(answers, [](const GameMessage& answer) {
    return ServerRow::parse(answer.view()).value_or(ServerRow()).name == "late";
  }));
}

}  // namespace
}  // namespace relan::babo::fairness_test
