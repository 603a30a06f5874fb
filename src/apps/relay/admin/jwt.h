// Signed JSON Web Tokens (RFC 7519), and the keys that they are checked with (RFC 7517).
#pragma once

#include <memory>

#include "apps/relay/admin/json.h"
#include "apps/relay/admin/options.h"
#include "core/bytes/bytes.h"

struct evp_pkey_st;

namespace relan::admin {

struct Jwk {
  // Nothing for a key that is not for signatures, of an unknown kind, or RSA below 2,048 bits.
  static std::optional<Jwk> parse(const json::value& key);

  std::string id;
  std::string kind;       // "RSA", or its curve
  std::string algorithm;  // if it names one
  std::shared_ptr<evp_pkey_st> key;
};

struct Jwt {
  // Throws ApiError. It takes only algorithms with a public key, so never "none" or an HMAC.
  static Jwt parse(std::string_view text);
  [[nodiscard]] bool is_signed_by(const Jwk& key) const;

  std::string algorithm;
  std::string key_id;
  json::object claims;  // not to be believed before is_signed_by()
  std::string signed_part;
  Bytes signature;
};

// Gives the name of whom they admit, or throws ApiError with why not.
std::string judge_claims(const json::object& claims, const OidcOptions& options, WallTime now);

}  // namespace relan::admin
