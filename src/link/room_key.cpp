#include "link/room_key.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <array>

#include "wire/text.h"

namespace relan::link {
namespace {

constexpr size_t kMacSize = 10;

}  // namespace

std::string sign_room(std::string_view token, std::string_view name) {
  std::array<uint8_t, EVP_MAX_MD_SIZE> mac{};
  const ByteView key = bytes_of(token);
  require(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes_of(name).data(), name.size(),
               mac.data(), nullptr) != nullptr);
  return std::string(name) + "-" + to_hex(ByteView(mac).first(kMacSize));
}

std::optional<std::string> signed_room(std::string_view token, std::string_view room) {
  room.remove_prefix(room.rfind('/') + 1);
  if (room.size() <= 2 * kMacSize) return std::nullopt;
  std::string expected = sign_room(token, room.substr(0, room.size() - 2 * kMacSize - 1));
  if (CRYPTO_memcmp(expected.data(), bytes_of(room).data(), room.size()) != 0) return std::nullopt;
  return expected;
}

}  // namespace relan::link
