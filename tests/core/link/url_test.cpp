#include "core/link/url.h"

#include <gtest/gtest.h>

namespace relan::test::url_test {
namespace {

link::Url parse(std::string_view text) { return std::get<link::Url>(link::parse_url(text)); }

TEST(Url, SplitsIntoItsParts) {
  EXPECT_EQ(parse(" WS://Relay.Test:9000/Room?x=1#Key\r\n"),
            (link::Url{false, "relay.test", 9000, "/Room?x=1", "Key"}));
  EXPECT_EQ(parse("ws://h"), (link::Url{false, "h", 80, "/"}));
  EXPECT_EQ(parse("wss://h?a@b"), (link::Url{true, "h", 443, "/?a@b"}));
  EXPECT_EQ(parse("ws://h#a/b"), (link::Url{false, "h", 80, "/", "a/b"}));
  EXPECT_EQ(parse("ws://[2001:DB8::1]:65535/a"), (link::Url{false, "2001:db8::1", 65535, "/a"}));
}

TEST(Url, PrintsWithoutADefaultPort) {
  EXPECT_EQ(parse("ws://h:80").to_string(), "ws://h/");
  EXPECT_EQ(parse("wss://h:443/a#k").to_string(), "wss://h/a#k");
  EXPECT_EQ(parse("wss://[::1]:80").to_string(), "wss://[::1]:80/");
}

TEST(Url, EncodesItsTargetAsABrowserDoes) {
  EXPECT_EQ(parse("ws://h/caf\xC3\xA9 {1}%41?a b{}").target, "/caf%C3%A9%20%7B1%7D%41?a%20b{}");
}

TEST(Url, SaysWhatIsWrong) {
  const std::vector<std::pair<std::string, const char*>> cases = {
      {"", "ws://"},
      {"ws", "ws://"},
      {"h:9000/room", "ws://"},
      {"http://h", "ws://"},
      {"ws://", "no host"},
      {"ws://:1/a", "no host"},
      {"ws://u:p@h", "password"},
      {"ws://a b/", "host name"},
      {"ws://h:", "port"},
      {"ws://h:0", "port"},
      {"ws://h:65536", "port"},
      {"ws://[::1]x", "port"},
      {"ws://::1/", "brackets"},
      {"ws://[::1/", "closing"},
      {"ws://[h]/", "IPv6"},
      {"ws://h/a\r\nHost: b", "control character"},
      {std::string("ws://h/").append(2042, 'a'), "longer"},
  };
  for (const auto& [text, hint] : cases) {
    const auto parsed = link::parse_url(text);
    ASSERT_TRUE(std::holds_alternative<std::string>(parsed)) << text;
    EXPECT_NE(std::get<std::string>(parsed).find(hint), std::string::npos) << text;
  }
}

TEST(HostPort, TellsPortZeroFromNoPort) {
  const auto any = std::get<link::HostPort>(link::parse_host_port("[::]:0"));
  EXPECT_EQ(any.host, "::");
  EXPECT_EQ(any.port, 0);
  EXPECT_FALSE(std::get<link::HostPort>(link::parse_host_port("h")).port);
}

}  // namespace
}  // namespace relan::test::url_test
