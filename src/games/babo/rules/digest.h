#pragma once

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <array>

#include "core/bytes/text.h"

namespace relan::babo {

// MD5 in hex, which is how a client sends an admin's name and password. Empty if the system has turned MD5
// off.
inline std::string digest_of(std::string_view text) {
  std::array<uint8_t, 16> digest{};
  const bool is_made = EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_md5(), nullptr) == 1;
  return is_made ? to_hex(digest) : "";
}

inline bool is_digest_of(std::string_view given, std::string_view secret) {
  const std::string expected = digest_of(secret);
  return !expected.empty() && given.size() == expected.size() &&
         CRYPTO_memcmp(to_lower(given).data(), expected.data(), expected.size()) == 0;
}

}  // namespace relan::babo
