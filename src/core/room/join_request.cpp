#include "core/room/join_request.h"

#include <algorithm>
#include <array>

#include "core/bytes/text.h"

namespace relan::room {
namespace {

std::optional<Token> parse_token(std::string_view text) {
  Token token{};
  return parse_hex(text, token) ? std::optional(token) : std::nullopt;
}

void parse_migration(std::string_view key, std::string_view value, JoinRequest& request) {
  if (key == "reserve") request.seats.reserved = parse_decimal(value, UINT64_MAX).value_or(0);
  if (key == "keep") request.seats.keeps_seats = value == "1";
  if (key == "older") request.older_than = parse_decimal(value, kAnyRank).value_or(kAnyRank);
  if (key != "seat") return;
  const auto seat = parse_decimal(value, kMaxMembers - 1);
  request.seats.seat = seat ? std::optional(static_cast<Index>(*seat)) : std::nullopt;
}

void append_parameter(std::string& target, std::string_view key, uint64_t value) {
  target.append(target.find('?') == std::string::npos ? "?" : "&").append(key).append(std::to_string(value));
}

}  // namespace

JoinRequest parse_request(std::string_view target) {
  std::string_view path = take_until(target, '?');
  while (path.starts_with('/')) path.remove_prefix(1);
  while (path.ends_with('/')) path.remove_suffix(1);

  JoinRequest request{.room = std::string(path.empty() ? "lobby" : path)};
  const bool is_keyed = key_of_room(request.room).has_value();
  while (!target.empty()) {
    std::string_view value = take_until(target, '&');
    const std::string_view key = take_until(value, '=');
    const uint64_t number = parse_decimal(value, UINT8_MAX).value_or(0);
    // A newer client sends its highest version, and learns the relay's version from WELCOME.
    if (key == "relan") request.extended = number >= kVersion;
    if (key == "tag") request.tag = static_cast<uint8_t>(number);
    if (key == "hold")
      request.hold_seconds = static_cast<uint16_t>(parse_decimal(value, UINT16_MAX).value_or(0));
    if (key == "resume") request.resume = parse_token(value);
    if (is_keyed) parse_migration(key, value, request);
  }
  if (request.hold_seconds == 0) request.resume.reset();
  if (!request.extended) return {.room = request.room};
  return request;
}

std::string add_parameters(std::string_view target, const JoinRequest& request) {
  std::string result(target);
  if (!request.extended) return result;
  result += result.find('?') == std::string::npos ? '?' : '&';
  result.append("relan=").append(std::to_string(kVersion));
  // The last occurrence of a key wins, so these override any parameters already in the URL.
  const auto add = [&](const std::string& key, const std::string& value, bool needed) {
    if (needed || target.find(key) != std::string_view::npos) result.append("&").append(key).append(value);
  };
  add("tag=", std::to_string(request.tag), request.tag != 0);
  add("hold=", std::to_string(request.hold_seconds), request.hold_seconds != 0);
  add("resume=", request.resume ? to_hex(*request.resume) : "", request.resume.has_value());
  return result;
}

std::string add_seats(std::string_view target, const SeatRequest& seats) {
  std::string result(target);
  if (seats.seat) append_parameter(result, "seat=", *seats.seat);
  if (seats.reserved != 0) append_parameter(result, "reserve=", seats.reserved);
  if (seats.keeps_seats) append_parameter(result, "keep=", 1);
  return result;
}

std::string add_rank_limit(std::string_view target, uint64_t older_than) {
  std::string result(target);
  if (older_than != kAnyRank) append_parameter(result, "older=", older_than);
  return result;
}

bool is_reserved(std::string_view room) {
  constexpr std::array<std::string_view, 8> kReserved = {"healthz", "readyz", "version", "metrics",
                                                         "admin",   "play",   "master",  "bv2"};
  return std::ranges::find(kReserved, take_until(room, '/')) != kReserved.end();
}

}  // namespace relan::room
