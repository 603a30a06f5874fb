#include "apps/reach/portmap/messages.h"

#include <gtest/gtest.h>

namespace relan::portmap::messages_test {
namespace {

constexpr Ipv4 kGateway = ipv4(192, 168, 1, 1);

std::optional<std::string> location_in(const std::string& url,
                                       const std::string& device = "InternetGatewayDevice") {
  return parse_search_answer(
      "HTTP/1.1 200 OK\r\nst: urn:schemas-upnp-org:device:" + device + ":1\r\nLocation: " + url + "\r\n\r\n",
      kGateway);
}

TEST(PortMapMessages, AcceptsADescriptionOnTheGateway) {
  for (const char* url : {"http://192.168.1.1:5000/rootDesc.xml", "http://192.168.1.1/"}) {
    EXPECT_EQ(location_in(url), url);
    EXPECT_EQ(location_in(url, "MediaServer"), std::nullopt);
  }
}

TEST(PortMapMessages, RejectsADescriptionOnAnotherMachine) {
  for (const char* url :
       {"http://192.168.1.10/", "http://192.168.1.1.example/", "http://192.168.1.1@example/",
        "http://192.168.1.1:80@example/", "http://192.168.1.1:99999/", "http://192.168.1.1",
        "https://192.168.1.1/", "http://192.168.1.1/a b", "http://router/", ""}) {
    EXPECT_EQ(location_in(url), std::nullopt) << url;
  }
}

TEST(PortMapMessages, DoesNotTakeARequestForAnAnswer) {
  for (const Method method : {Method::kPcp, Method::kNatPmp}) {
    EXPECT_FALSE(parse_answer(encode_probe(method, kGateway).view()));
    EXPECT_FALSE(parse_answer(encode_map(method, {}).view()));
  }
}

}  // namespace
}  // namespace relan::portmap::messages_test
