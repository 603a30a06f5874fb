// Tests the parsers for relan.ini and for Windows command lines.
#include <gtest/gtest.h>

#include "apps/launcher/windows_formats/command_line.h"
#include "apps/launcher/windows_formats/ini.h"
#include "core/bytes/ini.h"
#include "support/bytes.h"

namespace relan::test::windows_formats_test {
namespace {

// Returns the command-line words, or the error message as the only element.
Lines read_ini(std::string_view file) {
  const auto result = windows::ini_to_words(bytes_of(file), [](std::string_view) { return "url=ansi"; });
  return result.index() == 0 ? std::get<0>(result) : Lines{std::get<1>(result)};
}

std::string utf16(std::u16string_view text, bool big) {
  std::string bytes;
  for (const char16_t unit : text)
    bytes.append({static_cast<char>(big ? unit >> 8 : unit), static_cast<char>(big ? unit : unit >> 8)});
  return bytes;
}

TEST(Ini, IsReadAsPeopleWriteIt) {
  for (const char* file :
       {"url=ws://a/b#c\nname=Zoe", "\uFEFF[Relan]\r\n URL\t= \"ws://a/b#c\" \r\nNAME = 'Zoe'\r\nca=\r\n\x1A",
        "; ours\rname=Zoe ; me\rurl = ws://a/b#c\r",
        "url\u00A0=\u00A0\u201Cws://a/b#c\u201D\nversion=1\nname=Zoe # me\n"})
    EXPECT_EQ(read_ini(file), (Lines{"ws://a/b#c", "--name=Zoe"})) << file;
  for (const bool big : {false, true}) {
    for (const char16_t* mark : {u"", u"\uFEFF"}) {
      EXPECT_EQ(read_ini(utf16(std::u16string(mark) + u"url=x\r\nca=\u00E9\u65E5\U0001F3AE.pem", big)),
                (Lines{"x", "--ca=\u00E9\u65E5\U0001F3AE.pem"}));
    }
  }
  EXPECT_EQ(read_ini("url=\xE9"), Lines{"ansi"});
}

TEST(Ini, TakesAnInviteAndNoDirect) {
  EXPECT_EQ(read_ini("\uFEFFurl = relan join 'relan://[::1]:9000/c'\r\nNo-Direct = Yes\r\n"),
            (Lines{"relan join 'relan://[::1]:9000/c'", "--no-direct"}));
  EXPECT_EQ(read_ini("url=relan://a/c\nno-direct=\nno-direct=1\nno-direct=off"), Lines{"relan://a/c"});
  EXPECT_TRUE(read_ini("url=x\nno-direct=ja")[0].ends_with("'no-direct = no'."));
}

TEST(Ini, TakesTheWaysOutOfTheRoom) {
  EXPECT_EQ(read_ini("url=x\ninternet = yes\nallow-local = 80\nallow-local=81"),
            (Lines{"x", "--allow-local=80", "--allow-local=81", "--internet"}));
  EXPECT_EQ(read_ini("url=x\ninternet=no\nallow-local="), Lines{"x"});
  EXPECT_TRUE(read_ini("url=x\ninternet=ja")[0].ends_with("'internet = no'."));
}

TEST(Ini, QuotesNoLine) {
  for (const char* file :
       {"relan://a/secret", "invite = relan://a/secret", "url = relan://a/\nsecret", "no-direct = secret"}) {
    const std::string error = read_ini(file)[0];
    EXPECT_TRUE(error.starts_with("line ") && error.find("secret") == std::string::npos) << error;
  }
}

TEST(Ini, NamesTheNearestSetting) {
  EXPECT_TRUE(read_ini("url=x\nno-dirct=yes")[0].ends_with("The nearest known setting is no-direct."));
  EXPECT_TRUE(read_ini("url=x\n[relan] no-direct=yes")[0].ends_with("setting is no-direct."));
  EXPECT_EQ(read_ini("[relan] ; a=b\nurl=x"), Lines{"x"});
}

TEST(Ini, SaysWhatIsWrong) {
  EXPECT_TRUE(read_ini("url=x\r\n\r\nnick=y")[0].starts_with("line 3 of relan.ini is not understood"));
  EXPECT_TRUE(read_ini("url=x\nversion=2")[0].ends_with("Update relan."));
  EXPECT_TRUE(read_ini("url = --help")[0].starts_with("relan.ini names no room"));
  EXPECT_TRUE(read_ini(std::string(kMaxIniSize + 1, ' '))[0].starts_with("relan.ini is above"));
}

// From Microsoft's "Parsing C command-line arguments".
TEST(CommandLine, IsSplitAsTheCRuntimeDoes) {
  const std::vector<std::pair<std::string, Lines>> cases{{R"("a b c" d e)", {"a b c", "d", "e"}},
                                                         {R"("ab\"c" "\\" d)", {"ab\"c", "\\", "d"}},
                                                         {R"(a\\\b d"e f"g h)", {R"(a\\\b)", "de fg", "h"}},
                                                         {R"(a\\\"b c d)", {R"(a\"b)", "c", "d"}},
                                                         {R"(a\\\\"b c" d e)", {R"(a\\b c)", "d", "e"}},
                                                         {R"(a"b"" c d)", {"ab\" c d"}}};
  for (const auto& [line, expected] : cases) {
    Lines words;
    for (const auto& word : windows::split_command_line(R"("c:\a b\" )" + line)) words.push_back(word.text);
    EXPECT_EQ(words.at(0), R"(c:\a b\)");
    EXPECT_EQ(Lines(words.begin() + 1, words.end()), expected);
  }
}

TEST(CommandLine, HasTheGameAfterALongDashToo) {
  EXPECT_EQ(windows::after_dashes("relan.exe host \u2014lan \u2014 game.exe \u2013x"), "game.exe \u2013x");
}

}  // namespace
}  // namespace relan::test::windows_formats_test
