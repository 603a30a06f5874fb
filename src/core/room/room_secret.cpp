#include "core/room/room_secret.h"

#include <algorithm>

#include "core/bytes/reader.h"
#include "core/bytes/text.h"

namespace relan::room {
namespace {

constexpr std::string_view kKeyedPrefix = "keyed-";

}  // namespace

RoomSecret RoomSecret::generate(const crypto::RandomBytes& random) {
  crypto::Secret<kSize> bytes;
  random(bytes);
  return RoomSecret(bytes);
}

std::string RoomSecret::room_name() const {
  return std::string(kKeyedPrefix) + to_hex(signing_key().public_key());
}

crypto::SigningKey RoomSecret::signing_key() const {
  return crypto::SigningKey(crypto::derive(bytes_, "relan signing key"));
}

Prekey RoomSecret::certify(const crypto::PublicKey& key) const {
  Prekey prekey{};
  const crypto::Key mac = crypto::derive(bytes_, "relan prekey", {key});
  std::copy_n(mac.begin(), crypto::kTagSize, std::ranges::copy(key, prekey.begin()).out);
  return prekey;
}

std::optional<crypto::PublicKey> RoomSecret::verify(ByteView prekey) const {
  const auto key = Reader(prekey).array<sizeof(crypto::PublicKey)>();
  return crypto::equal(certify(key), prekey) ? std::optional(key) : std::nullopt;
}

// A proxy's prefix may precede the name, and the signature of a relay's --token may follow the name.
std::optional<crypto::PublicKey> key_of_room(std::string_view room) {
  room.remove_prefix(room.rfind('/') + 1);
  if (!room.starts_with(kKeyedPrefix)) return std::nullopt;
  room.remove_prefix(kKeyedPrefix.size());
  crypto::PublicKey key{};
  return parse_hex(take_until(room, '-'), key) ? std::optional(key) : std::nullopt;
}

}  // namespace relan::room
