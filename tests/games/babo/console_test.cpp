// Tests the console's replies, and what a script does with a line that is refused.
#include <gtest/gtest.h>

#include "support/babo_fixture.h"

namespace relan::babo::console_test {
namespace {

class BaboConsole : public testing::Test {
 protected:
  BaboConsole() { fixture.command("set sv_gameType 0\ndedicate T-Replay"); }

  std::string refusal_of(std::string_view line) {
    const Reply reply = run_command(world, line);
    return reply.is_refusal ? reply.text : "accepted: " + reply.text;
  }

  test::BaboFixture fixture;
  World& world = fixture.world;
};

TEST_F(BaboConsole, EveryCommandAnswers) {
  test::Lines words{"help", "set", "voteon", "novote", "execute"};
  for (const auto group : {map_commands(), player_commands(), report_commands()}) {
    for (const ConsoleCommand& command : group) words.emplace_back(command.name);
  }
  for (const std::string& word : words) {
    for (const char* rest : {"", " 0", " 0 0", " 0 2 2", " T-Pit", " Unnamed Babo", " sv_winLimit 3"}) {
      test::BaboFixture game(world.environment.maps);
      game.command("dedicate T-Replay");
      if (*rest != '\0') game.add_player(0, kBlue, 1.5F);
      game.printed.clear();
      run_command(game.world, word + rest);
      EXPECT_FALSE(game.printed.empty()) << word << rest;
    }
  }
}

TEST_F(BaboConsole, APasswordIsNeitherRemovedNorCutInSilence) {
  EXPECT_EQ(refusal_of("set sv_password secret"), "accepted: sv_password is set");
  EXPECT_EQ(refusal_of("set sv_password "), "sv_password takes a value. To remove the value, write \"\"");
  EXPECT_EQ(refusal_of("set sv_password correct-horse-battery"), "sv_password takes up to 15 bytes");
  EXPECT_EQ(refusal_of("set sv_password=other"), "there is no such variable. Did you mean sv_password?");
  EXPECT_EQ(world.vars.password, "secret");
  EXPECT_EQ(refusal_of("set sv_password \"\""), "accepted: sv_password is removed");
}

TEST_F(BaboConsole, AValueIsTakenWholeOrRefused) {
  const Player& player = fixture.add_player(0, kBlue, 1.5F);
  for (const char* line : {"set sv_scoreLimit 5x", "set sv_scoreLimit 1.5", "set sv_scoreLimit 1 000",
                           "set sv_nukeTimer 1,5", "set sv_port 65536", "set sv_topView true false",
                           "moveid 7 0", "forceplayerspawn 0 2 2 rifle", "voteon changemaps"})
    EXPECT_TRUE(run_command(world, line).is_refusal) << line;
  EXPECT_TRUE(run_command(world, "sayall " + std::string(kMaxServerChat + 1, 'x')).is_refusal);
  EXPECT_EQ(std::pair(world.vars.score_limit, player.team), std::pair(50, kBlue));
  EXPECT_EQ(refusal_of("set sv_scoreLimit 8.0 // eight"), "accepted: sv_scoreLimit is now 8");
  run_command(world, "set sv_joinMessage say \"hi\"");
  EXPECT_EQ(world.vars.join_message, "say \"hi\"");
}

TEST_F(BaboConsole, AnUnknownNameGetsTheNearestKnownOne) {
  EXPECT_EQ(refusal_of("set password x"), "there is no such variable. Did you mean sv_password?");
  EXPECT_EQ(refusal_of("kikid 0"), "there is no such command. Did you mean 'kickid'? 'help' lists them");
  EXPECT_NE(refusal_of("sv_password x").find("'set sv_password'"), std::string::npos);
  EXPECT_EQ(refusal_of("addmap T-Hal"), "there is no map 'T-Hal'. Did you mean T-Hall?");
}

TEST_F(BaboConsole, ABannedAddressIsRemovedAtOnceAndListedOnce) {
  fixture.connect("192.0.2.1");
  fixture.connect("192.0.2.2");
  fixture.command("banip 192.0.2.2\nbanip 192.0.2.2");
  EXPECT_TRUE(world.at(0) != nullptr && world.at(1) == nullptr);
  EXPECT_EQ(world.bans.size(), 1U);
}

TEST_F(BaboConsole, ChangemapVisitsEveryOtherMapThatSuitsTheMode) {
  for (const auto& map : world.environment.maps) run_command(world, "addmap " + map->name);
  for (int slot = 0; slot < 4; ++slot) fixture.add_player(slot, kBlue, 1.5F);
  test::Lines visited;
  for (int i = 0; i < 6; ++i) {
    run_command(world, "changemap");
    fixture.run(302);
    visited.push_back(world.map->name);
  }
  EXPECT_EQ(visited, (test::Lines{"T-Hall", "T-Flags", "T-Maze", "T-Old", "T-Pit", "T-Replay"}));
  EXPECT_TRUE(run_command(world, "changemap T-NoSpawn").is_refusal);
  EXPECT_TRUE(world.is_playing());
}

TEST_F(BaboConsole, AScriptSkipsOnlyLinesThatCannotOpenTheGame) {
  const ScriptResult skipped = run_script(
      world, "set sv_enableKnifes true\nset sv_maxSendInterval 5\naddmap CTF-Daivuk\nset sv_winLimit 3");
  EXPECT_EQ(std::tuple(skipped.refused, skipped.unsafe_line.has_value(), world.vars.win_limit),
            std::tuple(size_t{3}, false, 3));
  EXPECT_EQ(fixture.printed.at(0),
            "line 1 is refused: there is no such variable. Did you mean sv_enableKnives?");
  for (const std::string line :
       {"set sv_passwd x", "sv_password x", "st sv_password x", "set sv_password", "set sv_private true",
        "set sv_gamePublic 0", "set sv_password correct-horse-battery", "execute secrets", "banip"})
    EXPECT_EQ(run_script(world, "// a comment\n" + line).unsafe_line, 2U) << line;
}

}  // namespace
}  // namespace relan::babo::console_test
