// Signed JSON Web Tokens (RFC 7519), and the public keys that verify them (RFC 7517).
#pragma once

#include <memory>

#include "apps/relay/admin/json.h"
#include "apps/relay/admin/options.h"
#include "core/bytes/bytes.h"

struct _cjose_jwk_int;  // NOLINT(bugprone-reserved-identifier): cjose's own name for cjose_jwk_t

namespace relan::admin {

struct Jwk {
  // Returns nothing for a key that is not for signatures, is of an unknown kind, or is RSA below 2,048 bits.
  static std::optional<Jwk> parse(const json::value& key);

  std::string id;
  std::string kind;                     // "RSA", or the name of a curve
  std::string algorithm;                // empty if the key allows any algorithm of its kind
  std::shared_ptr<_cjose_jwk_int> key;  // RSA and ECDSA
  Bytes ed25519_key;                    // cjose has no EdDSA, so OpenSSL verifies with this key
};

struct Jwt {
  // Throws ApiError. Accepts only public-key algorithms, so never "none" or an HMAC.
  static Jwt parse(std::string_view text);
  [[nodiscard]] bool is_signed_by(const Jwk& key) const;

  std::string signed_part;  // "HEADER.CLAIMS", as received
  std::string signature;    // in base64url
  std::string algorithm;
  std::string key_id;
  json::object claims;  // untrusted until is_signed_by() has returned true
};

// Checks issuer, lifetime, audience and role. Returns the user's name, or throws ApiError with the reason.
std::string check_claims(const json::object& claims, const OidcOptions& options, WallTime now);

}  // namespace relan::admin
