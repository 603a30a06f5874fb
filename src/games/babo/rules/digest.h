// MD5 hex digests, the form in which a client sends the admin's user name and password.
#pragma once

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <array>

#include "core/bytes/text.h"

namespace relan::babo {

// Returns an empty string if the system's OpenSSL has MD5 disabled.
inline std::string md5_hex(std::string_view text) {
  std::array<uint8_t, 16> digest{};
  const bool is_made = EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_md5(), nullptr) == 1;
  return is_made ? to_hex(digest) : "";
}

// Returns whether `digest`, in either case, is the MD5 of `secret`. The comparison is constant-time.
inline bool matches_md5(std::string_view digest, std::string_view secret) {
  const std::string expected = md5_hex(secret);
  return !expected.empty() && digest.size() == expected.size() &&
         CRYPTO_memcmp(to_lower(digest).data(), expected.data(), expected.size()) == 0;
}

}  // namespace relan::babo
