#include "platform/link/signed_room_name.h"

#include "core/bytes/text.h"
#include "platform/tls/digest.h"

namespace relan::link {

constexpr size_t kMacSize = 10;  // bytes of the HMAC that a name carries

std::string sign_room(std::string_view token, std::string_view name) {
  const auto mac = hmac_sha256(bytes_of(token), bytes_of(name));
  return std::string(name) + "-" + to_hex(ByteView(mac).first(kMacSize));
}

std::optional<std::string> verify_signed_room(std::string_view token, std::string_view room) {
  room.remove_prefix(room.rfind('/') + 1);
  if (room.size() <= 2 * kMacSize) return std::nullopt;
  std::string expected = sign_room(token, room.substr(0, room.size() - 2 * kMacSize - 1));
  return constant_time_equals(room, expected) ? std::optional(std::move(expected)) : std::nullopt;
}

}  // namespace relan::link
