// Tests that the original game's bugs are absent, and tests the rules that the recorded games do not cover.
// scripts/check-babo compares the other rules with the original.
#include <gtest/gtest.h>

#include "games/babo/rules/digest.h"
#include "games/babo/rules/loopback.h"
#include "games/babo/rules/master.h"
#include "support/babo_table.h"

namespace relan::babo::babo_test {
namespace {

using namespace std::chrono_literals;

class Babo : public testing::Test {
 protected:
  Babo() { table.command("set sv_gameType 0\ndedicate T-Replay"); }

  static Message rocket(int kind = Projectile::kRocket) {
    return Message(Id::kProjectile)
        .byte(1, kBazooka)
        .byte(3, kind)
        .words(4, {1.5F, 1.5F, 0.25F}, 100)
        .bytes(10, {1, 0, 0}, 10);
  }
  static Message shot(int weapon = kSmg) {
    return Message(Id::kShoot).byte(1, weapon).words(4, {1.5F, 1.5F, 0.25F}, 100).words(10, {1, 0, 0}, 100);
  }
  static Message login(std::string_view password) {
    return Message(Id::kAdminLogin).text(0, 33, md5_hex("boss")).text(33, 33, md5_hex(password));
  }

  [[nodiscard]] bool has_sent(std::string_view text) const {
    return std::ranges::any_of(table.sent, [&](const auto& sent) {
      return text_of(sent.payload).find(text) != std::string_view::npos;
    });
  }

