// The DOSBox gateway on a fake clock, and what relan.exe reads.
#include <gtest/gtest.h>

#include "apps/launcher/windows_formats/command_line.h"
#include "apps/launcher/windows_formats/ini.h"
#include "support/sim_gateway.h"
#include "support/sim_member.h"

namespace relan::test::gateway_test {
namespace {

class Gateway : public testing::Test {
 protected:
  uint64_t enrol(uint16_t client) {
    dos.enrol(client);
    room.settle();
    const std::vector<Bytes> answers = std::exchange(dos.heard[client], {});
    return answers.size() == 1 ? ipx::parse(answers[0]).value().to.node : 0;
  }

  [[nodiscard]] uint64_t dropped(dosbox::Drop drop) const { return dos.gateway().drops()[drop]; }

  SimRoom room;
  SimGateway& dos = room.add<SimGateway>();
};

TEST_F(Gateway, ABroadcastReachesEveryoneButItsSender) {
  ASSERT_EQ(enrol(1), 0x0A000001U);
  ASSERT_EQ(enrol(2), 0x0A000002U);
  EXPECT_EQ(enrol(1), 0x0A000001U);
  const SimMember& ann = seat(room, "ann");
  dos.hear(1, ipx::encode({4, {0, ipx::kEveryNode, 0x869C}, {0, 99, 7}, hex("68 69")}));
  room.settle();
  ASSERT_EQ(dos.heard[2].size(), 1U);
  EXPECT_EQ(
      spaced(dos.heard[2][0]),
      "ff ff 00 20 00 04 00 00 00 00 ff ff ff ff ff ff 86 9c 00 00 00 00 00 00 0a 00 00 01 00 07 68 69");
  EXPECT_TRUE(dos.heard[1].empty());
  EXPECT_EQ(ann.ipx.size(), 1U);
}

TEST_F(Gateway, NamesWhatItDrops) {
  const auto to = [](uint64_t node) { return ipx::encode({.to = {0, node, 9}}); };
  dos.hear(1, to(ipx::kEveryNode));
  enrol(1);
  for (const uint64_t node : {0x0A000009UL, 0x01000A000001UL}) dos.hear(1, to(node));
  dos.hear(1, ByteView(to(1)).first(ipx::kHeaderSize - 1));
  EXPECT_EQ(dropped(dosbox::Drop::kUnregistered), 1U);
  EXPECT_EQ(dropped(dosbox::Drop::kNoSuchNode), 2U);
  EXPECT_EQ(dropped(dosbox::Drop::kMalformed), 1U);
  for (uint16_t client = 2; client <= dosbox::Gateway::kMaxClients + 1; ++client) dos.enrol(client);
  EXPECT_EQ(dropped(dosbox::Drop::kTooManyClients), 1U);
}

TEST_F(Gateway, OnlyASilentClientOnAnotherMachineLosesItsSeat) {
  enrol(1);
  dos.machine = ipv4(192, 0, 2, 1);
  enrol(2);
  enrol(3);
  room.run_for(dosbox::Gateway::kMaxSilence / 2);
  dos.hear(3, ipx::encode({.to = {0, ipx::kEveryNode, 9}}));
  room.run_for(dosbox::Gateway::kMaxSilence / 2);
  EXPECT_EQ(dos.gateway().quiet_clients(room.now()),
            (std::vector<Endpoint>{{kLoopback, 1}, {dos.machine, 3}}));
  EXPECT_EQ(enrol(4), 0x0A000002U);
}

TEST_F(Gateway, AClientThatWaitsForAnAnswerIsNotProbed) {
  dos.enrol(1);
  EXPECT_TRUE(dos.gateway().quiet_clients(kNever).empty());
  room.run_for(dosbox::Gateway::kAnswerWait);
  EXPECT_EQ(dos.gateway().quiet_clients(room.now()).size(), 1U);
  dos.hear(1, ipx::encode({.to = {0, ipx::kEveryNode, ipx::kEchoSocket}}));
  EXPECT_TRUE(dos.gateway().quiet_clients(room.now()).empty());
}

// The words, or the problem.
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
        "; ours\rname=Zoe ; me\rurl = relan.exe join ws://a/b#c\r",
        "url\u00A0=\u00A0\u201Crelan join ws://a/b#c\u201D\nversion=1\nname=Zoe # me\n"})
    EXPECT_EQ(read_ini(file), (Lines{"ws://a/b#c", "--name=Zoe"})) << file;
  for (const bool big : {false, true}) {
    for (const char16_t* mark : {u"", u"\uFEFF"}) {
      EXPECT_EQ(read_ini(utf16(std::u16string(mark) + u"url=x\r\nca=\u00E9\u65E5\U0001F3AE.pem", big)),
                (Lines{"x", "--ca=\u00E9\u65E5\U0001F3AE.pem"}));
    }
  }
  EXPECT_EQ(read_ini("url=\xE9"), Lines{"ansi"});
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

}  // namespace
}  // namespace relan::test::gateway_test
