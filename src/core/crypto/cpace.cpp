#include "core/crypto/cpace.h"

#include <sodium.h>

#include "core/bytes/little_endian.h"

namespace relan::crypto {
namespace {

constexpr std::string_view kCpaceDomain = "CPaceRistretto255";
constexpr size_t kSha512Block = 128;

// The specification's lv_cat(). A length below 128 is one byte in its encoding, LEB128.
Bytes with_lengths(Parts parts) {
  Bytes joined;
  joined.reserve(4 * kSha512Block);  // growing would leave copies of a secret in freed memory
  for (const ByteView part : parts) {
    require(part.size() < 128);
    LittleWriter(joined).u8(static_cast<uint8_t>(part.size())).bytes(part);
  }
  return joined;
}

Digest sha512(Parts input) {
  crypto_hash_sha512_state state;
  crypto_hash_sha512_init(&state);
  for (const ByteView part : input) crypto_hash_sha512_update(&state, part.data(), part.size());
  Digest digest;
  crypto_hash_sha512_final(&state, digest.data());
  return digest;
}

}  // namespace

Cpace::Cpace(const Options& options)
    : initiator_(options.initiator),
      session_id_(options.session_id.begin(), options.session_id.end()),
      scalar_(options.random) {
  // Zeros fill the hash's first block, after the domain, the password and three lengths.
  const Bytes padding(kSha512Block -
                      std::min(kSha512Block, kCpaceDomain.size() + options.password.size() + 3));
  Bytes text =
      with_lengths({bytes_of(kCpaceDomain), options.password, padding, options.channel, session_id_});
  Key generator;
  crypto_core_ristretto255_from_hash(generator.data(), sha512({text}).data());
  wipe(text);
  scalar_.back() &= 0x0F;  // a scalar has 252 bits
  require(crypto_scalarmult_ristretto255(share_.data(), scalar_.data(), generator.data()) == 0);
}

std::optional<Cpace::Outcome> Cpace::finish(ByteView other_share, ByteView own_data,
                                            ByteView other_data) const {
  Key point;
  if (other_share.size() != share_.size() ||
      crypto_scalarmult_ristretto255(point.data(), scalar_.data(), other_share.data()) != 0)
    return std::nullopt;
  const Bytes own = with_lengths({share_, own_data});
  const Bytes other = with_lengths({other_share, other_data});
  Bytes secret = with_lengths({bytes_of("CPaceRistretto255_ISK"), session_id_, point});
  const Digest key = sha512({secret, initiator_ ? own : other, initiator_ ? other : own});
  wipe(secret);
  // The specification's key confirmation, with keyed BLAKE2b as the MAC.
  const Digest mac_key = sha512({bytes_of("CPaceMac"), session_id_, key});
  return Outcome{key, derive(mac_key, "", {own}), derive(mac_key, "", {other})};
}

}  // namespace relan::crypto
