// Tests how the window matches friends' games with its library, and what it plans to start.
#include "apps/library/home.h"
#include "apps/ui/launch_plan.h"

namespace relan::test::catalog_test {
namespace {

using library::Game;
using library::Kind;
using players::Role;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class WindowCatalog : public LibraryHome {
 protected:
  ui::Catalog& with(std::vector<Game> games) {
    std::vector<std::string> problems;
    catalog.emplace(home).set_found({std::move(games), ui::load_profiles(home + "/profiles", problems)});
    EXPECT_THAT(problems, ElementsAre());
    return *catalog;
  }

  ui::LaunchPlan plan(const Game& game, Role role = Role::kHost) {
    return ui::plan_launch(with({game}).entries().front(), {role, "10.0.0.7", "ann", 3}, "");
  }

  static std::string id_of(const ui::Catalog::Entry* entry) { return entry == nullptr ? "" : entry->game.id; }

  std::optional<ui::Catalog> catalog;
};

TEST_F(WindowCatalog, MatchesByProfileSteamIdProgramOrTitleButNotByACommonProgram) {
  const ui::Catalog& games = with({{.id = "a", .title = "Doom", .program = "C:\\Doom\\Chocolate-Doom.EXE"},
                                   {.id = "b", .title = "Half-Life™", .kind = Kind::kSteam, .steam_id = "70"},
                                   {.id = "c", .title = "Racer", .program = "/games/racer/start.sh"},
                                   {.id = "d",
                                    .title = "TTD",
                                    .program = "flatpak",
                                    .arguments = {"run", "--arch=x", "org.openttd.OpenTTD"}},
                                   {.id = "e", .title = "Mod one", .program = "engine"},
                                   {.id = "f", .title = "Mod two", .program = "engine"}});
  EXPECT_EQ(id_of(games.match({"profile:chocolate-doom", "Other"})), "a");
  EXPECT_EQ(id_of(games.match({"steam:70", ""})), "b");
  EXPECT_EQ(id_of(games.match({"program:hl", "HALF LIFE"})), "b");
  EXPECT_EQ(id_of(games.match({"program:engine", "Mod two"})), "f");
  EXPECT_EQ(id_of(games.match({"", "Another game"})), "");
  EXPECT_EQ(id_of(games.match({"program:start.sh", "!"})), "");
  EXPECT_EQ(id_of(games.match_program("openttd")), "d");
  EXPECT_EQ(id_of(games.match_program("start.sh")), "");
}

TEST_F(WindowCatalog, AUsersProfileReplacesAShippedOneAndIsReadAsNotepadSavesIt) {
  write(
      "profiles/Doom.json.txt",
      "\xEF\xBB\xBF{\"version\": 1, // mine\r\n\"games\": [{\"id\": \"chocolate-doom\", \"title\": \"D\",\r\n"
      "\"programs\": [\"Chocolate-Doom.exe\"], \"host\": [\"-n\", \"{players}\"], \"join\": "
      "[\"{name}@{host}\"]},]}");
  const Game doom{.title = "Doom", .program = install("bin/chocolate-doom"), .arguments = {"-fast"}};
  EXPECT_THAT(plan(doom).game.words, ElementsAre(doom.program, "-fast", "-n", "3"));
  EXPECT_THAT(plan(doom, Role::kGuest).game.words, ElementsAre(doom.program, "-fast", "ann@10.0.0.7"));
  EXPECT_THAT(plan(doom, Role::kPlain).game.words, ElementsAre(doom.program, "-fast"));
}

TEST_F(WindowCatalog, AWindowsGameRunsInWineAndInItsOwnFolder) {
  const Game game{.title = "Racer",
                  .kind = Kind::kWindows,
                  .program = write("Racer/r.exe"),
                  .environment = {{"WINEPREFIX", "/p"}}};
  EXPECT_THAT([&] { plan(game); }, ThrowsMessage<std::runtime_error>(HasSubstr("Install Wine")));
  const std::string wine = install("bin/wine");
  const ui::ProcessSpec spec = plan(game).game;
  EXPECT_THAT(spec.words, ElementsAre(wine, game.program));
  EXPECT_EQ(spec.folder, home + "/Racer");
  EXPECT_EQ(spec.environment, game.environment);
}

TEST_F(WindowCatalog, AFlatpaksServerRunsInThatFlatpak) {
  const Game game{
      .title = "BZFlag", .program = install("bin/flatpak"), .arguments = {"run", "org.bzflag.BZFlag"}};
  const ui::LaunchPlan hosted = plan(game);
  EXPECT_THAT(hosted.server.value().words,
              ElementsAre(game.program, "run", "--command=bzfs", "org.bzflag.BZFlag", "-p", "5154"));
  EXPECT_THAT(hosted.game.words, ElementsAre(game.program, "run", "org.bzflag.BZFlag", "ann@10.0.0.7:5154"));
  EXPECT_FALSE(plan(game, Role::kGuest).server);
}

TEST_F(WindowCatalog, ADosGamesFolderIsDriveC) {
  Game game{.title = "Duke",
            .kind = Kind::kDos,
            .program = write("Mes jeux/BIN/GO.BAT"),
            .arguments = {"/net"},
            .folder = home + "/Mes jeux/"};
  EXPECT_THAT([&] { plan(game); }, ThrowsMessage<std::runtime_error>(HasSubstr("Install DOSBox")));
  install("bin/dosbox");
  EXPECT_EQ(plan(game).dos_commands, "mount c .\nc:\ncd BIN\ncall GO.BAT /net\n");
  game.folder = home;
  EXPECT_THAT([&] { plan(game); }, ThrowsMessage<std::runtime_error>(HasSubstr("DOS cannot open Mes jeux")));
  game.folder = home + "/bin";
  EXPECT_THAT([&] { plan(game); },
              ThrowsMessage<std::runtime_error>(HasSubstr("outside its working folder")));
}

}  // namespace
}  // namespace relan::test::catalog_test