  test::BaboTable table;
  World& world = table.world;
};

using BaboBug = Babo;

TEST_F(BaboBug, NobodyActsForAnother) {
  table.seat(0, kBlue, 1.5F);
  table.seat(1, kRed, 3.5F);
  for (const int slot : {0, 31, -1, 127})
    EXPECT_TRUE(table.ask(1, Message(Id::kTeam).byte(0, slot).byte(1, -1), Id::kTeam).empty());
  EXPECT_EQ(world.drops[Drop::kOthersSlot], 4U);
  EXPECT_EQ(table.ask(1, Message(Id::kTeam).byte(0, 1).byte(1, -1), Id::kTeam).size(), 1U);
}

TEST_F(BaboBug, NoShotWithoutAWeaponOrWithAnUnknownOne) {
  table.connect();
  table.command("moveid 0 0");
  EXPECT_TRUE(table.ask(0, shot(), Id::kShot).empty());
  table.command("set sv_validateWeapons false\nforceplayerspawn 0 1.5 1.5");
  for (const int weapon : {-1, 14, 100}) {
    EXPECT_TRUE(table.ask(0, shot(weapon), Id::kShot).empty());
    EXPECT_TRUE(
        table.ask(0, Message(Id::kSpawnRequest).byte(1, weapon).byte(2, kKnives), Id::kSpawn).empty());
  }
  EXPECT_EQ(table.ask(0, shot(), Id::kShot).size(), 1U);
}

TEST_F(BaboBug, ShortMessagesAreDroppedAndTextIsBounded) {
  const Player& player = table.seat(0, kBlue, 1.5F);
  table.ask(0, Message(Id::kRename, 32).copy(1, Bytes(31, 'y')), {});
  EXPECT_EQ(world.drops[Drop::kShortMessage], 1U);
  table.ask(0, Message(Id::kRename, 200).copy(1, Bytes(199, 'x')), {});
  EXPECT_EQ(player.name, std::string(31, 'x'));
}

TEST_F(BaboBug, OnlyKnownMapsAreSentAndOneAtATime) {
  table.connect();
  EXPECT_EQ(
      table.ask(0, Message(Id::kMapRequest).text(0, 16, "../T-Pit"), Id::kMapChunk).at(0).fields().word(0),
      0);
  for (int i = 0; i < 100; ++i) table.say(0, Message(Id::kMapRequest).text(0, 16, "t-pit"));
  table.sent.clear();
  table.run(20);
  EXPECT_EQ(table.all(Id::kMapChunk).size(), 4U);  // 531 bytes in three chunks, then the empty final chunk
}

TEST_F(BaboBug, ThePasswordIsNeverSentAndCannotBeSkipped) {
  table.connect();
  table.command("set sv_password Secret");
  EXPECT_EQ(Fields(Row::of(world).encode().view()).text(81, 16), "*");
  EXPECT_FALSE(has_sent("Secret"));
  EXPECT_TRUE(table.ask(0, Message(Id::kTeam), Id::kTeam).empty());
  EXPECT_EQ(table.ask(0, Message(Id::kVersionAccepted).text(1, 16, "sECRET"), Id::kVariable).size(), 72U);
  EXPECT_TRUE(has_sent("set sv_password \"\"") && !has_sent("Secret"));
  EXPECT_EQ(table.ask(0, Message(Id::kTeam), Id::kTeam).size(), 1U);
}

TEST_F(BaboBug, AWrongPasswordFreesTheSlotAtOnce) {
  table.command("set sv_password secret");
  table.connect();
  EXPECT_EQ(table.ask(0, Message(Id::kVersionAccepted).text(1, 16, "guess"), Id::kPlayerLeft).size(), 1U);
  EXPECT_EQ(std::pair(table.closed.size(), world.at(0)), std::pair(size_t{1}, static_cast<Player*>(nullptr)));
}

TEST_F(BaboBug, NeitherAnAccountNorPaddingIsPassedOn) {
  table.seat(0, kBlue, 1.5F, kBazooka);
  const Message info = Message(Id::kPlayerInfo).copy(1, Bytes(121, 'z')).copy(17, test::hex("61 00"));
  EXPECT_EQ(table.ask(0, info, Id::kPlayerInfo).at(0).payload,
            test::copy(Message(Id::kPlayerInfo).text(1, 16, "192.0.2.1").text(17, 32, "a").view()));
  EXPECT_EQ(table.ask(0, rocket().copy(13, Bytes(7, 0xEE)), Id::kProjectile).at(0).payload,
            test::copy(rocket().dword(16, 1).view()));
}

TEST_F(BaboBug, SetChecksFirstAndSendsWhatItHasUnderstood) {
  table.command(
      "set sv_maxPlayer 33\nset sv_topView yes\nset sv_nukeTimer nan\nset sv_port\nset sv_ 1\nset "
      "zsv_adminPass x");
  EXPECT_TRUE(table.all(Id::kVariable).empty());
  EXPECT_EQ(table.printed.at(0), "sv_maxPlayer takes a number from 1 to 32");
  table.command(
      "SET SV_SCORELIMIT \"0x10\" more\nset sv_winLimit 010\nset sv_nukeTimer 1.5\nset sv_gameName  \" a b\" "
      "\nset sv_joinMessage " +
      std::string(150, 'x'));
  test::Lines lines;
  for (const auto& sent : table.all(Id::kVariable)) lines.emplace_back(sent.fields().text(0, 99));
  EXPECT_EQ(lines, (test::Lines{"set sv_scoreLimit 16", "set sv_winLimit 8", "set sv_nukeTimer 1.500000",
                                "set sv_gameName \" a b\"", "set sv_joinMessage \"" + std::string(59, 'x')}));
}

TEST_F(BaboBug, NoFormatReachesAClient) {
  table.seat(0, kBlue, 1.5F);
  table.command("voteon sayall");
  table.say(0, Message(Id::kPlayerInfo).text(17, 32, "%n"));
  table.say(0, Message(Id::kVote).text(0, 80, "sayall %n"));
  table.say(0, Message(Id::kBallot).byte(0, 1));
  EXPECT_EQ(table.ask(0, Message(Id::kChat).byte(0, -2).text(1, 130, "%n%s"), Id::kChat).size(), 2U);
  EXPECT_FALSE(has_sent("%n"));
}

TEST_F(BaboBug, AClientMakesOnlyThreeKindsOfProjectile) {
  table.seat(0, kBlue, 1.5F, kBazooka);
  for (const int kind : {-1, 0, 1, 4, 5, 6, 8, 9}) table.ask(0, rocket(kind), {});
  EXPECT_EQ(std::pair(world.projectiles.size(), world.drops[Drop::kBadWeapon]),
            std::pair(size_t{0}, uint64_t{8}));
}

TEST_F(BaboBug, ARocketOutlivesItsShooterHarmlessly) {
  table.seat(0, kBlue, 1.5F, kBazooka);
  const Player& victim = table.seat(1, kRed, 4.5F);
  table.ask(0, rocket(), {});
  table.command("kickid 0");
  table.run(60);
  EXPECT_EQ(std::pair(table.all(Id::kExplosion).size(), victim.life), std::pair(size_t{1}, 1.0F));
}

TEST_F(BaboBug, AChecksumWaitGoesWithItsPlayer) {
  table.connect();
  table.ask(0, Message(Id::kPlayerInfo), {});
  world.net.lose(1);
  table.connect();
  table.run(400);
  EXPECT_NE(world.at(0), nullptr);
  table.say(0, Message(Id::kPlayerInfo));
  table.run(303);
  EXPECT_EQ(world.at(0), nullptr);
}

TEST_F(BaboBug, NoIndexIsOutOfRange) {
  table.command("set sv_gameType 3");
  for (int slot = 0; slot < 3; ++slot) {
    table.seat(slot, kBlue, 1.5F);
    table.ask(slot, Message(Id::kSpawnRequest).byte(0, slot).byte(2, kKnives), {});
  }
  EXPECT_EQ(world.at(2)->to.position, at_height(world.map->spawns.back(), kPlayerRadius));
  table.sent.clear();
  table.command("nukeid -1\nnuke nobody\nmoveid 0 32\nmoveid 0 -2\nkickid x\nunban 0");
  EXPECT_EQ(std::pair(table.sent.size(), table.printed.size()), std::pair(size_t{0}, size_t{6}));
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
  table.command("set zsv_adminUser boss\nset zsv_adminPass secret");
  for (int slot = 0; slot < 3; ++slot) {
    table.connect();
    EXPECT_EQ(table.ask(slot, login(slot < 2 ? "secret" : "guess"), Id::kAdminAccepted).size(),
              slot < 2 ? 1U : 0U);
  }
  const Message line = Message(Id::kConsole, 8).text(0, 8, "maplist");
  EXPECT_TRUE(table.ask(2, line, Id::kConsole).empty());
  const auto answers = table.ask(0, line, Id::kConsole);
  ASSERT_EQ(answers.size(), 2U);
  for (const auto& answer : answers) EXPECT_EQ(answer.fields().text(0, 99), ">> T-Replay");
  table.ask(0, Message(Id::kAdminLogin), {});
  EXPECT_TRUE(table.ask(0, line, Id::kConsole).empty());
  EXPECT_EQ(md5_hex("abc"), "900150983cd24fb0d6963f7d28e17f72");
}

TEST_F(Babo, AnIdlePlayerWatches) {
  table.command("set sv_autoSpectateIdleMaxTime 60");
  const Player& player = table.seat(0, kBlue, 1.5F);
  table.run(1795);
  EXPECT_EQ(player.team, kBlue);
  table.run(10);
  EXPECT_EQ(player.team, kSpectator);
}

TEST_F(Babo, AHighCameraIsKickedAfterSevenSecondsUnlessItSnipes) {
  table.command("set sv_beGoodServer false");
  table.seat(0, kBlue, 1.5F);
  table.seat(1, kBlue, 1.5F, kSniper);
  for (const int slot : {0, 1}) table.say(slot, Message(Id::kPosition).byte(0, slot).dword(28, 9));
  table.run(208);
  EXPECT_TRUE(table.closed.empty());
  table.run(4);
  EXPECT_EQ(table.closed, std::vector<Connection>{1});
}

TEST_F(Babo, ANukeIsCreditedToItsTargetAndTheScoreLimitEndsTheGame) {
  table.command("set sv_scoreLimit 1");
  const Player& target = table.seat(0, kBlue, 1.5F);
  table.seat(1, kRed, 2.5F);
  table.seat(2, kRed, 3.5F);
  table.command("nukeid 0");
  EXPECT_EQ(std::tuple(target.stats.kills, target.stats.deaths, target.stats.score), std::tuple(1, 1, 1));
  EXPECT_EQ(table.all(Id::kExplosion).at(0).fields().byte(28), kNobody);
  table.run();
  EXPECT_EQ(world.round, Round::kOver);
}

TEST_F(Babo, AFlameThrowerThatIsHeldTooLongExplodes) {
  table.command("set sv_explodingFT true");
  const Player& player = table.seat(0, kBlue, 1.5F, kFlameThrower);
  int shots = 0;
  for (; shots < 30 && player.is_alive(); ++shots, table.run(2)) table.ask(0, shot(kFlameThrower), {});
  EXPECT_NEAR(shots, 16.5, 0.5);
  EXPECT_EQ(table.all(Id::kShot).size(), 1U) << "the bullet goes on";
}

TEST_F(Babo, AForcedSpawnIsWhereItIsTold) {
  table.seat(0, kBlue, 1.5F);
  table.command("forceplayerspawn 0 2.5 3 2 12");
  EXPECT_EQ(table.all(Id::kSpawn).back().payload,
            test::join({test::hex("00 02 0c 00 19 00 1e 00"), Bytes(18)}));
}

TEST_F(Babo, AVoteWhoseTargetLeavesBlocksOthersUntilItTimesOut) {
  table.command("voteon kickid");
  for (int slot = 0; slot < 3; ++slot) table.seat(slot, kBlue, 1.5F);
  const Message call = Message(Id::kVote).text(0, 80, "kickid 2");
  table.ask(0, call, {});
  world.net.lose(3);
  EXPECT_TRUE(table.ask(0, call, Id::kVote).empty());
  table.run(890);
  EXPECT_EQ(table.all(Id::kVoteResult).size(), 1U);
  table.run(20);
  EXPECT_EQ(table.all(Id::kVoteResult).size(), 2U);
  EXPECT_EQ(table.ask(0, call, Id::kVote).size(), 1U);
}

TEST_F(Babo, AFloodCostsOnlyItsSender) {
  table.seat(0, kBlue, 1.5F);
  table.seat(1, kBlue, 1.5F);
  for (size_t i = 0; i <= BaboNet::kMaxInbox; ++i) table.say(0, Message(Id::kVersionAccepted));
  table.run();
  EXPECT_TRUE(world.at(0) == nullptr && world.at(1) != nullptr && table.all(Id::kServerInfo).empty());
}

TEST_F(Babo, AFloodThatFitsTheInboxIsNotPassedOn) {
  for (int slot = 0; slot < 8; ++slot) table.seat(slot, kBlue, 1.5F);
  for (const Id id : {Id::kSkin, Id::kVersionAccepted, Id::kPlayerInfo, Id::kRename}) {
    table.run(200);
    table.sent.clear();
    for (int frame = 0; frame < 30; ++frame) {
      for (int i = 0; i < 250; ++i) table.say(0, Message(id));
      table.run();
    }
    EXPECT_LT(table.sent.size(), 4000U) << static_cast<int>(id);
    table.say(0, Message(Id::kChecksumReply));
  }
  EXPECT_GT(world.drops[Drop::kFlooding], 20'000U);
  EXPECT_EQ(table.ask(1, Message(Id::kRename).byte(0, 1), Id::kRename).size(), 7U);
}

TEST_F(Babo, NobodyTakesAllThePlacesForProjectiles) {
  table.seat(0, kBlue, 1.5F, kBazooka);
  for (int i = 0; i < 200; ++i) table.say(0, rocket().byte(1, kGrenade));
  EXPECT_EQ(table.ask(0, Message(Id::kPong), Id::kProjectile).size(), size_t{World::kMaxRocketsEach});
}

TEST_F(Babo, ALongPasswordIsCutAndASlotWithoutItIsFreed) {
  table.command("set sv_password correct-horse-battery");
  table.connect();
  table.connect();
  table.say(1, Message(Id::kVersionAccepted).byte(0, 1).text(1, 16, "correct-horse-b"));
  table.run(310);
  EXPECT_TRUE(world.at(0) == nullptr && world.at(1) != nullptr);
}

TEST_F(Babo, ASlotsNextOwnerHasNeitherItsBallotNorItsRocket) {
  table.command("voteon nukeall");
  table.seat(0, kBlue, 1.5F, kBazooka);
  const Player& other = table.seat(1, kBlue, 3.5F);
  table.ask(1, Message(Id::kVote).text(0, 80, "nukeall").byte(80, 1), {});
  table.ask(0, rocket().bytes(10, {}, 10), {});
  world.net.lose(1);
  table.connect();
  EXPECT_TRUE(table.ask(0, Message(Id::kBallot).byte(0, 1), Id::kVoteCount).empty());
  world.projectiles.at(0).position = other.now.position;
  table.run();
  EXPECT_EQ(std::pair(table.all(Id::kExplosion).size(), other.life), std::pair(size_t{1}, 1.0F));
}

TEST_F(Babo, TheStartingMapIsInTheRotationAndARestartNeverStopsTheGame) {
  table.command("set sv_gameType 2\nrestart");
  EXPECT_TRUE(world.is_running());
  table.command("quit\ndedicate T-Flags");
  EXPECT_EQ(world.rotation.entries.front().map->name, "T-Flags");
}

TEST(BaboRobots, SixteenPlayEachModeToItsEndAndAgreeWithTheServer) {
  for (int mode = 0; mode < 4; ++mode) {
    Loopback game({babo::own_shelf(), [] { return 7U; }});
    run_script(game.world,
               "set sv_scoreLimit 10\nset sv_winLimit 2\nset sv_roundTimeLimit 9\nset sv_gameTimeLimit "
               "40\nset sv_gameType " +
                   std::to_string(mode) + "\ndedicate T-Hall\naddmap T-Flags");
    for (int i = 0; i < 16; ++i) game.add({"bot"});
    const Client& last = game.robots.rbegin()->second.client;
    int deaths = 0;
    for (int frame = 0; frame < 4000 && last.matches_checked < 2; ++frame, game.run_robots()) {
      run_frame(game.world);
      if (const Player* first = game.world.at(0))
        deaths = std::max(deaths, first->stats.deaths + first->stats.kills);
      ASSERT_EQ(game.robots.size(), game.robots.rbegin()->first) << "one was removed";
    }
    EXPECT_EQ(last.matches_checked, 2U) << mode;
    EXPECT_GT(deaths, 0);
    for (const auto& [connection, robot] : game.robots) EXPECT_EQ(robot.client.disagreements, 0U) << mode;
  }
}

TEST(BaboRobots, NoticeAScoreThatDiffers) {
  Loopback game({babo::own_shelf(), [] { return 7U; }});
  run_script(game.world, "set sv_gameTimeLimit 3\ndedicate T-Hall");
  const Client& client = game.add({"bot"}).client;
  for (int frame = 0; frame < 100; ++frame, game.run_robots()) {
    game.world.scores[kRed] += frame == 60 ? 1 : 0;
    run_frame(game.world);
  }
  EXPECT_EQ(client.disagreements, 1U);
}

TEST(BaboMaster, ListsItsOwnThenOthersUntilTheyExpireOrWithdraw) {
  Master master([] { return std::vector{Row{.name = "own", .port = 1}}; }, true);
  Time now;
  const auto send_from = [&](uint8_t machine, const Message& message) {
    return master.handle(ipv4(192, 0, 2, machine), {message.id(), 0, message.view()}, now);
  };
  const auto list = [&] {
    const auto answers = send_from(9, Message(kListRequest, 5).text(0, 5, "2.11"));
    std::string text = std::to_string(Fields(answers.at(0).view()).word(0));
    for (const Message& row : std::span(answers).subspan(1))
      text += " " + Row::parse(row.view())->address + ":" + std::to_string(Row::parse(row.view())->port);
    return text;
  };
  send_from(2, Row{.address = "203.0.113.1", .port = 3333}.encode());
  now += 30s;
  for (const int port : {4000, 3333, 0}) send_from(1, Row{.port = static_cast<uint16_t>(port)}.encode());
  EXPECT_EQ(list(), "4 :1 192.0.2.1:3333 192.0.2.1:4000 192.0.2.2:3333");
  send_from(2, Message(kWithdrawal, 2).word(0, 4000));
  send_from(1, Message(kWithdrawal, 2).word(0, 3333));
  now += 30s;
  EXPECT_EQ(list(), "2 :1 192.0.2.1:4000");
  EXPECT_EQ(Fields(send_from(9, Message(kListRequest, 5).text(0, 5, "2.10")).at(0).view()).word(0), -1);
  for (uint16_t port = 1; port <= Master::kMaxRowsPerAddress + 1; ++port)
    send_from(3, Row{.port = port}.encode());
  EXPECT_EQ(master.drops()[Drop::kRowRefused], 1U);
}

}  // namespace
}  // namespace relan::babo::babo_test
