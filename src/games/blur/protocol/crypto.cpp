// Only Tiger comes from libtomcrypt. ECC is OpenSSL's, because libtomcrypt's needs a global bignum setting.
#include "games/blur/protocol/crypto.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/obj_mac.h>
#include <tomcrypt.h>

#include <memory>

namespace relan::blur {
namespace {

template <typename Value, void (*Free)(Value*)>
using Owned = std::unique_ptr<Value, std::integral_constant<decltype(Free), Free>>;
using Number = Owned<BIGNUM, BN_clear_free>;
using Point = Owned<EC_POINT, EC_POINT_free>;

const EC_GROUP* curve() {
  static const Owned<EC_GROUP, EC_GROUP_free> kCurve(EC_GROUP_new_by_curve_name(NID_secp224r1));
  require(kCurve != nullptr);
  return kCurve.get();
}

Number number_of(const Coordinate& bytes) {
  return Number(BN_bin2bn(bytes.data(), static_cast<int>(bytes.size()), nullptr));
}

// An uncompressed point: the byte 4, then X and Y.
using Octets = Block<1 + 2 * sizeof(Coordinate)>;

// Returns null if the key is not on the curve.
Point point_of(const PublicKey& key) {
  Octets octets{POINT_CONVERSION_UNCOMPRESSED};
  std::ranges::copy(key.y, std::ranges::copy(key.x, octets.begin() + 1).out);
  Point point(EC_POINT_new(curve()));
  if (EC_POINT_oct2point(curve(), point.get(), octets.data(), octets.size(), nullptr) != 1) point.reset();
  // A later TLS call would misread an error that is left in OpenSSL's queue.
  ERR_clear_error();
  return point;
}

// Multiplies `point`, or the generator if `point` is null. Returns nullopt for the point at infinity.
std::optional<PublicKey> multiply(const Coordinate& scalar, const EC_POINT* point) {
  const Number factor = number_of(scalar);
  const Point product(EC_POINT_new(curve()));
  require(EC_POINT_mul(curve(), product.get(), point == nullptr ? factor.get() : nullptr, point,
                       point == nullptr ? nullptr : factor.get(), nullptr) == 1);
  Octets octets{};
  if (EC_POINT_point2oct(curve(), product.get(), POINT_CONVERSION_UNCOMPRESSED, octets.data(), octets.size(),
                         nullptr) != octets.size())
    return std::nullopt;
  const ByteView both = ByteView(octets).subspan(1);
  return PublicKey{block_of<28>(both), block_of<28>(both.subspan(28))};
}

}  // namespace

Block<24> tiger(Parts parts) {
  hash_state state{};
  tiger_init(&state);
  for (const ByteView part : parts) {
    if (!part.empty()) tiger_process(&state, part.data(), part.size());
  }
  Block<24> hash{};
  tiger_done(&state, hash.data());
  return hash;
}

Block<20> hmac_sha1(ByteView key, Parts parts) {
  Bytes text;
  for (const ByteView part : parts) std::ranges::copy(part, std::back_inserter(text));
  Block<20> mac{};
  require(HMAC(EVP_sha1(), key.data(), static_cast<int>(key.size()), text.data(), text.size(), mac.data(),
               nullptr) != nullptr);
  return mac;
}

bool verify_hmac(ByteView truncated_mac, ByteView key, Parts parts) {
  const Block<20> mac = hmac_sha1(key, parts);
  require(!truncated_mac.empty() && truncated_mac.size() <= mac.size());
  return CRYPTO_memcmp(truncated_mac.data(), mac.data(), truncated_mac.size()) == 0;
}

void triple_des(bool encrypts, const Block<24>& key, const Block<8>& iv, MutableBytes bytes) {
  const Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> cipher(EVP_CIPHER_CTX_new());
  int size = static_cast<int>(bytes.size());
  require(size % 8 == 0 &&
          EVP_CipherInit(cipher.get(), EVP_des_ede3_cbc(), key.data(), iv.data(), encrypts ? 1 : 0) == 1 &&
          EVP_CIPHER_CTX_set_padding(cipher.get(), 0) == 1 &&
          EVP_CipherUpdate(cipher.get(), bytes.data(), &size, bytes.data(), size) == 1);
}

KeyPair KeyPair::make(const Entropy& entropy) {
  const Coordinate scalar = random_block<28>(entropy);
  const auto public_key = multiply(scalar, nullptr);
  require(public_key.has_value());
  return {scalar, *public_key};
}

std::optional<Coordinate> KeyPair::agree(const PublicKey& theirs) const {
  const Point point = point_of(theirs);
  const auto shared = point ? multiply(scalar, point.get()) : std::nullopt;
  return shared ? std::optional(shared->x) : std::nullopt;
}

bool is_on_curve(const PublicKey& key) { return point_of(key) != nullptr; }

}  // namespace relan::blur
