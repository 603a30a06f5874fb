#include "apps/relay/server/http.h"

#include <fmt/core.h>

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "core/bytes/text.h"
#include "platform/link/handshake.h"

namespace relan::server {
namespace {

namespace http = boost::beast::http;
using Request = http::request<http::empty_body>;

constexpr HttpRefusal kMalformed{400, link::kMalformedRequest};
constexpr HttpRefusal kNoUpgrade{426, link::kUpgradeRemoved};
constexpr HttpRefusal kWrongVersion{426, "only version 13 of WebSocket is spoken here"};

std::string_view view(boost::beast::string_view text) { return {text.data(), text.size()}; }

bool has_token(const Request& request, http::field field, std::string_view token) {
  const auto [first, last] = request.equal_range(field);
  return std::any_of(first, last, [&](const auto& line) { return list_contains(view(line.value()), token); });
}

std::optional<std::string> last_value(const Request& request, const char* name) {
  const auto [first, last] = request.equal_range(name);
  if (first == last) return std::nullopt;
  return std::string(view(std::prev(last)->value()));
}

// A proxy may add a line of its own instead of extending the last one.
std::string forwarded_for(const Request& request) {
  const auto [first, last] = request.equal_range("X-Forwarded-For");
  std::string list;
  for (auto line = first; line != last; ++line)
    list.append(line == first ? "" : ",").append(view(line->value()));
  return list;
}

// A wildcard does not count, because curl and WebSocket clients send "*/*".
bool accepts_html(const Request& request) {
  const auto [first, last] = request.equal_range(http::field::accept);
  for (auto line = first; line != last; ++line) {
    for (std::string_view ranges = view(line->value()); !ranges.empty();) {
      std::string_view range = take_until(ranges, ',');
      if (!equals_ignoring_case(trim(take_until(range, ';')), "text/html")) continue;
      while (!range.empty()) {
        std::string_view value = take_until(range, ';');
        if (equals_ignoring_case(trim(take_until(value, '=')), "q"))
          return trim(value).find_first_not_of("0.") != std::string_view::npos;
      }
      return true;
    }
  }
  return false;
}

PlainRequest plain(const http::request_parser<http::empty_body>& parser) {
  const Request& request = parser.get();
  std::string_view target = view(request.target());
  const std::string_view path = take_until(target, '?');
  return {.method = std::string(view(request.method_string())),
          .path = std::string(path),
          .query = std::string(target),
          .host = last_value(request, "Host").value_or(""),
          .origin = last_value(request, "Origin"),
          .if_none_match = last_value(request, "If-None-Match").value_or(""),
          .authorization = last_value(request, "Authorization").value_or(""),
          .forwarded_for = forwarded_for(request),
          .forwarded_proto = last_value(request, "X-Forwarded-Proto").value_or(""),
          .body_size = parser.chunked() ? std::nullopt : std::optional(parser.content_length().value_or(0)),
          .expects_continue = has_token(request, http::field::expect, "100-continue"),
          .accepts_html = accepts_html(request)};
}

// A Sec-WebSocket-Key is sixteen bytes in base64.
bool is_key(std::string_view key) {
  const auto is_base64 = [](char c) { return is_letter(c) || is_digit(c) || c == '+' || c == '/'; };
  return key.size() == 24 && key.ends_with("==") && std::ranges::all_of(key.substr(0, 22), is_base64);
}

// Beast has the phrase of RFC 7231 for 413, which RFC 9110 replaced.
std::string_view reason_phrase(int status) {
  return status == 413 ? "Content Too Large" : view(http::obsolete_reason(static_cast<http::status>(status)));
}

std::string_view extra_fields(int status) {
  if (status == 405) return "Allow: GET, HEAD\r\n";
  return status == 426 ? "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n" : "";
}

}  // namespace

size_t head_size(std::string_view received, size_t searched) {
  // Input that cannot start a method, such as a TLS ClientHello, counts as complete so that it is refused.
  if (!received.empty() && !is_letter(received.front())) return received.size();
  const size_t end = received.find("\r\n\r\n", searched - std::min<size_t>(searched, 3));
  return end == std::string_view::npos ? 0 : end + 4;
}

std::variant<UpgradeRequest, PlainRequest, HttpRefusal> parse_head(std::string_view head) {
  http::request_parser<http::empty_body> parser;
  parser.header_limit(static_cast<uint32_t>(head.size() + 1));  // the caller enforces --max-header
  parser.body_limit(UINT64_MAX);
  boost::beast::error_code error;
  try {
    parser.put(boost::asio::const_buffer(head.data(), head.size()), error);
  } catch (const std::length_error&) {
    return kMalformed;  // Beast throws for a field above 64 KiB
  }
  if (error || !parser.is_header_done()) return kMalformed;

  const Request& request = parser.get();
  // A proxy drops Upgrade, which is meant for one hop only, unless it is told otherwise. The key survives.
  if (request.count(http::field::upgrade) == 0 && request.count(http::field::sec_websocket_key) > 0)
    return kNoUpgrade;
  if (!has_token(request, http::field::upgrade, "websocket")) return plain(parser);
  if (request[http::field::sec_websocket_version] != "13") return kWrongVersion;
  const std::string_view key = view(request[http::field::sec_websocket_key]);
  if (request.method() != http::verb::get || request.version() < 11 || !parser.is_done() ||
      !has_token(request, http::field::connection, "upgrade") || !is_key(key) ||
      !request.target().starts_with('/')) {
    return kMalformed;
  }
  return UpgradeRequest{.target = std::string(view(request.target())),
                        .key = std::string(key),
                        .origin = last_value(request, "Origin"),
                        .forwarded_for = forwarded_for(request),
                        .host = last_value(request, "Host").value_or("")};
}

std::string accept_response(const UpgradeRequest& request) {
  return fmt::format(
      "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
      "Sec-WebSocket-Accept: {}\r\n\r\n",
      link::websocket_accept(request.key));
}

std::string refusal_response(const HttpRefusal& refusal) {
  return fmt::format(
      "HTTP/1.1 {0} {1}\r\n{2}: {3}\r\n{4}Content-Type: text/plain; charset=utf-8\r\nContent-Length: {5}\r\n"
      "Connection: close\r\n\r\n{3}\n",
      refusal.status, reason_phrase(refusal.status), link::kRefusalHeader, refusal.text,
      extra_fields(refusal.status), refusal.text.size() + 1);
}

std::string response_head(int status, std::string_view type, size_t body_size, std::string_view fields) {
  const std::string content =
      status == 204 ? "" : fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n", type, body_size);
  return fmt::format("HTTP/1.1 {} {}\r\n{}{}X-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n",
                     status, reason_phrase(status), content, fields);
}

}  // namespace relan::server
