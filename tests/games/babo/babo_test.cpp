// Tests that the original game's bugs are absent, and tests the rules that the recorded games do not cover.
// scripts/check-babo compares the other rules with the original.
#include <gtest/gtest.h>

#include "games/babo/rules/digest.h"
#include "games/babo/rules/loopback_game.h"
#include "games/babo/rules/master.h"
#include "support/babo_fixture.h"

namespace relan::babo::babo_test {
namespace {

using namespace std::chrono_literals;

class Babo : public testing::Test {
 protected:
  Babo() { fixture.command("set sv_gameType 0\ndedicate T-Replay"); }

  static GameMessage rocket(int kind = Projectile::kRocket) {
    return GameMessage(Id::kProjectile)
        .byte(1, kBazooka)
        .byte(3, kind)
        .words(4, {1.5F, 1.5F, 0.25F}, 100)
        .bytes(10, {1, 0, 0}, 10);
  }
  static GameMessage shot(int weapon = kSmg) {
    return GameMessage(Id::kShoot)
        .byte(1, weapon)
        .words(4, {1.5F, 1.5F, 0.25F}, 100)
        .words(10, {1, 0, 0}, 100);
  }
  static GameMessage login(std::string_view password) {
    return GameMessage(Id::kAdminLogin).text(0, 33, md5_hex("boss")).text(33, 33, md5_hex(password));
  }

  [[nodiscard]] bool has_sent(std::string_view text) const {
    return std::ranges::any_of(fixture.sent, [&](const auto& sent) {
      return text_of(sent.payload).find(text) != std::string_view::npos;
    });
  }

