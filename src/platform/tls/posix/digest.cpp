#include "platform/tls/digest.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

namespace relan::link {

std::string base64(ByteView bytes) {
  Bytes text((bytes.size() + 2) / 3 * 4 + 1);
  const int size = EVP_EncodeBlock(text.data(), bytes.data(), static_cast<int>(bytes.size()));
  return std::string(text_of({text.data(), static_cast<size_t>(size)}));
}

std::array<uint8_t, 20> sha1(ByteView bytes) {
  std::array<uint8_t, SHA_DIGEST_LENGTH> digest{};
  SHA1(bytes.data(), bytes.size(), digest.data());
  return digest;
}

std::array<uint8_t, 32> hmac_sha256(ByteView key, ByteView bytes) {
  std::array<uint8_t, SHA256_DIGEST_LENGTH> mac{};
  require(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes.data(), bytes.size(), mac.data(),
               nullptr) != nullptr);
  return mac;
}

}  // namespace relan::link
