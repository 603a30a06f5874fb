// GOG, Heroic and Lutris.
#include <sqlite3.h>

#include "apps/library/home.h"

namespace relan::test::library_launchers_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class LibraryLaunchers : public LibraryHome {
 protected:
  void gog_for_windows(const std::string& folder) const {
    write(folder + "/Bin/GAME.EXE");
    write(folder + "/goggame-1.info", R"({"gameId": "1", "rootGameId": "2", "name": "Add-on",
      "playTasks": [{"isPrimary": true, "path": "bin\\game.exe"}]})");
    write(folder + "/goggame-2.info",
          "\xEF\xBB\xBF"
          R"({"gameId": "2", "rootGameId": "2", "name": "Two", "playTasks": [
      {"path": "manual.pdf"},
      {"isPrimary": true, "path": "bin\\game.exe", "workingDir": "bin", "arguments": "-c \"..\\a b\""}]})");
  }

  void lutris(const std::string& name, const std::string& runner, const std::string& yaml,
              bool installed = true) const {
    write(lutris_settings + "/games/" + name + "-1.yml", yaml);
    write(lutris_data + "/lutris.log");
    sqlite3* database = nullptr;
    ASSERT_EQ(sqlite3_open((home + "/" + lutris_data + "/pga.db").c_str(), &database), SQLITE_OK);
    char* sql = sqlite3_mprintf(
        "PRAGMA synchronous = OFF;"
        "CREATE TABLE IF NOT EXISTS games (name, slug, runner, directory, installed INTEGER, configpath);"
        "INSERT INTO games VALUES (%Q, NULL, %Q, '%q/g', %d, '%q-1')",
        name.c_str(), runner.c_str(), home.c_str(), installed ? 1 : 0, name.c_str());
    EXPECT_EQ(sqlite3_exec(database, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_free(sql);
    sqlite3_close(database);
  }

  std::string lutris_data = ".local/share/lutris";
  std::string lutris_settings = lutris_data;
};

TEST_F(LibraryLaunchers, FindsGogsFolders) {
  install("GOG Games/One/start.sh");
  write("GOG Games/One/gameinfo", "The One\r\n1.0\r\n");
  gog_for_windows("GOG Games/Two");
  write("share/applications/gog_com-One_1.desktop",
        "[Desktop Entry]\nType=Application\nCategories=Game;\nName=One\nExec=\"$HOME/GOG "
        "Games/One/start.sh\" \"\"");
  EXPECT_THAT(
      lines(),
      ElementsAre(
          "gog:One | The One | ~/GOG Games/One/start.sh | ~/GOG Games/One",
          R"(gog:2 | Two | wine() ~/GOG Games/Two/Bin/GAME.EXE [-c] [..\a b] | ~/GOG Games/Two/Bin)"));
}

TEST_F(LibraryLaunchers, FindsHeroicsGames) {
  const std::string heroic = ".var/app/com.heroicgameslauncher.hgl/config/heroic/";
  gog_for_windows("GOG Games/Two");
  for (const char* name :
       {"e/Epic.exe", "s/side", "wine/bin/wine", "proton/files/bin/wine", "p/pfx/user.reg"})
    write(name);
  write(
      heroic + "config.json",
      R"({"defaultSettings": {"winePrefix": "~/shared", "wineVersion": {"bin": "$HOME/wine/bin/wine", "type": "wine"}}})");
  write(heroic + "gog_store/installed.json",
        R"({"installed": [7, {"appName": "2", "install_path": "$HOME/GOG Games/Two"}]})");
  write(heroic + "legendaryConfig/legendary/installed.json", R"({
    "Eel": {"title": "Epic", "install_path": "$HOME/e", "executable": "Epic.exe", "launch_parameters": "-a"},
    "Dlc": {"is_dlc": true, "install_path": "$HOME/e", "executable": "Epic.exe"}})");
  write(heroic + "GamesConfig/Eel.json", R"({"Eel": {"winePrefix": "$HOME/p", "launcherArgs": "-b 'c d'",
    "wineVersion": {"bin": "$HOME/proton/proton", "type": "proton"}, "enviromentOptions": [{"key": "A", "value": "b"}]}})");
  write(heroic + "sideload_apps/library.json", R"({"games": [
    {"app_name": "s", "title": "Side", "install": {"executable": "$HOME/s/side", "platform": "linux"}},
    {"app_name": "w", "title": "Web", "install": {"executable": "", "platform": "Browser"}}]})");
  EXPECT_THAT(
      lines(),
      ElementsAre(
          R"(heroic:2 | Two | WINEPREFIX=~/shared wine(~/wine/bin/wine) ~/GOG Games/Two/Bin/GAME.EXE [-c] [..\a b] | ~/GOG Games/Two/Bin)",
          "heroic:Eel | Epic | A=b WINEPREFIX=~/p/pfx wine(~/proton/files/bin/wine) ~/e/Epic.exe [-a] [-b] "
          "[c d] | ~/e",
          "heroic:s | Side | ~/s/side | ~/s"));
}

