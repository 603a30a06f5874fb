// Tests the client's and the server's side of the WebSocket opening handshake, without sockets.
#include "apps/relay/server/http.h"

#include "apps/relay/server/options.h"

#include <gtest/gtest.h>

#include "platform/link/handshake.h"
#include "support/loopback.h"

namespace relan::test::http_test {
namespace {

using Kind = link::Failure::Kind;

// From RFC 6455, section 1.3.
constexpr std::string_view kKey = "dGhlIHNhbXBsZSBub25jZQ==";
constexpr std::string_view kResponse =
    "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n";

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  return std::string(text).replace(text.find(from), from.size(), to);
}

int status_with(std::string_view from, std::string_view to) {
  const auto parsed = server::parse_head(replaced(upgrade_text(), from, to));
  if (const auto* plain = std::get_if<server::PlainRequest>(&parsed))
    return std::get<server::HttpRefusal>(server::serve_page(*plain, {})).status;
  const auto* refusal = std::get_if<server::HttpRefusal>(&parsed);
  return refusal == nullptr ? 101 : refusal->status;
}

std::optional<link::Failure> check_response(std::string_view response) {
  const auto parsed = link::parse_response(response);
  if (const auto* failure = std::get_if<link::Failure>(&parsed)) return *failure;
  return link::check_upgrade(std::get<link::ResponseHead>(parsed), kKey, {});
}

TEST(HttpRequest, GetsTheAnswerOfTheRfc) {
  const auto request = std::get<server::UpgradeRequest>(server::parse_head(upgrade_text("/a?b")));
  EXPECT_EQ(request.target, "/a?b");
  EXPECT_EQ(server::accept_response(request), kResponse);
}

TEST(HttpRequest, MayBeWordedAsBrowsersAndProxiesDo) {
  EXPECT_EQ(status_with("Connection: Upgrade", "connection: keep-alive, Upgrade"), 101);
  EXPECT_EQ(status_with("Connection: Upgrade", "Connection: keep-alive\r\nConnection: upgrade"), 101);
  EXPECT_EQ(status_with("Upgrade: websocket", "UPGRADE:WebSocket"), 101);
  EXPECT_EQ(
      status_with("Host:", "Sec-WebSocket-Extensions: permessage-deflate\r\nContent-Length: 0\r\nHost:"),
      101);
}

TEST(HttpRequest, IsRefusedUnlessItIsAnUpgrade) {
  EXPECT_EQ(status_with("Upgrade: websocket\r\n", ""), 426);
  EXPECT_EQ(status_with("Version: 13", "Version: 8"), 426);
  EXPECT_EQ(status_with("GET", "POST"), 400);
  EXPECT_EQ(status_with("HTTP/1.1", "HTTP/1.0"), 400);
  EXPECT_EQ(status_with("/room", "room"), 400);
  EXPECT_EQ(status_with("/room", "/a b"), 400);
  EXPECT_EQ(status_with("Connection: Upgrade", "Connection: close"), 400);
  EXPECT_EQ(status_with(kKey, "c2hvcnQ="), 400);
  EXPECT_EQ(status_with("Host:", "Content-Length: 5\r\nHost:"), 400);
  EXPECT_EQ(status_with("Host:", "Transfer-Encoding: chunked\r\nHost:"), 400);
  EXPECT_EQ(status_with("relay.test", std::string(70000, 'a')), 400);
}

TEST(HttpRequest, AcceptsHtmlOnlyByName) {
  const auto accepts_html = [](const std::string& value) {
    const auto parsed = server::parse_head("GET / HTTP/1.1\r\nAccept: " + value + "\r\n\r\n");
    return std::get<server::PlainRequest>(parsed).accepts_html;
  };
  for (const char* value : {"text/html", "a/b;q=0, Text/HTML ;level=1; q=0.5", "a/b\r\nAccept: text/html"})
    EXPECT_TRUE(accepts_html(value)) << value;
  for (const char* value : {"", "*/*", "text/*", "text/html2", "text/html;q=0", "text/html; Q=0.000, */*"})
    EXPECT_FALSE(accepts_html(value)) << value;
}

TEST(HttpRequest, EndsAtItsEmptyLine) {
  const std::string text = upgrade_text();
  for (size_t size = 0; size < text.size(); ++size) ASSERT_EQ(server::head_size(text.substr(0, size)), 0U);
  EXPECT_EQ(server::head_size(text + "\r\n\r\n"), text.size());
  EXPECT_EQ(server::head_size("\x16\x03\x01"), 3U);
}

TEST(HttpRequest, OursHasAFreshKeyAndNoFragment) {
  const std::string key = link::make_websocket_key();
  EXPECT_NE(key, link::make_websocket_key());
  const std::string text = link::upgrade_request({false, "::1", 9000, "/a", "secret#"}, key);
  EXPECT_TRUE(text.starts_with("GET /a HTTP/1.1\r\nHost: [::1]:9000\r\n"));
  EXPECT_EQ(text.find("secret#"), std::string::npos);
  EXPECT_EQ(std::get<server::UpgradeRequest>(server::parse_head(text)).key, key);
}

TEST(HttpResponse, IsIncompleteUntilItsEmptyLine) {
  for (size_t size = 0; size < kResponse.size(); ++size) {
    ASSERT_TRUE(std::holds_alternative<link::Incomplete>(link::parse_response(kResponse.substr(0, size))))
        << size;
  }
  const std::string more = std::string(kResponse) + "\x82\x01\x04";
  EXPECT_EQ(std::get<link::ResponseHead>(link::parse_response(more)).size, kResponse.size());
}

TEST(HttpResponse, MustAnswerOurKey) {
  EXPECT_FALSE(check_response(kResponse));
  EXPECT_FALSE(check_response(replaced(kResponse, "Connection: Upgrade", "connection:upgrade, keep-alive ")));
  for (const auto& [from, to] : std::vector<std::pair<const char*, const char*>>{
           {"s3pP", "S3pP"},
           {"websocket", "h2c"},
           {"Connection: Upgrade", "Connection: close"},
           {"Upgrade:", "Sec-WebSocket-Extensions: permessage-deflate\r\nUpgrade:"}}) {
    EXPECT_EQ(check_response(replaced(kResponse, from, to)).value().kind, Kind::kNotARelay) << to;
  }
}

TEST(HttpResponse, DistinguishesTheKindsOfFailure) {
  EXPECT_EQ(check_response("SSH-").value().kind, Kind::kNotARelay);
  EXPECT_EQ(check_response("HTTP/1.1 OK\r\n\r\n").value().kind, Kind::kNotARelay);
  EXPECT_EQ(check_response("HTTP/1.0 200 OK\r\n\r\n").value().kind, Kind::kNotARelay);
  EXPECT_EQ(check_response("HTTP/1.1 502 Bad Gateway\r\n\r\n").value().kind, Kind::kUnreachable);
  EXPECT_EQ(check_response(std::string("HTTP/1.1 ").append(link::kMaxResponseHead, 'a')).value().kind,
            Kind::kNotARelay);

  const link::Failure refusal =
      check_response("HTTP/1.1 404 No\r\nrelan-refusal: go: \x1B[2J\r\n\r\n").value();
  EXPECT_EQ(refusal.kind, Kind::kRefused);
  EXPECT_EQ(refusal.detail, "go: \\x1b[2J");
}

}  // namespace
}  // namespace relan::test::http_test
