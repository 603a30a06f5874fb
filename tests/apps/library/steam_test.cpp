#include "apps/library/home.h"

namespace relan::test::library_steam_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class LibrarySteam : public LibraryHome {
 protected:
  void app(const std::string& library, const std::string& id, const std::string& name,
           const std::string& state = "4") const {
    write(library + "/steamapps/appmanifest_" + id + ".acf",
          "\"AppState\"\r\n{\r\n\t\"appid\" \"" + id + "\"\r\n\"name\" \"" + name + "\" \"StateFlags\" \"" +
              state + "\" \"installdir\" \"" + id + "\" \"buildid\" \"77\" }");
    write(library + "/steamapps/common/" + id + "/data");
  }

  [[nodiscard]] static Lines titles() {
    Lines found;
    for (const library::Game& game : games()) found.push_back(game.title);
    return found;
  }

  const std::string steam = ".local/share/Steam";
};

TEST_F(LibrarySteam, FindsEachLibraryOnce) {
  app(steam, "1", "Own");
  app("new", "2", "New");
  app("old", "3", "Old");
  app(".var/app/com.valvesoftware.Steam/.local/share/Steam", "4", "Flatpak");
  write(".steam/registry.vdf");
  std::filesystem::create_symlink(home + "/" + steam, home + "/.steam/steam");
  write(steam + "/steamapps/libraryfolders.vdf", R"("libraryfolders" {
    "0" { "path" "$HOME/.steam/steam" } // a comment
    "1" { "path" "$HOME/new" "apps" { "2" "0" } } "2" { "path" "$HOME/unplugged" } })");
  write(steam + "/config/libraryfolders.vdf",
        R"("LibraryFolders" { "ContentStatsID" "-1" "1" "$HOME/old" })");
  EXPECT_THAT(titles(), ElementsAre("Own", "New", "Old", "Flatpak"));
  EXPECT_EQ(lines().at(1), "steam:2 | New |  | ~/new/steamapps/common/2");
  EXPECT_EQ(games().at(1).steam_build, "77");
}

TEST_F(LibrarySteam, ListsOnlyInstalledGames) {
  app(steam, "1", "Proton Bus Simulator");
  app(steam, "2", "Has an update", "6");
  app(steam, "3", "Downloading", "1026");
  app(steam, "4", "Proton 9.0");
  write(steam + "/steamapps/common/4/toolmanifest.vdf");
  app(steam, "5", "Proton BattlEye Runtime");
  app(steam, "228980", "Steamworks Common Redistributables");
  EXPECT_THAT(titles(), ElementsAre("Proton Bus Simulator", "Has an update"));
}

TEST_F(LibrarySteam, TakesTheLastUsersLaunchOptions) {
  app(steam, "1", "A");
  write(steam + "/config/loginusers.vdf", R"("users" {
    "76561197960265729" { "MostRecent" "1" "Timestamp" "5" }
    "76561197960265730" { "MostRecent" "0" "Timestamp" "9" } })");
  write(steam + "/userdata/1/config/localconfig.vdf", R"("UserLocalConfigStore" { "Software" { "valve" {
    "Steam" { "Apps" { "1" { "LaunchOptions" "A=\"b\\c\" %command%" } } } } } })");
  EXPECT_EQ(games().at(0).steam_options, R"(A="b\c" %command%)");
}

TEST_F(LibrarySteam, FindsPicturesInBothLayouts) {
  app(steam, "1", "A");
  for (const std::string& name :
       Lines{"1/abc/library_600x900.jpg", "1_icon.jpg", "1/" + std::string(40, 'a') + ".jpg"}) {
    const std::string better = write(steam + "/appcache/librarycache/" + name);
    EXPECT_EQ(games().at(0).icon, better);
  }
}

TEST_F(LibrarySteam, ABadFileCostsNoOtherGame) {
  app(steam, "2", "Caf\xE9");
  write(steam + "/steamapps/appmanifest_1.acf", R"("AppState" { "appid" )");
  std::string deep;
  for (int i = 0; i < 100000; ++i) deep += "a{";
  write(steam + "/steamapps/libraryfolders.vdf", deep);
  EXPECT_THAT(titles(), ElementsAre("Café"));
  EXPECT_THAT(library::find_games().problems,
              ElementsAre(HasSubstr("libraryfolders.vdf"), HasSubstr("appmanifest_1.acf")));
}

}  // namespace
}  // namespace relan::test::library_steam_test
