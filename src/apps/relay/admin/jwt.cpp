#include "apps/relay/admin/jwt.h"

#include <cjose/cjose.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include "core/bytes/text.h"

namespace relan::admin {
namespace {

// Allowed clock skew for the "nbf" (not before) claim.
constexpr double kLeewaySeconds = 60;

// The kind of key that a signature algorithm needs, or an empty string if the algorithm is not accepted.
std::string_view key_kind_for(std::string_view algorithm) {
  for (const std::string_view rsa : {"RS256", "RS384", "RS512", "PS256", "PS384", "PS512"}) {
    if (algorithm == rsa) return "RSA";
  }
  if (algorithm == "ES256") return "P-256";
  if (algorithm == "ES384") return "P-384";
  if (algorithm == "ES512") return "P-521";
  return algorithm == "EdDSA" ? "Ed25519" : "";
}

Bytes from_base64url(std::string_view text) {
  uint8_t* bytes = nullptr;
  size_t size = 0;
  if (text.empty()) return {};
  // base64url has no padding, and cjose aborts the process on some misplaced padding.
  if (text.find('=') != std::string_view::npos ||
      !cjose_base64url_decode(text.data(), text.size(), &bytes, &size, nullptr))
    throw ApiError(400, "it is not in base64url");
  const std::unique_ptr<uint8_t, cjose_dealloc_fn_t> owner(bytes, cjose_get_dealloc());
  return {bytes, bytes + size};
}

bool verify_ed25519(ByteView public_key, ByteView signature, ByteView message) {
  const std::shared_ptr<EVP_PKEY> key(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, public_key.data(), public_key.size()),
      EVP_PKEY_free);
  const std::shared_ptr<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  return key && context && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
         EVP_DigestVerify(context.get(), signature.data(), signature.size(), message.data(),
                          message.size()) == 1;
}

// Whether the claim at `path` equals `word`, or is an array that contains `word`.
bool has(const json::object& claims, std::initializer_list<std::string_view> path, const std::string& word) {
  const json::object* object = &claims;
  const json::value* value = nullptr;
  for (const std::string_view name : path) {
    value = object == nullptr ? nullptr : object->if_contains(name);
    object = value == nullptr ? nullptr : value->if_object();
  }
  const json::value wanted = json::string(word);
  if (value == nullptr || !value->is_array()) return value != nullptr && *value == wanted;
  return std::ranges::count(value->get_array(), wanted) > 0;
}

std::optional<double> seconds_in(const json::object& claims, const char* name) {
  const json::value* value = claims.if_contains(name);
  return value != nullptr && value->is_number() ? std::optional(value->to_number<double>()) : std::nullopt;
}

}  // namespace

std::optional<Jwk> Jwk::parse(const json::value& key) {
  try {
    const JsonFields fields(key);
    Jwk jwk{fields.text("kid"), fields.text("kty") == "RSA" ? "RSA" : fields.text("crv"), fields.text("alg")};
    if (fields.has("use") && fields.text("use") != "sig") return std::nullopt;
    if (jwk.kind == "Ed25519") {
      jwk.ed25519_key = from_base64url(fields.text("x"));
      return jwk.ed25519_key.size() == 32 ? std::optional(jwk) : std::nullopt;
    }
    // cjose gets only the public parts, and only after from_base64url() has accepted them.
    const bool is_rsa = jwk.kind == "RSA";
    json::object public_key{{"kty", is_rsa ? "RSA" : "EC"}, {"crv", jwk.kind}};
    for (const char* part : {is_rsa ? "n" : "x", is_rsa ? "e" : "y"}) {
      if (from_base64url(fields.text(part)).empty()) return std::nullopt;
      public_key[part] = fields.text(part);
    }
    const std::string text = to_text(public_key);
    jwk.key.reset(cjose_jwk_import(text.data(), text.size(), nullptr), cjose_jwk_release);
    ERR_clear_error();
    if (!jwk.key || (is_rsa && cjose_jwk_get_keysize(jwk.key.get(), nullptr) < 2048)) return std::nullopt;
    return jwk;
  } catch (const ApiError&) {
    return std::nullopt;
  }
}

Jwt Jwt::parse(std::string_view text) {
  if (std::ranges::count(text, '.') != 2) throw ApiError(400, "it is not a JWT");
  Jwt token{.signed_part = std::string(text.substr(0, text.rfind('.')))};
  const json::object header = parse_object(text_of(from_base64url(take_until(text, '.'))));
  token.algorithm = JsonFields(header).text("alg");
  token.key_id = JsonFields(header).text("kid");
  if (key_kind_for(token.algorithm).empty() || header.contains("crit"))
    throw ApiError(400, "it is not signed in a way that is accepted");
  token.claims = parse_object(text_of(from_base64url(take_until(text, '.'))));
  token.signature = text;
  from_base64url(text);  // A malformed signature must not make the caller fetch new keys.
  return token;
}

bool Jwt::is_signed_by(const Jwk& key) const {
  if (key_kind_for(algorithm) != key.kind || (!key.algorithm.empty() && key.algorithm != algorithm) ||
      (!key_id.empty() && key_id != key.id))
    return false;
  bool is_valid = false;
  if (key.key) {
    // Reject a signature whose size is not the one in RFC 7518, because cjose sizes its buffers by the input.
    const size_t key_bytes = (cjose_jwk_get_keysize(key.key.get(), nullptr) + 7) / 8;
    if (from_base64url(signature).size() != (key.kind == "RSA" ? key_bytes : 2 * key_bytes)) return false;
    const std::string text = signed_part + "." + signature;
    const std::unique_ptr<cjose_jws_t, void (*)(cjose_jws_t*)> token(
        cjose_jws_import(text.data(), text.size(), nullptr), cjose_jws_release);
    is_valid = token && cjose_jws_verify(token.get(), key.key.get(), nullptr);
  } else {
    is_valid = verify_ed25519(key.ed25519_key, from_base64url(signature), bytes_of(signed_part));
  }
  ERR_clear_error();
  return is_valid;
}

std::string check_claims(const json::object& claims, const OidcOptions& options, WallTime now) {
  const JsonFields fields(claims);
  const double seconds = std::chrono::duration<double>(now.time_since_epoch()).count();
  if (fields.text("iss") != options.issuer) throw ApiError(400, "it is from another issuer");
  if (seconds_in(claims, "exp").value_or(0) <= seconds) throw ApiError(400, "it has expired");
  if (seconds_in(claims, "nbf").value_or(0) > seconds + kLeewaySeconds)
    throw ApiError(400, "it is not valid yet");
  const std::string party = fields.text("azp");  // "authorized party": the client that got the token
  const bool is_agent = std::ranges::count(options.agent_clients, party) > 0;
  if (!is_agent && party != options.client_id && !has(claims, {"aud"}, options.client_id))
    throw ApiError(400, "it is for another client");
  const std::string& role = options.role;
  if (!has(claims, {"roles"}, role) && !has(claims, {"realm_access", "roles"}, role) &&
      !has(claims, {"resource_access", options.client_id, "roles"}, role) &&
      !(is_agent && has(claims, {"resource_access", party, "roles"}, role)))
    throw ApiError(400, "it lacks the role '" + printable(role) + "'");
  for (const char* claim : {"preferred_username", "email", "name", "sub"}) {
    if (std::string name = fields.text(claim, 256); !name.empty()) return name;
  }
  throw ApiError(400, "it names nobody");
}

}  // namespace relan::admin
