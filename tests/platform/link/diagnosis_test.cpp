// Tests the sentences that the commands and librelan show for a failed dial.
#include "platform/link/diagnosis.h"

#include <gmock/gmock.h>

namespace relan::test::diagnosis_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string explained(const std::string& head, const char* address = "ws://a.test/hush?resume=hush") {
  const auto url = std::get<link::Url>(link::parse_url(address));
  const std::string text = "HTTP/1.1 " + head + "\r\n\r\n";
  const auto response = std::get<link::ResponseHead>(link::parse_response(text));
  return link::explain(link::diagnose_response(response, url), url);
}

TEST(Diagnosis, NamesARedirectsTargetWithoutTheRoom) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"https://a.test/hush?resume=hush", "Use wss://a.test as"},
      {"HTTPS://b.test:8443/relay/hush/", "Use wss://b.test:8443/relay as"},
      {"//b.test/hush", "Use ws://b.test as"},
      {"/relay/hush", "Use ws://a.test/relay as"},
      {"https://id.test/login?next=/hush", "redirects to https://id.test/login (HTTP 302). If the relay has"},
      {"https://id.test/next/hush/login", "redirects to https://id.test (HTTP 302)"},
      {"https://me:hush@b.test/", "redirects to another page"},
      {"", "redirects to another page"}};
  for (const auto& [location, phrase] : cases)
    EXPECT_THAT(explained("302\r\nLocation: " + location), AllOf(HasSubstr(phrase), Not(HasSubstr("hush"))));
}

TEST(Diagnosis, NeverAdvisesGivingUpTls) {
  EXPECT_THAT(explained("301\r\nLocation: http://a.test/room", "wss://a.test/room"),
              AllOf(HasSubstr("has no TLS"), Not(HasSubstr("ws://"))));
}

TEST(Diagnosis, BlamesNoProxyForTheRelaysOwnRefusal) {
  for (const std::string status : {"403", "429", "503"}) {
    EXPECT_THAT(explained(status + "\r\nServer: nginx\r\nRelan-Refusal: its reason"),
                AllOf(HasSubstr("its reason"), Not(HasSubstr("proxy"))));
  }
}

// A relay of an earlier release answers with the text that is meant for a browser.
TEST(Diagnosis, KnowsALostUpgradeByItsStatus) {
  EXPECT_THAT(explained("426\r\nRelan-Refusal: this is a relan relay"), HasSubstr(link::kUpgradeRemoved));
}

TEST(Diagnosis, KnowsATlsAlert) {
  const auto failure = std::get<link::Failure>(link::parse_response("\x15\x03\x01"));
  EXPECT_THAT(link::explain(failure, {}), HasSubstr("write wss:// in place of ws://"));
}

TEST(Diagnosis, CallsARelayPrivateOnlyIfEachOfItsAddressesIs) {
  const auto advice = [](std::initializer_list<const char*> hosts) {
    std::vector<os::SocketAddress> addresses;
    for (const char* host : hosts) addresses.push_back(os::SocketAddress::parse(host).value());
    return link::private_address_advice(addresses);
  };
  EXPECT_THAT(advice({"192.168.1.5", "fd00::5"}), HasSubstr("192.168.1.5 is a private address"));
  EXPECT_EQ(advice({"192.168.1.5", "2001:db8::5"}) + advice({"127.0.0.1"}) + advice({}), "");
}

}  // namespace
}  // namespace relan::test::diagnosis_test
