// Tests the parsing of HTTPS_PROXY and the matching of NO_PROXY.
#include "platform/link/proxy.h"

#include <gtest/gtest.h>

namespace relan::link::proxy_test {
namespace {

bool direct(std::string_view url, std::string_view no_proxy) {
  return bypasses_proxy(std::get<Url>(parse_url(url)), no_proxy);
}

TEST(Proxy, ParsesCommonSpellings) {
  for (const char* text : {"http://proxy.test:3128", "proxy.test:3128", " HTTP://Proxy.test:3128/ "}) {
    const auto proxy = std::get<Proxy>(parse_proxy(text));
    EXPECT_EQ(proxy.host + " " + std::to_string(proxy.port) + proxy.credentials, "proxy.test 3128");
  }
  EXPECT_EQ(std::get<Proxy>(parse_proxy("http://me:a@b%2F%zz%@[::1]")).credentials, "me:a@b/%zz%");
  for (const char* text : {"https://proxy.test", "socks5://proxy.test", "http://", "proxy.test:http"}) {
    EXPECT_TRUE(std::holds_alternative<std::string>(parse_proxy(text))) << text;
  }
}

TEST(Proxy, IsBypassedForHostsInNoProxy) {
  for (const char* list : {"*", "example.com", ".example.com", "*.EXAMPLE.com", "a, relay.example.com:443"}) {
    EXPECT_TRUE(direct("wss://relay.example.com", list)) << list;
  }
  for (const char* list : {"", ",", "ample.com", "relay.example", "relay.example.com:80", "0.0.0.0/0"}) {
    EXPECT_FALSE(direct("wss://relay.example.com", list)) << list;
  }
  EXPECT_TRUE(direct("wss://192.0.2.130", "192.0.2.128/25"));
  EXPECT_FALSE(direct("wss://192.0.2.127", "192.0.2.128/25,2.127"));
  EXPECT_TRUE(direct("wss://[2001:db8::1]", "2001:db8::/32"));
}

TEST(Proxy, IsBypassedForAnInviteToThisLan) {
  for (const char* url : {"ws://192.168.1.20:9000", "ws://localhost", "ws://[::1]"})
    EXPECT_TRUE(direct(url, ""));
  for (const char* url : {"ws://203.0.113.5", "ws://relay.test", "wss://localhost"})
    EXPECT_FALSE(direct(url, ""));
}

}  // namespace
}  // namespace relan::link::proxy_test
