// A chosen program, its icon and its arguments.
#include <sys/stat.h>

#include "apps/launcher/windows_formats/command_line.h"
#include "apps/library/home.h"
#include "apps/library/samples.h"

namespace relan::test::library_program_test {
namespace {

using library::describe_program;
using library::Kind;
using library_samples::exe;
using library_samples::mz;
using library_samples::png;
using testing::HasSubstr;

class LibraryProgram : public LibraryHome {
 protected:
  static std::string refusal(const std::string& file) {
    try {
      describe_program(file);
      return "accepted";
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  }

  static library::Icon icon(const std::string& name, const std::string& program = "") {
    return library::load_icon({.program = program, .icon = name}).value_or(library::Icon{"none"});
  }
};

TEST_F(LibraryProgram, TellsTheKindByContents) {
  EXPECT_EQ(describe_program(install("a.AppImage", "\177ELF")).kind, Kind::kNative);
  EXPECT_EQ(describe_program(install("script")).kind, Kind::kNative);
  EXPECT_EQ(describe_program(write("a.exe", exe())).kind, Kind::kWindows);
  for (const char* extender : {"", "LE", "LX", "NE"})
    EXPECT_EQ(describe_program(write("a.exe", mz(extender))).kind, Kind::kDos);
  for (const char* name : {"A.COM", "a.bat"}) EXPECT_EQ(describe_program(write(name, "x")).kind, Kind::kDos);
}

TEST_F(LibraryProgram, TakesTheTitleFromTheFileOrItsFolder) {
  EXPECT_EQ(describe_program(install("a/Big_Race.x86_64")).title, "Big Race");
  EXPECT_EQ(describe_program(install("a/race-1.2")).title, "race-1.2");
  const library::Game game = describe_program(write("Big Race/Bin/Game.exe", exe()));
  EXPECT_EQ(game.title, "Big Race");
  EXPECT_EQ(game.folder, home + "/Big Race/Bin");
}

TEST_F(LibraryProgram, ReadsADesktopFile) {
  const std::string program = install("bin/game");
  EXPECT_EQ(describe_program(write("a.desktop", "[Desktop Entry]\nExec=game %f")).program, program);
  EXPECT_THAT(refusal(write("a.desktop", "[Desktop Entry]\nExec=game steam://run/1")),
              HasSubstr("outside the room"));
  EXPECT_THAT(refusal(write("a.desktop", "[Desktop Entry]\nExec=gone")), HasSubstr("not installed"));
}

TEST_F(LibraryProgram, SaysWhyAFileIsNoGame) {
  std::string old = mz("NE");
  old[0x76] = 2;
  EXPECT_THAT(refusal(write("old.exe", old)), HasSubstr("old.exe is for 16-bit Windows"));
  std::string dll = exe();
  dll[0x57] = 0x20;
  EXPECT_THAT(refusal(write("a.dll", dll)), HasSubstr("is a DLL"));
  EXPECT_THAT(refusal(write("a b", "\177ELF")), HasSubstr("chmod +x '" + home + "/a b'"));
  EXPECT_THAT(refusal(install("liba.so.1", "\177ELF")), HasSubstr("is a library"));
  EXPECT_THAT(refusal(install("readme", "Hello")), HasSubstr("is not a program"));
  EXPECT_THAT(refusal(home), HasSubstr("is a folder"));
  EXPECT_THAT(refusal(home + "/gone"), HasSubstr("not found"));
  ASSERT_EQ(mkfifo((home + "/fifo").c_str(), 0700), 0);
  EXPECT_NE(refusal(home + "/fifo"), "accepted");
}

TEST_F(LibraryProgram, PrefersAThemeIconOfAMiddleSize) {
  for (const std::string place :
       {"pixmaps", "icons/hicolor/32x32/apps", "icons/hicolor/512x512/apps", "icons/hicolor/128x128/apps"}) {
    write("share/" + place + "/org.a.png", png(place));
    EXPECT_EQ(icon("org.a").bytes, png(place));
  }
}

TEST_F(LibraryProgram, LoadsOnlyPictures) {
  EXPECT_EQ(icon(write("a.png", "\xFF\xD8\xFF\xE0")).media_type, "image/jpeg");
  EXPECT_EQ(
      icon(write("a.svg", "<?xml?>\n<!-- <a> -->\n<!DOCTYPE svg [<!ENTITY a 'b'>]>\n<svg/>")).media_type,
      "image/svg+xml");
  for (const std::string& bytes : Lines{"", "secret", "<html><svg/>", "<!-- <svg",
                                        std::string("\0\0\1\0\1\0", 6), png(std::string(2 * kMiB, 'x'))})
    EXPECT_EQ(icon(write("a.png", bytes)).media_type, "none");
}

TEST_F(LibraryProgram, TakesTheLargestIconOfAnExe) {
  const library::Icon found = icon("gone", write("a.exe", exe()));
  EXPECT_EQ(found.media_type, "image/png");
  EXPECT_EQ(found.bytes, png("large"));
}

TEST_F(LibraryProgram, ConvertsXpm) {
  write("share/pixmaps/a.xpm", std::string(library_samples::kXpm));
  EXPECT_EQ(icon("a").media_type, "image/x-icon");
  EXPECT_EQ(spaced(bytes_of(icon("a").bytes.substr(62, 16))),
            "22 11 00 ff 00 80 ff ff 00 80 ff ff 00 00 00 00");
}

TEST(LibraryArguments, FollowAShellsQuotes) {
  EXPECT_EQ(library::split_arguments(R"( a\ b 'c "d' "e \" \f" '' $x *)"),
            (Lines{"a b", "c \"d", "e \" \\f", "", "$x", "*"}));
  EXPECT_EQ(library::split_arguments("it's"), std::nullopt);
  EXPECT_EQ(library::join_arguments({"+set", "it's", "", "$x"}), R"(+set 'it'\''s' '' '$x')");
}

TEST(LibraryArguments, FollowTheCRuntimesQuotes) {
  EXPECT_EQ(windows::split_arguments(R"(\"a C:\b\ "c d\\" "")"), (Lines{"\"a", "C:\\b\\", "c d\\", ""}));
  EXPECT_EQ(windows::split_arguments("a \"b"), std::nullopt);
  EXPECT_EQ(windows::join_arguments({"C:\\a b\\g.exe", "c d\\", "e\\\"", ""}),
            R"("C:\a b\g.exe" "c d\\" "e\\\"" "")");
}

}  // namespace
}  // namespace relan::test::library_program_test