  test::BaboFixture fixture;
  World& world = fixture.world;
};

using BaboBug = Babo;

TEST_F(BaboBug, NobodyActsForAnother) {
  fixture.add_player(0, kBlue, 1.5F);
  fixture.add_player(1, kRed, 3.5F);
  for (const int slot : {0, 31, -1, 127})
    EXPECT_TRUE(fixture.ask(1, GameMessage(Id::kTeam).byte(0, slot).byte(1, -1), Id::kTeam).empty());
  EXPECT_EQ(world.drops[Drop::kOthersSlot], 4U);
  EXPECT_EQ(fixture.ask(1, GameMessage(Id::kTeam).byte(0, 1).byte(1, -1), Id::kTeam).size(), 1U);
}

TEST_F(BaboBug, NoShotWithoutAWeaponOrWithAnUnknownOne) {
  fixture.connect();
  fixture.command("moveid 0 0");
  EXPECT_TRUE(fixture.ask(0, shot(), Id::kShot).empty());
  fixture.command("set sv_validateWeapons false\nforceplayerspawn 0 1.5 1.5");
  for (const int weapon : {-1, 14, 100}) {
    EXPECT_TRUE(fixture.ask(0, shot(weapon), Id::kShot).empty());
    EXPECT_TRUE(
        fixture.ask(0, GameMessage(Id::kSpawnRequest).byte(1, weapon).byte(2, kKnives), Id::kSpawn).empty());
  }
  EXPECT_EQ(fixture.ask(0, shot(), Id::kShot).size(), 1U);
}

TEST_F(BaboBug, ShortMessagesAreDroppedAndTextIsBounded) {
  const Player& player = fixture.add_player(0, kBlue, 1.5F);
  fixture.ask(0, GameMessage(Id::kRename, 32).copy(1, Bytes(31, 'y')), {});
  EXPECT_EQ(world.drops[Drop::kShortMessage], 1U);
  fixture.ask(0, GameMessage(Id::kRename, 200).copy(1, Bytes(199, 'x')), {});
  EXPECT_EQ(player.name, std::string(31, 'x'));
}

TEST_F(BaboBug, OnlyKnownMapsAreSentAndOneAtATime) {
  fixture.connect();
  EXPECT_EQ(fixture.ask(0, GameMessage(Id::kMapRequest).text(0, 16, "../T-Pit"), Id::kMapChunk)
                .at(0)
                .fields()
                .word(0),
            0);
  for (int i = 0; i < 100; ++i) fixture.deliver(0, GameMessage(Id::kMapRequest).text(0, 16, "t-pit"));
  fixture.sent.clear();
  fixture.run(20);
  EXPECT_EQ(fixture.all(Id::kMapChunk).size(), 4U);  // 531 bytes in three chunks, then the empty final chunk
}

TEST_F(BaboBug, ThePasswordIsNeverSentAndCannotBeSkipped) {
  fixture.connect();
  fixture.command("set sv_password Secret");
  EXPECT_EQ(FieldReader(ServerRow::of(world).encode().view()).text(81, 16), "*");
  EXPECT_FALSE(has_sent("Secret"));
  EXPECT_TRUE(fixture.ask(0, GameMessage(Id::kTeam), Id::kTeam).empty());
  EXPECT_EQ(fixture.ask(0, GameMessage(Id::kVersionAccepted).text(1, 16, "sECRET"), Id::kVariable).size(),
            72U);
  EXPECT_TRUE(has_sent("set sv_password \"\"") && !has_sent("Secret"));
  EXPECT_EQ(fixture.ask(0, GameMessage(Id::kTeam), Id::kTeam).size(), 1U);
}

TEST_F(BaboBug, AWrongPasswordFreesTheSlotAtOnce) {
  fixture.command("set sv_password secret");
  fixture.connect();
  EXPECT_EQ(fixture.ask(0, GameMessage(Id::kVersionAccepted).text(1, 16, "guess"), Id::kPlayerLeft).size(),
            1U);
  EXPECT_EQ(std::pair(fixture.closed.size(), world.at(0)),
            std::pair(size_t{1}, static_cast<Player*>(nullptr)));
}

TEST_F(BaboBug, NeitherAnAccountNorPaddingIsPassedOn) {
  fixture.add_player(0, kBlue, 1.5F, kBazooka);
  const GameMessage info = GameMessage(Id::kPlayerInfo).copy(1, Bytes(121, 'z')).copy(17, test::hex("61 00"));
  EXPECT_EQ(fixture.ask(0, info, Id::kPlayerInfo).at(0).payload,
            test::copy(GameMessage(Id::kPlayerInfo).text(1, 16, "192.0.2.1").text(17, 32, "a").view()));
  EXPECT_EQ(fixture.ask(0, rocket().copy(13, Bytes(7, 0xEE)), Id::kProjectile).at(0).payload,
            test::copy(rocket().dword(16, 1).view()));
}

TEST_F(BaboBug, SetChecksFirstAndSendsWhatItHasUnderstood) {
  fixture.command(
      "set sv_maxPlayer 33\nset sv_topView yes\nset sv_nukeTimer nan\nset sv_port\nset sv_ 1\nset "
      "zsv_adminPass x");
  EXPECT_TRUE(fixture.all(Id::kVariable).empty());
  EXPECT_EQ(fixture.printed.at(0), "line 1 is refused: sv_maxPlayer takes a whole number from 1 to 32");
  fixture.command(
      "SET SV_SCORELIMIT \"0x10\" // more\nset sv_winLimit 010\nset sv_nukeTimer 1.5\nset sv_gameName  \" a "
      "b\" "
      "\nset sv_joinMessage " +
      std::string(150, 'x'));
  test::Lines lines;
  for (const auto& sent : fixture.all(Id::kVariable)) lines.emplace_back(sent.fields().text(0, 99));
  EXPECT_EQ(lines, (test::Lines{"set sv_scoreLimit 16", "set sv_winLimit 8", "set sv_nukeTimer 1.500000",
                                "set sv_gameName \" a b\"", "set sv_joinMessage \"" + std::string(59, 'x')}));
}

TEST_F(BaboBug, NoFormatReachesAClient) {
  fixture.add_player(0, kBlue, 1.5F);
  fixture.command("voteon sayall");
  fixture.deliver(0, GameMessage(Id::kPlayerInfo).text(17, 32, "%n"));
  fixture.deliver(0, GameMessage(Id::kVote).text(0, 80, "sayall %n"));
  fixture.deliver(0, GameMessage(Id::kBallot).byte(0, 1));
  EXPECT_EQ(fixture.ask(0, GameMessage(Id::kChat).byte(0, -2).text(1, 130, "%n%s"), Id::kChat).size(), 2U);
  EXPECT_FALSE(has_sent("%n"));
}

TEST_F(BaboBug, AClientMakesOnlyThreeKindsOfProjectile) {
  fixture.add_player(0, kBlue, 1.5F, kBazooka);
  for (const int kind : {-1, 0, 1, 4, 5, 6, 8, 9}) fixture.ask(0, rocket(kind), {});
  EXPECT_EQ(std::pair(world.projectiles.size(), world.drops[Drop::kBadWeapon]),
            std::pair(size_t{0}, uint64_t{8}));
}

TEST_F(BaboBug, ARocketOutlivesItsShooterHarmlessly) {
  fixture.add_player(0, kBlue, 1.5F, kBazooka);
  const Player& victim = fixture.add_player(1, kRed, 4.5F);
  fixture.ask(0, rocket(), {});
  fixture.command("kickid 0");
  fixture.run(60);
  EXPECT_EQ(std::pair(fixture.all(Id::kExplosion).size(), victim.life), std::pair(size_t{1}, 1.0F));
}

TEST_F(BaboBug, AChecksumWaitGoesWithItsPlayer) {
  fixture.connect();
  fixture.ask(0, GameMessage(Id::kPlayerInfo), {});
  world.net.lose(1);
  fixture.connect();
  fixture.run(400);
  EXPECT_NE(world.at(0), nullptr);
  fixture.deliver(0, GameMessage(Id::kPlayerInfo));
  fixture.run(303);
  EXPECT_EQ(world.at(0), nullptr);
}

TEST_F(BaboBug, NoIndexIsOutOfRange) {
  fixture.command("set sv_gameType 3");
  for (int slot = 0; slot < 3; ++slot) {
    fixture.add_player(slot, kBlue, 1.5F);
    fixture.ask(slot, GameMessage(Id::kSpawnRequest).byte(0, slot).byte(2, kKnives), {});
  }
  EXPECT_EQ(world.at(2)->to.position, at_height(world.map->spawns.back(), kPlayerRadius));
  fixture.sent.clear();
  fixture.command("nukeid -1\nnuke nobody\nmoveid 0 32\nmoveid 0 -2\nkickid x\nunban 0");
  EXPECT_EQ(std::pair(fixture.sent.size(), fixture.printed.size()), std::pair(size_t{0}, size_t{6}));
}

TEST_F(BaboBug, AnUnknownMapIsRefusedAndOffTheGridIsWall) {
  Bytes file = world.map->file;
  for (size_t size = 0; size < file.size(); ++size)
    ASSERT_EQ(std::get<1>(Map::parse("a", test::copy(ByteView(file).first(size)))), "is cut short");
  ++file[0];
  EXPECT_EQ(std::get<1>(Map::parse("a", file)), "has the unknown version 20203");
  for (const float far : {-300.0F, 0.0F, 7.9F, 300.0F, NAN}) {
    const Vec place = push_out_of_walls(*world.map, {far, far, 0});
    EXPECT_FALSE(world.map->is_wall(truncated(place.x), truncated(place.y))) << far;
  }
}

TEST_F(BaboBug, EachAdminHasOnePrefixAndNobodyElseCommands) {
  fixture.command("set zsv_adminUser boss\nset zsv_adminPass secret");
  for (int slot = 0; slot < 3; ++slot) {
    fixture.connect();
    EXPECT_EQ(fixture.ask(slot, login(slot < 2 ? "secret" : "guess"), Id::kAdminAccepted).size(),
              slot < 2 ? 1U : 0U);
  }
  const GameMessage line = GameMessage(Id::kConsole, 8).text(0, 8, "maplist");
  EXPECT_TRUE(fixture.ask(2, line, Id::kConsole).empty());
  const auto answers = fixture.ask(0, line, Id::kConsole);
  ASSERT_EQ(answers.size(), 2U);
  for (const auto& answer : answers) EXPECT_EQ(answer.fields().text(0, 99), ">> T-Replay");
  fixture.ask(0, GameMessage(Id::kAdminLogin), {});
  EXPECT_TRUE(fixture.ask(0, line, Id::kConsole).empty());
  EXPECT_EQ(md5_hex("abc"), "900150983cd24fb0d6963f7d28e17f72");
}

TEST_F(Babo, AnIdlePlayerWatches) {
  fixture.command("set sv_autoSpectateIdleMaxTime 60");
  const Player& player = fixture.add_player(0, kBlue, 1.5F);
  fixture.run(1795);
  EXPECT_EQ(player.team, kBlue);
  fixture.run(10);
  EXPECT_EQ(player.team, kSpectator);
}

TEST_F(Babo, AHighCameraIsKickedAfterSevenSecondsUnlessItSnipes) {
  fixture.command("set sv_beGoodServer false");
  fixture.add_player(0, kBlue, 1.5F);
  fixture.add_player(1, kBlue, 1.5F, kSniper);
  for (const int slot : {0, 1}) fixture.deliver(slot, GameMessage(Id::kPosition).byte(0, slot).dword(28, 9));
  fixture.run(208);
  EXPECT_TRUE(fixture.closed.empty());
  fixture.run(4);
  EXPECT_EQ(fixture.closed, std::vector<ConnectionId>{1});
}

TEST_F(Babo, ANukeIsCreditedToItsTargetAndTheScoreLimitEndsTheGame) {
  fixture.command("set sv_scoreLimit 1");
  const Player& target = fixture.add_player(0, kBlue, 1.5F);
  fixture.add_player(1, kRed, 2.5F);
  fixture.add_player(2, kRed, 3.5F);
  fixture.command("nukeid 0");
  EXPECT_EQ(std::tuple(target.stats.kills, target.stats.deaths, target.stats.score), std::tuple(1, 1, 1));
  EXPECT_EQ(fixture.all(Id::kExplosion).at(0).fields().byte(28), kNobody);
  fixture.run();
  EXPECT_EQ(world.round, Round::kOver);
}

TEST_F(Babo, AFlameThrowerThatIsHeldTooLongExplodes) {
  fixture.command("set sv_explodingFT true");
  const Player& player = fixture.add_player(0, kBlue, 1.5F, kFlameThrower);
  int shots = 0;
  for (; shots < 30 && player.is_alive(); ++shots, fixture.run(2)) fixture.ask(0, shot(kFlameThrower), {});
  EXPECT_NEAR(shots, 16.5, 0.5);
  EXPECT_EQ(fixture.all(Id::kShot).size(), 1U) << "the bullet goes on";
}

TEST_F(Babo, AForcedSpawnIsWhereItIsTold) {
  fixture.add_player(0, kBlue, 1.5F);
  fixture.command("forceplayerspawn 0 2.5 3 2 12");
  EXPECT_EQ(fixture.all(Id::kSpawn).back().payload,
            test::join({test::hex("00 02 0c 00 19 00 1e 00"), Bytes(18)}));
}

TEST_F(Babo, AVoteWhoseTargetLeavesBlocksOthersUntilItTimesOut) {
  fixture.command("voteon kickid");
  for (int slot = 0; slot < 3; ++slot) fixture.add_player(slot, kBlue, 1.5F);
  const GameMessage call = GameMessage(Id::kVote).text(0, 80, "kickid 2");
  fixture.ask(0, call, {});
  world.net.lose(3);
  EXPECT_TRUE(fixture.ask(0, call, Id::kVote).empty());
  fixture.run(890);
  EXPECT_EQ(fixture.all(Id::kVoteResult).size(), 1U);
  fixture.run(20);
  EXPECT_EQ(fixture.all(Id::kVoteResult).size(), 2U);
  EXPECT_EQ(fixture.ask(0, call, Id::kVote).size(), 1U);
}

TEST_F(Babo, AFloodCostsOnlyItsSender) {
  fixture.add_player(0, kBlue, 1.5F);
  fixture.add_player(1, kBlue, 1.5F);
  for (size_t i = 0; i <= BaboNet::kMaxInbox; ++i) fixture.deliver(0, GameMessage(Id::kVersionAccepted));
  fixture.run();
  EXPECT_TRUE(world.at(0) == nullptr && world.at(1) != nullptr && fixture.all(Id::kServerInfo).empty());
}

TEST_F(Babo, AFloodThatFitsTheInboxIsNotPassedOn) {
  for (int slot = 0; slot < 8; ++slot) fixture.add_player(slot, kBlue, 1.5F);
  for (const Id id : {Id::kSkin, Id::kVersionAccepted, Id::kPlayerInfo, Id::kRename}) {
    fixture.run(200);
    fixture.sent.clear();
    for (int frame = 0; frame < 30; ++frame) {
      for (int i = 0; i < 250; ++i) fixture.deliver(0, GameMessage(id));
      fixture.run();
    }
    EXPECT_LT(fixture.sent.size(), 4000U) << static_cast<int>(id);
    fixture.deliver(0, GameMessage(Id::kChecksumReply));
  }
  EXPECT_GT(world.drops[Drop::kFlooding], 20'000U);
  EXPECT_EQ(fixture.ask(1, GameMessage(Id::kRename).byte(0, 1), Id::kRename).size(), 7U);
}

TEST_F(Babo, NobodyTakesAllThePlacesForProjectiles) {
  fixture.add_player(0, kBlue, 1.5F, kBazooka);
  for (int i = 0; i < 200; ++i) fixture.deliver(0, rocket().byte(1, kGrenade));
  EXPECT_EQ(fixture.ask(0, GameMessage(Id::kPong), Id::kProjectile).size(), size_t{World::kMaxRocketsEach});
}

TEST_F(Babo, ASlotWithoutThePasswordIsFreed) {
  fixture.command("set sv_password correct-horse-b");
  fixture.connect();
  fixture.connect();
  fixture.deliver(1, GameMessage(Id::kVersionAccepted).byte(0, 1).text(1, 16, "correct-horse-b"));
  fixture.run(310);
  EXPECT_TRUE(world.at(0) == nullptr && world.at(1) != nullptr);
}

TEST_F(Babo, ASlotsNextOwnerHasNeitherItsBallotNorItsRocket) {
  fixture.command("voteon nukeall");
  fixture.add_player(0, kBlue, 1.5F, kBazooka);
  const Player& other = fixture.add_player(1, kBlue, 3.5F);
  fixture.ask(1, GameMessage(Id::kVote).text(0, 80, "nukeall").byte(80, 1), {});
  fixture.ask(0, rocket().bytes(10, {}, 10), {});
  world.net.lose(1);
  fixture.connect();
  EXPECT_TRUE(fixture.ask(0, GameMessage(Id::kBallot).byte(0, 1), Id::kVoteCount).empty());
  world.projectiles.at(0).position = other.now.position;
  fixture.run();
  EXPECT_EQ(std::pair(fixture.all(Id::kExplosion).size(), other.life), std::pair(size_t{1}, 1.0F));
}

TEST_F(Babo, TheStartingMapIsInTheRotationAndARestartNeverStopsTheGame) {
  fixture.command("set sv_gameType 2\nrestart");
  EXPECT_TRUE(world.is_running());
  fixture.command("quit\ndedicate T-Flags");
  EXPECT_EQ(world.rotation.entries.front().map->name, "T-Flags");
}

TEST(BaboBots, SixteenPlayEachModeToItsEndAndAgreeWithTheServer) {
  for (int mode = 0; mode < 4; ++mode) {
    LoopbackGame game({babo::builtin_maps(), [] { return 7U; }});
    run_script(game.world,
               "set sv_scoreLimit 10\nset sv_winLimit 2\nset sv_roundTimeLimit 9\nset sv_gameTimeLimit "
               "40\nset sv_gameType " +
                   std::to_string(mode) + "\ndedicate T-Hall\naddmap T-Flags");
    for (int i = 0; i < 16; ++i) game.add({"bot"});
    const GameClient& last = game.bots.rbegin()->second.client;
    int deaths = 0;
    for (int frame = 0; frame < 4000 && last.matches_checked < 2; ++frame, game.run_bots()) {
      run_frame(game.world);
      if (const Player* first = game.world.at(0))
        deaths = std::max(deaths, first->stats.deaths + first->stats.kills);
      ASSERT_EQ(game.bots.size(), game.bots.rbegin()->first) << "one was removed";
    }
    EXPECT_EQ(last.matches_checked, 2U) << mode;
    EXPECT_GT(deaths, 0);
    for (const auto& [connection, bot] : game.bots) EXPECT_EQ(bot.client.disagreements, 0U) << mode;
  }
}

TEST(BaboBots, NoticeAScoreThatDiffers) {
  LoopbackGame game({babo::builtin_maps(), [] { return 7U; }});
  run_script(game.world, "set sv_gameTimeLimit 3\ndedicate T-Hall");
  const GameClient& client = game.add({"bot"}).client;
  for (int frame = 0; frame < 100; ++frame, game.run_bots()) {
    game.world.scores[kRed] += frame == 60 ? 1 : 0;
    run_frame(game.world);
  }
  EXPECT_EQ(client.disagreements, 1U);
}

TEST(BaboMaster, ListsItsOwnThenOthersUntilTheyExpireOrWithdraw) {
  Master master([] { return std::vector{ServerRow{.name = "own", .port = 1}}; }, true);
  Time now;
  const auto send_from = [&](uint8_t machine, const GameMessage& message) {
    return master.handle(ipv4(192, 0, 2, machine), {message.id(), 0, message.view()}, now);
  };
  const auto list = [&] {
    const auto answers = send_from(9, GameMessage(kListRequest, 5).text(0, 5, "2.11"));
    std::string text = std::to_string(FieldReader(answers.at(0).view()).word(0));
    for (const GameMessage& row : std::span(answers).subspan(1))
      text += " " + ServerRow::parse(row.view())->address + ":" +
              std::to_string(ServerRow::parse(row.view())->port);
    return text;
  };
  send_from(2, ServerRow{.address = "203.0.113.1", .port = 3333}.encode());
  now += 30s;
  for (const int port : {4000, 3333, 0})
    send_from(1, ServerRow{.port = static_cast<uint16_t>(port)}.encode());
  EXPECT_EQ(list(), "4 :1 192.0.2.1:3333 192.0.2.1:4000 192.0.2.2:3333");
  send_from(2, GameMessage(kWithdrawal, 2).word(0, 4000));
  send_from(1, GameMessage(kWithdrawal, 2).word(0, 3333));
  now += 30s;
  EXPECT_EQ(list(), "2 :1 192.0.2.1:4000");
  EXPECT_EQ(FieldReader(send_from(9, GameMessage(kListRequest, 5).text(0, 5, "2.10")).at(0).view()).word(0),
            -1);
  for (uint16_t port = 1; port <= Master::kMaxRowsPerAddress + 1; ++port)
    send_from(3, ServerRow{.port = port}.encode());
  EXPECT_EQ(master.drops()[Drop::kRowRefused], 1U);
}

}  // namespace
}  // namespace relan::babo::babo_test
