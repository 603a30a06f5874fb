#include "platform/link/handshake.h"

#include "core/bytes/text.h"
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

std::optional<Failure> check_upgrade(const ResponseHead& response, std::string_view key) {
  using Kind = Failure::Kind;
  if (response.status != 101) {
    const std::string_view refusal = response.header(kRefusalHeader);
    const bool busy = response.status == 429 || response.status == 503;
    if (!refusal.empty()) return Failure{busy ? Kind::kBusy : Kind::kRefused, printable(refusal)};
    // Any other 404 may come from a proxy whose relay is restarting, so the client must be able to retry.
    if (response.status == 404 && response.headers == kBareHeaders)
      return Failure{Kind::kRefused, std::string(kNoSuchRoom)};
    const std::string status = "HTTP " + std::to_string(response.status);
    if (response.status >= 502 && response.status <= 504) {
      return Failure{Kind::kUnreachable, "a proxy in front of it answered " + status};
    }
    return Failure{Kind::kNotARelay, "it answered " + status + " instead of opening a WebSocket"};
  }
  if (!equals_ignoring_case(response.header("Upgrade"), "websocket") ||
      !list_contains(response.header("Connection"), "upgrade") ||
      response.header("Sec-WebSocket-Accept") != websocket_accept(key) ||
      !response.header("Sec-WebSocket-Extensions").empty()) {
    return Failure{Kind::kNotARelay, "its WebSocket handshake is wrong"};
  }
  return std::nullopt;
}

}  // namespace relan::link
