// An invite gives the right room or an error, and never another room.
#include "core/link/invite.h"

#include <gmock/gmock.h>

#include "support/bytes.h"

namespace relan::test::invite_test {
namespace {

using testing::HasSubstr;

// The example in docs/contributors/protocol.md.
constexpr std::string_view kCode = "040020g30g2gc1r81450p30d1r7vsdzd";
constexpr std::string_view kName = "keyed-4669be193223e14c26f75ae02c6080495bb49988a0e91e5a0d66f8a8f5f0b6ca";

std::string with_code(std::string_view before, std::string_view after = "") {
  return std::string(before).append(kCode).append(after);
}

// Returns the URL to connect to, or the error.
std::string outcome(const std::string& text) {
  const auto parsed = link::parse_invite(text);
  const auto* invite = std::get_if<link::Invite>(&parsed);
  return invite != nullptr ? invite->url.to_string() : std::get<std::string>(parsed);
}

TEST(Invite, NamesTheRoomByItsPublicKey) {
  const std::string name(kName);
  EXPECT_EQ(outcome(with_code("relan://h:9000/")), "ws://h:9000/" + name);
  EXPECT_EQ(outcome(with_code(" relans://[::1]/Games/", "/?a=B\r\n")), "wss://[::1]/Games/" + name + "/?a=B");
  EXPECT_EQ(outcome("RELAN://H/040020G30G2GC1R81450P30D1R7VSDZD"), "ws://h/" + name);
  EXPECT_EQ(
      spaced(std::get<link::Invite>(link::parse_invite(with_code("relan://h/"))).secret.value().bytes()),
      "00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f");
}

TEST(Invite, WithAnyCharacterChangedMissingOrAddedIsDamaged) {
  const std::string whole = with_code("relan://h/");
  for (size_t i = whole.size() - kCode.size(); i < whole.size(); ++i) {
    EXPECT_THAT(outcome(std::string(whole).replace(i, 1, whole[i] == 'a' ? "b" : "a")), HasSubstr("damaged"));
    EXPECT_THAT(outcome(std::string(whole).erase(i, 1)), HasSubstr("damaged"));
    EXPECT_THAT(outcome(std::string(whole).insert(i, "7")), HasSubstr("damaged"));
  }
  for (const std::string_view tail : {".", ")", "-0a", "/more"})
    EXPECT_THAT(outcome(with_code("relan://h/", tail)), HasSubstr("damaged"));
  EXPECT_THAT(outcome("relan://h"), HasSubstr("damaged"));
}

TEST(Invite, NeverBecomesAPlainRoom) {
  EXPECT_THAT(outcome(with_code("ws://h/")), HasSubstr("must start with relan://"));
  EXPECT_THAT(outcome(with_code("ws://h/", "/x")), HasSubstr("must start with relan://"));
  EXPECT_THAT(outcome("ws://h/room#key"), HasSubstr("'#'"));
  EXPECT_TRUE(std::holds_alternative<std::string>(link::parse_url(with_code("relan://h/"))));
  EXPECT_EQ(outcome("ws://h/room"), "ws://h/room");
}

TEST(Invite, IsPrintedWithoutItsCode) {
  EXPECT_EQ(link::printable_invite(with_code("relan://h:9/", ".")), "relan://h:9/...");
  EXPECT_EQ(link::printable_invite("relan://h/040020g30g2 gc1r81450p3 0d1r7vsdzd"), "relan://h/...");
  EXPECT_EQ(link::printable_invite(with_code("relan://h", "/")), "...");
  EXPECT_EQ(link::printable_invite(with_code("h:9/")), "...");
  EXPECT_EQ(link::printable_invite("ws://h:x/room"), "ws://h:x/room");
  EXPECT_EQ(link::printable_invite(with_code("ws://h/", "/x#y")), "ws://h/...");
}

}  // namespace
}  // namespace relan::test::invite_test