TEST_F(LibraryLaunchers, FindsLutrissGames) {
  for (const char* name : {"g/run", "g/drive_c/Win.exe", ".local/share/lutris/runners/wine/ge-8/bin/wine"})
    write(name);
  write(lutris_settings + "/runners/wine.yml", "wine:\n  version: ge-8\n");
  lutris("native", "linux",
         "game:\r\n  exe: run\r\n  args: -a \"b\r\n    c\"\r\nsystem:\r\n  env: {A: '1'}\r\n");
  lutris("win", "wine", "game:\n  exe: drive_c/win.exe\n  working_dir: null\n");
  lutris("own", "wine",
         "game: {exe: ~/g/drive_c/Win.exe, prefix: ~/p, working_dir: /tmp}\nwine: {version: system}");
  lutris("removed", "linux", "game: {exe: run}", false);
  lutris("gone", "linux", "game: {exe: gone}");
  lutris("steam", "steam", "game: {exe: run}");
  lutris("bad", "linux", std::string(100000, '['));
  EXPECT_THAT(
      lines(),
      ElementsAre("lutris:native-1 | native | A=1 ~/g/run [-a] [b c] | ~/g",
                  "lutris:win-1 | win | WINEPREFIX=~/g "
                  "wine(~/.local/share/lutris/runners/wine/ge-8/bin/wine) ~/g/drive_c/Win.exe | ~/g/drive_c",
                  "lutris:own-1 | own | WINEPREFIX=~/p wine() ~/g/drive_c/Win.exe | /tmp"));
  EXPECT_THAT(library::find_games().problems, ElementsAre(HasSubstr("bad-1.yml")));
}

TEST_F(LibraryLaunchers, FindsADosGameInFlatpaksLutris) {
  lutris_data = ".var/app/net.lutris.Lutris/data/lutris";
  lutris_settings = ".var/app/net.lutris.Lutris/config/lutris";
  const std::string conf = write("g/game.conf");
  lutris("dos", "dosbox", "game: {main_file: game.conf, config_file: more.conf, args: -noconsole}");
  const library::Game game = games().at(0);
  EXPECT_EQ(game.kind, library::Kind::kDos);
  EXPECT_EQ(game.program, conf);
  EXPECT_THAT(game.dosbox_options, ElementsAre("-conf", conf, "-conf", home + "/g/more.conf", "-noconsole"));
}

TEST_F(LibraryLaunchers, ReportsListsThatCannotBeRead) {
  write(lutris_data + "/pga.db", "This is not a database.");
  write(".config/heroic/gog_store/installed.json", "{\"installed\": [");
  EXPECT_THAT(library::find_games().problems, ElementsAre(HasSubstr("Heroic"), HasSubstr("Lutris")));
}

}  // namespace
}  // namespace relan::test::library_launchers_test
