#include "platform/link/handshake.h"

#include "core/bytes/text.h"
#include "platform/link/diagnosis.h"
#include "platform/os/random.h"

namespace relan::link {

std::string make_websocket_key() { return base64(os::random_bytes<16>()); }

std::string websocket_accept(std::string_view key) {
  return base64(sha1(bytes_of(std::string(key) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")));
}

std::string upgrade_request(const Url& url, std::string_view key) {
  return "GET " + url.target + " HTTP/1.1\r\nHost: " + url.authority() +
         "\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: " +
         std::string(key) + "\r\nUser-Agent: relan\r\n\r\n";
}

std::string_view ResponseHead::header(std::string_view name) const {
  for (std::string_view rest = headers; !rest.empty();) {
    std::string_view value = take_until(rest, '\n');
    if (equals_ignoring_case(take_until(value, ':'), name)) return trim(value);
  }
  return {};
}

std::variant<Incomplete, ResponseHead, Failure> parse_response(std::string_view text) {
  constexpr std::string_view kStart = "HTTP/1.";
  Failure not_http{Failure::Kind::kNotARelay, "it does not speak HTTP"};
  constexpr char kTlsAlert = 0x15;  // the type of the record with which a TLS server rejects plain text
  if (text.starts_with(kTlsAlert)) return diagnose_tls_port();
  if (!kStart.starts_with(text.substr(0, kStart.size()))) return not_http;
  const size_t end = text.substr(0, kMaxResponseHead).find("\r\n\r\n");
  if (end == std::string_view::npos && text.size() < kMaxResponseHead) return Incomplete{};
  if (end == std::string_view::npos) return Failure{Failure::Kind::kNotARelay, "its answer is too long"};
  std::string_view headers = text.substr(0, end);
  std::string_view status_line = trim(take_until(headers, '\n'));
  take_until(status_line, ' ');
  const auto status = parse_decimal(take_until(status_line, ' '), 999);
  if (!status) return not_http;
  return ResponseHead{.status = static_cast<int>(*status), .headers = headers, .size = end + 4};
}

std::optional<Failure> check_upgrade(const ResponseHead& response, std::string_view key, const Url& url) {
  if (response.status != 101) return diagnose_response(response, url);
  if (!equals_ignoring_case(response.header("Upgrade"), "websocket") ||
      !list_contains(response.header("Connection"), "upgrade") ||
      response.header("Sec-WebSocket-Accept") != websocket_accept(key) ||
      !response.header("Sec-WebSocket-Extensions").empty()) {
    return Failure{Failure::Kind::kNotARelay, "its WebSocket handshake is wrong"};
  }
  return std::nullopt;
}

}  // namespace relan::link
