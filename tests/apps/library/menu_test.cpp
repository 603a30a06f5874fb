#include <sys/stat.h>

#include "apps/library/home.h"

namespace relan::test::library_menu_test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class LibraryMenu : public LibraryHome {
 protected:
  void SetUp() override {
    LibraryHome::SetUp();
    install("bin/game");
  }

  // `more` overrides the keys before it.
  void entry(const std::string& name, const std::string& more = "",
             const std::string& folder = "share") const {
    write(folder + "/applications/" + name + ".desktop",
          "[Desktop Entry]\nType=Application\nCategories=GTK;Game;\nName=A\nExec=game\n" + more);
  }
};

TEST_F(LibraryMenu, ReadsQuotesFieldCodesAndEnv) {
  entry("a", R"(Exec=env A="b c" game "x \\"y\\" \\$z" %U --name=%c 100%% %i a\\\\b
Icon=pic
Path=/tmp
Terminal=true
[Desktop Action other]
Name=Other)");
  EXPECT_THAT(
      lines(),
      ElementsAre(
          R"(desktop:a.desktop | A | A=b c ~/bin/game [x "y" $z] [--name=A] [100%] [--icon] [pic] [a\b] | /tmp)"));
  EXPECT_TRUE(games().at(0).needs_terminal);
}

TEST_F(LibraryMenu, TakesTheNameOfTheLocale) {
  entry("a", "Name[sr]=B\nName[sr_RS]=C\nName[sr@latin]=D\n");
  for (const auto& [locale, name] : std::map<std::string, std::string>{
           {"C", "A"}, {"sr_ME.UTF-8", "B"}, {"sr_RS.UTF-8@latin", "C"}, {"sr_ME@latin", "D"}}) {
    set("LANG", locale);
    EXPECT_EQ(games().at(0).title, name);
  }
}

TEST_F(LibraryMenu, LeavesOutWhatIsNoInstalledGame) {
  int count = 0;
  for (const char* line : {"Hidden=true", "NoDisplay=true", "TryExec=gone", "Exec=gone", "Exec=game \"open",
                           "Exec=", "Exec=env A=b", "Type=Link", "Categories=GameTool;"})
    entry(std::to_string(++count), line);
  EXPECT_THAT(lines(), IsEmpty());
}

TEST_F(LibraryMenu, LeavesOutLaunchersAndTheirShortcuts) {
  for (const char* name : {"steam", "dosbox", "flatpak"}) install(std::string("bin/") + name);
  for (const char* name : {"relan", "net.lutris.Lutris", "io.github.dosbox-staging"}) entry(name);
  int count = 0;
  for (const char* command :
       {"steam -applaunch 1", "game steam://rungameid/1", "env A=1 game lutris:rungameid/2",
        "game heroic://launch?appName=a", "dosbox", "flatpak run com.valvesoftware.Steam"})
    entry(std::to_string(++count), std::string("Exec=") + command);
  entry("doom", "Exec=dosbox -conf doom.conf");
  EXPECT_THAT(lines(), ElementsAre("desktop:doom.desktop | A | ~/bin/dosbox [-conf] [doom.conf] | "));
}

TEST_F(LibraryMenu, TheUsersEntryOverridesTheSystems) {
  entry("sub/a");
  entry("sub-a", "Name=Mine", ".local/share");
  entry("b");
  entry("b", "Hidden=true", ".local/share");
  entry("c", "", ".local/share/flatpak/exports/share");
  EXPECT_THAT(lines(), ElementsAre("desktop:sub-a.desktop | Mine | ~/bin/game | ",
                                   "desktop:c.desktop | A | ~/bin/game | "));
}

TEST_F(LibraryMenu, ReadsABomCrlfAndLatin1) {
  write("share/applications/a.desktop",
        "\xEF\xBB\xBF[Desktop Entry]\r\nType=Application\r\nName = "
        "Sk\xE5ne\r\nCategories=Game\r\nExec=game\r\n");
  EXPECT_THAT(lines(), ElementsAre("desktop:a.desktop | Skåne | ~/bin/game | "));
}

TEST_F(LibraryMenu, SkipsFifosLoopsAndHugeFiles) {
  entry("a", std::string(kMiB, '#'));
  entry("z");
  const std::string folder = home + "/share/applications/";
  ASSERT_EQ(mkfifo((folder + "fifo.desktop").c_str(), 0600), 0);
  std::filesystem::create_symlink(".", folder + "again");
  std::filesystem::create_symlink("self.desktop", folder + "self.desktop");
  std::filesystem::create_symlink("/dev/zero", folder + "zero.desktop");
  EXPECT_THAT(lines(), ElementsAre("desktop:z.desktop | A | ~/bin/game | "));
}

TEST_F(LibraryMenu, TellsGamesAmongWinesEntries) {
  install("bin/wine");
  for (const char* name : {"w/rts/RTS.exe", "w/rts/unins000.exe", "w/rts/Mss32.dll", "w/office/word.exe"})
    write(name);
  const auto shortcut = [&](const std::string& folder, const std::string& name) {
    entry("wine/" + name, "Categories=\nExec=env WINEPREFIX=\"$HOME/w\" wine C:\\\\\\\\a.lnk\nPath=$HOME/w/" +
                              folder + "\nStartupWMClass=" + name + ".exe");
  };
  shortcut("rts", "rts");
  shortcut("rts", "unins000");
  shortcut("office", "word");
  entry("own", "Name=Own\nExec=wine $HOME/w/office/word.exe -x");
  EXPECT_THAT(
      lines(),
      ElementsAre(
          "desktop:own.desktop | Own | wine(~/bin/wine) ~/w/office/word.exe [-x] | ",
          "desktop:wine-rts.desktop | A | WINEPREFIX=~/w wine(~/bin/wine) ~/w/rts/RTS.exe | ~/w/rts"));
}

}  // namespace
}  // namespace relan::test::library_menu_test
