#include "room/request.h"

#include <algorithm>
#include <array>

#include "room/protocol.h"
#include "wire/text.h"

namespace relan::room {

Request parse_request(std::string_view target) {
  std::string_view path = take_until(target, '?');
  while (path.starts_with('/')) path.remove_prefix(1);
  while (path.ends_with('/')) path.remove_suffix(1);

  Request request{.room = std::string(path.empty() ? "lobby" : path)};
  while (!target.empty()) {
    std::string_view value = take_until(target, '&');
    const std::string_view key = take_until(value, '=');
    const uint64_t number = parse_decimal(value, UINT8_MAX).value_or(0);
    // A later client names its highest version, and learns ours from WELCOME.
    if (key == "relan") request.extended = number >= kVersion;
    if (key == "tag") request.tag = static_cast<uint8_t>(number);
  }
  if (!request.extended) return {.room = request.room};
  return request;
}

std::string add_parameters(std::string_view target, const Request& request) {
  std::string result(target);
  if (!request.extended) return result;
  result += result.find('?') == std::string::npos ? '?' : '&';
  result.append("relan=").append(std::to_string(kVersion));
  if (request.tag != 0) result.append("&tag=").append(std::to_string(request.tag));
  return result;
}

bool is_reserved(std::string_view room) {
  constexpr std::array<std::string_view, 8> kReserved = {"healthz", "readyz", "version", "metrics",
                                                         "admin",   "play",   "master",  "bv2"};
  return std::ranges::find(kReserved, take_until(room, '/')) != kReserved.end();
}

}  // namespace relan::room
