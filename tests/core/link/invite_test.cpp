// An invite gives the right room or an error, and never another room.
#include "core/link/invite.h"

#include <gmock/gmock.h>

#include <numeric>

#include "support/bytes.h"

namespace relan::test::invite_test {
namespace {

using testing::HasSubstr;

// The examples in docs/contributors/protocol.md.
constexpr const char* kRelayed = "relan://relay.example:9000/040020g30g2gc1r81450p30d1r7vsdzdzfkbbq";
constexpr const char* kHosted = "relan://040020g30g2gc1r81450p30d1r7vsdzd0k0ag08m4cm0y37frg";
constexpr const char* kPlainName = "0123456789aag95g-abcdefghjkytcmmr";
constexpr std::string_view kKey = "040020g30g2gc1r81450p30d1r7vsdzd";
constexpr const char* kName = "keyed-4669be193223e14c26f75ae02c6080495bb49988a0e91e5a0d66f8a8f5f0b6ca";

constexpr IpEndpoint kIpv6{{0x20, 1, 0x0D, 0xB8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}, 9000};

template <size_t Size>
std::array<uint8_t, Size> counting() {
  std::array<uint8_t, Size> bytes{};
  std::iota(bytes.begin(), bytes.end(), 0);
  return bytes;
}

room::RoomSecret secret() { return room::RoomSecret(counting<16>()); }
IpEndpoint home() { return IpEndpoint::of({ipv4(192, 168, 1, 20), 9000}); }

// Returns the keyed invite for the URL that has the room's name between `before` and `after`.
std::string invite_for(const std::string& before, const std::string& after = "") {
  return link::Invite{std::get<link::Url>(link::parse_url(before + kName + after)), secret()}.to_string();
}

std::string to_upper(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return text;
}

// Returns the URL to connect to, or the error.
std::string outcome(const std::string& text) {
  const auto parsed = link::parse_invite(text);
  const auto* invite = std::get_if<link::Invite>(&parsed);
  return invite != nullptr ? invite->url.to_string() : std::get<std::string>(parsed);
}

// Returns every deletion, insertion, substitution and transposition of one character, from `start` on.
Lines single_faults(const std::string& whole, size_t start = 0) {
  Lines faults;
  for (size_t i = start; i <= whole.size(); ++i) {
    for (const char c : std::string_view("0123456789abcdefghjkmnpqrstuvwxyz-/:.?#=%")) {
      faults.push_back(std::string(whole).insert(i, 1, c));
      faults.push_back(std::string(whole).replace(i, 1, 1, c));
    }
    faults.push_back(std::string(whole).erase(i, 1));
    if (i + 1 < whole.size()) faults.push_back(std::string(whole).replace(i, 2, {whole[i + 1], whole[i]}));
  }
  std::erase_if(faults, [&](const std::string& text) { return link::strip_pasted(text) == whole; });
  return faults;
}

bool shows_the_secret(const std::string& text) {
  const std::string shown = to_lower(link::printable_invite(text));
  for (size_t i = 0; i + 6 <= kKey.size(); ++i) {
    if (shown.find(kKey.substr(i, 6)) != std::string::npos) return true;
  }
  return false;
}

TEST(Invite, NamesTheRoomByItsPublicKey) {
  EXPECT_EQ(invite_for("ws://relay.example:9000/"), kRelayed);
  EXPECT_EQ(outcome(kRelayed), std::string("ws://relay.example:9000/") + kName);
  EXPECT_EQ(spaced(std::get<link::Invite>(link::parse_invite(kRelayed)).secret.value().bytes()),
            "00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f");
  for (const std::string after : {"", "-0a1b", "/", "/?a=B", "?a=(b)!", "?next=/x/"})
    EXPECT_EQ(outcome(invite_for("wss://[::1]/Games/", after)), "wss://[::1]/Games/" + (kName + after));
}

TEST(Invite, AHostedOneHoldsItsAddresses) {
  EXPECT_EQ(link::Invite::hosted(secret(), {home()}).to_string(), kHosted);
  EXPECT_EQ(outcome(kHosted), std::string("ws://192.168.1.20:9000/") + kName);
  for (const auto& addresses : {std::vector{kIpv6}, {home(), kIpv6, home()}, {kIpv6, kIpv6, kIpv6}}) {
    const std::string text = link::Invite::hosted(secret(), addresses).to_string();
    EXPECT_LE(text.size(), 160);
    EXPECT_EQ(std::get<link::Invite>(link::parse_invite(text)).addresses, addresses);
  }
}

TEST(Invite, WritesIpv6AddressesInTheirShortestForm) {
  const auto host = [](std::array<uint8_t, 16> ip) { return link::Invite::url_at({}, {ip, 1}).host; };
  EXPECT_EQ(host(kIpv6.ip), "2001:db8::1");
  EXPECT_EQ(host({}), "::");
  EXPECT_EQ(host({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}), "::1");
  EXPECT_EQ(host({0xFD, 0}), "fd00::");
  EXPECT_EQ(host({0, 1, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 3}), "1:0:0:2::3");
  EXPECT_EQ(host(counting<16>()), "1:203:405:607:809:a0b:c0d:e0f");
}

TEST(Invite, WithAnySingleFaultIsDamagedAndIsNotPrinted) {
  for (const std::string& whole :
       {std::string(kRelayed), std::string(kHosted), invite_for("wss://[::1]:8/games/", "-0a1b?x=y"),
        link::Invite::hosted(secret(), {kIpv6, home(), kIpv6}).to_string()}) {
    for (const std::string& text : single_faults(whole)) {
      ASSERT_THAT(outcome(text), HasSubstr("damaged")) << text;
      ASSERT_FALSE(shows_the_secret(text)) << text;
    }
    for (size_t size = std::string_view("relans://[::1").size(); size < whole.size(); ++size)
      EXPECT_THAT(outcome(whole.substr(0, size)), HasSubstr("damaged")) << size;
  }
}

TEST(Invite, IgnoresLetterCaseUnlessTheRelaysPathHasCapitals) {
  for (const std::string& whole : {std::string(kHosted), invite_for("wss://h/games/", "-0a1b?x=y")})
    EXPECT_EQ(outcome(to_upper(whole)), outcome(whole));
  const std::string capitals = invite_for("ws://h/Games/");
  EXPECT_THAT(outcome(to_upper(capitals)), HasSubstr("damaged"));
  EXPECT_THAT(outcome(to_lower(capitals)), HasSubstr("damaged"));
  EXPECT_EQ(outcome(std::string(kHosted).replace(8, 14, "O4oo2Og3Og2gcl")), outcome(kHosted));
}

TEST(Invite, IgnoresWhatPastingAdds) {
  const std::vector<std::pair<std::string, std::string>> additions{{"<", ">"},
                                                                   {"(\"", "\")."},
                                                                   {"[", "],"},
                                                                   {"**`", "`**!?"},
                                                                   {"\u201E", "\u201C\u2026"},
                                                                   {"\u00AB\u00A0", "\u00A0\u00BB;"},
                                                                   {"\uFEFF\u200E ", "\u200B:\r\n"},
                                                                   {"relan join relan join ", ""},
                                                                   {"\"RELAN.EXE\u00A0JOIN '", "'\""},
                                                                   {"scripts/run join '", "' -- game"}};
  for (const std::string whole : {kRelayed, kHosted, "ws://h/room", "ws://[::1]/doom(2)", "ws://[::1]"}) {
    ASSERT_THAT(outcome(whole), testing::StartsWith("ws://"));
    for (const auto& [before, after] : additions)
      EXPECT_EQ(outcome(std::string(before).append(whole).append(after)), outcome(whole)) << before;
    for (size_t i = 0; i < whole.size(); ++i) {
      EXPECT_EQ(outcome(std::string(whole).insert(i, "\u00AD\u200D")), outcome(whole));
      if (whole.starts_with("ws")) continue;
      EXPECT_EQ(outcome(std::string(whole).insert(i, "\r\n ")), outcome(whole));
    }
  }
}

// Returns the web address of a keyed invite.
std::string on_the_web(std::string invite) {
  return invite.insert(invite.find(kKey), "#").replace(0, std::string_view("relan").size(), "http");
}

TEST(Invite, MayBeAWebAddress) {
  for (const std::string before : {"ws://h:9000/", "ws://h/", "wss://h/", "wss://[::1]:8/Games/"}) {
    for (const std::string after : {"", "-0a1b", "?a=B"}) {
      const std::string web = on_the_web(invite_for(before, after));
      const std::string url = std::string(before).append(kName).append(after);
      EXPECT_EQ(outcome(web), url);
      EXPECT_EQ(outcome("relan join <" + web + ">."), url);
      EXPECT_EQ(outcome(std::string(web).insert(web.find('#'), "?from=chat")), url);
      EXPECT_EQ(outcome(std::string(web).erase(web.find('#') - 1, 1)), url);
      EXPECT_EQ(outcome(std::string(web).insert(web.find('#') + 9, "\r\n ")), url);
    }
  }
  EXPECT_EQ(outcome(to_upper(on_the_web(kRelayed))), outcome(kRelayed));
  EXPECT_EQ(outcome("http://h/Room?a=b"), "ws://h/Room?a=b");
  EXPECT_EQ(outcome("(HTTPS://h:8/room#)."), "wss://h:8/room");
  for (const char* front_page : {"http://h", "https://h/games/", "http://h/games/?from=chat#"})
    EXPECT_THAT(outcome(front_page), HasSubstr("no room"));
}

TEST(Invite, AWebAddressWithASingleFaultIsTheSameRoomOrAnError) {
  const std::string invite = invite_for("wss://relay.example:8/games/", "-0a1b");
  const std::string url = outcome(invite);
  for (const std::string& text : single_faults(on_the_web(invite))) {
    ASSERT_THAT(outcome(text), testing::AnyOf(url, HasSubstr("damaged"))) << text;
    ASSERT_FALSE(shows_the_secret(text)) << text;
  }
  EXPECT_THAT(outcome("http://h/room#key"), HasSubstr("damaged"));
}

TEST(Invite, NeverBecomesAPlainRoom) {
  for (const std::string before : {"ws://h/", "ws://", "ws://h/x?", "http://h/", ""}) {
    const std::string text = before + std::string(kKey) + "/x";
    EXPECT_THAT(outcome(text), HasSubstr("must start with relan://"));
    EXPECT_FALSE(shows_the_secret(text));
  }
  EXPECT_THAT(outcome("ws://h/room#key"), HasSubstr("'#'"));
  EXPECT_TRUE(std::holds_alternative<std::string>(link::parse_url(kRelayed)));
}

TEST(Invite, KeepsTheNameThatAPlayerChose) {
  for (const std::string url : {"ws://h/Room", "ws://h/party!/", "ws://h/a_b~", "ws://h/join",
                                "ws://h/0123456789abcdefghjk", "ws://h/0123456789abcdef-0123456789abcdef"})
    EXPECT_EQ(outcome(url), url);
  EXPECT_EQ(outcome("ws://h/my r\u00F6\u00F6m"), "ws://h/my%20r%C3%B6%C3%B6m");
}

TEST(Invite, APlainNameFromHostHasAChecksum) {
  EXPECT_EQ(link::plain_room_name(counting<20>()), kPlainName);
  const std::string whole = std::string("ws://h/") + kPlainName;
  for (const std::string& url : {whole, whole + "-0a1b", whole + "?a=1"}) EXPECT_EQ(outcome(url), url);
  EXPECT_EQ(outcome(to_upper(whole + "-0a1b")), whole + "-0a1b");
  EXPECT_THAT(outcome(to_upper(std::string("ws://h/games/") + kPlainName)), HasSubstr("damaged"));
  for (const std::string& text : single_faults(whole, std::string_view("ws://h/").size())) {
    // A slash at either end of the name, or an empty fragment, leaves the room the same.
    if (text.find(kPlainName) != std::string::npos &&
        (std::ranges::count(text, '/') > 3 || text.ends_with('#')))
      continue;
    ASSERT_THAT(outcome(text), testing::AnyOf(HasSubstr("damaged"), HasSubstr("'#'"))) << text;
  }
}

TEST(Invite, IsPrintedWithoutItsCode) {
  EXPECT_EQ(link::printable_invite(kRelayed), "relan://...");
  EXPECT_EQ(link::printable_invite("relan://040020g30g2/"), "relan://...");
  EXPECT_EQ(link::printable_invite("ws://040020g30g2gc1r81450p3/0d1r7vsdz"), "...");
  EXPECT_EQ(link::printable_invite("ws://h/040020g30g2 gc1r81450p3 0d1r7vsdz"), "ws://h/...");
  EXPECT_EQ(link::printable_invite("ws://h:x/room"), "ws://h:x/room");
}

}  // namespace
}  // namespace relan::test::invite_test
