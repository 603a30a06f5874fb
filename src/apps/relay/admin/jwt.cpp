#include "apps/relay/admin/jwt.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

#include "core/bytes/text.h"

namespace relan::admin {
namespace {

struct Algorithm {
  std::string_view name;
  std::string_view key_kind;
  const char* digest;
};

constexpr auto kAlgorithms = std::to_array<Algorithm>({
    {"RS256", "RSA", "SHA256"},
    {"RS384", "RSA", "SHA384"},
    {"RS512", "RSA", "SHA512"},
    {"PS256", "RSA", "SHA256"},
    {"PS384", "RSA", "SHA384"},
    {"PS512", "RSA", "SHA512"},
    {"ES256", "P-256", "SHA256"},
    {"ES384", "P-384", "SHA384"},
    {"ES512", "P-521", "SHA512"},
    {"EdDSA", "Ed25519", nullptr},
});

// The provider's clock may be this far ahead.
constexpr double kLeewaySeconds = 60;

template <typename Object>
auto own(Object* object, void (*release)(Object*)) {
  if (object == nullptr) throw std::bad_alloc();
  return std::unique_ptr<Object, void (*)(Object*)>(object, release);
}

Bytes from_base64url(std::string_view text) {
  const auto is_allowed = [](char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '_'; };
  if (text.size() % 4 == 1 || !std::ranges::all_of(text, is_allowed))
    throw ApiError(400, "it is not in base64url");
  Bytes plain(text.begin(), text.end());
  std::ranges::replace(plain, '-', '+');
  std::ranges::replace(plain, '_', '/');
  plain.resize((text.size() + 3) / 4 * 4, 'A');
  Bytes bytes(plain.size());
  if (!plain.empty()) EVP_DecodeBlock(bytes.data(), plain.data(), static_cast<int>(plain.size()));
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

BIGNUM* to_number(ByteView bytes) { return BN_bin2bn(bytes.data(), static_cast<int>(bytes.size()), nullptr); }

// Null if the numbers make no key.
EVP_PKEY* make_key(const JsonFields& fields, const std::string& kind) {
  const auto part = [&](const char* name) { return from_base64url(fields.text(name)); };
  const Bytes x = part("x");
  if (kind == "Ed25519") return EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, x.data(), x.size());
  const auto builder = own(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
  const auto modulus = own(to_number(part("n")), BN_free);
  const auto exponent = own(to_number(part("e")), BN_free);
  const std::string point = "\x04" + std::string(text_of(x)) + std::string(text_of(part("y")));
  if (kind == "RSA") {
    if (BN_num_bits(modulus.get()) < 2048) return nullptr;
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
  } else {
    OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, kind.c_str(), 0);
    OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size());
  }
  const auto parameters = own(OSSL_PARAM_BLD_to_param(builder.get()), OSSL_PARAM_free);
  const auto context =
      own(EVP_PKEY_CTX_new_from_name(nullptr, kind == "RSA" ? "RSA" : "EC", nullptr), EVP_PKEY_CTX_free);
  EVP_PKEY* key = nullptr;
  if (EVP_PKEY_fromdata_init(context.get()) > 0)
    EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, parameters.get());
  return key;
}

// A token has the two numbers side by side.
Bytes to_der(ByteView signature) {
  const auto pair = own(ECDSA_SIG_new(), ECDSA_SIG_free);
  ECDSA_SIG_set0(pair.get(), to_number(signature.first(signature.size() / 2)),
                 to_number(signature.subspan(signature.size() / 2)));
  Bytes der(static_cast<size_t>(std::max(i2d_ECDSA_SIG(pair.get(), nullptr), 0)));
  uint8_t* end = der.data();
  i2d_ECDSA_SIG(pair.get(), &end);
  return der;
}

// A claim that is the word, or a list that has it.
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
    if ((fields.has("use") && fields.text("use") != "sig") ||
        std::ranges::count(kAlgorithms, jwk.kind, &Algorithm::key_kind) == 0)
      return std::nullopt;
    jwk.key.reset(make_key(fields, jwk.kind), EVP_PKEY_free);
    ERR_clear_error();
    return jwk.key ? std::optional(jwk) : std::nullopt;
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
  if (std::ranges::count(kAlgorithms, token.algorithm, &Algorithm::name) == 0 || header.contains("crit"))
    throw ApiError(400, "it is not signed in a way that is accepted");
  token.claims = parse_object(text_of(from_base64url(take_until(text, '.'))));
  token.signature = from_base64url(text);
  return token;
}

bool Jwt::is_signed_by(const Jwk& key) const {
  const Algorithm& way = *std::ranges::find(kAlgorithms, algorithm, &Algorithm::name);
  if (way.key_kind != key.kind || (!key.algorithm.empty() && key.algorithm != algorithm) ||
      (!key_id.empty() && key_id != key.id) || signature.empty())
    return false;
  const Bytes mark = algorithm.starts_with("ES") ? to_der(signature) : signature;
  const auto context = own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_PKEY_CTX* manner = nullptr;
  const bool is_valid =
      EVP_DigestVerifyInit_ex(context.get(), &manner, way.digest, nullptr, nullptr, key.key.get(), nullptr) ==
          1 &&
      (!algorithm.starts_with("PS") || EVP_PKEY_CTX_set_rsa_padding(manner, RSA_PKCS1_PSS_PADDING) == 1) &&
      EVP_DigestVerify(context.get(), mark.data(), mark.size(), bytes_of(signed_part).data(),
                       signed_part.size()) == 1;
  ERR_clear_error();
  return is_valid;
}

std::string judge_claims(const json::object& claims, const OidcOptions& options, WallTime now) {
  const JsonFields fields(claims);
  const double seconds = std::chrono::duration<double>(now.time_since_epoch()).count();
  if (fields.text("iss") != options.issuer) throw ApiError(400, "it is from another issuer");
  if (seconds_in(claims, "exp").value_or(0) <= seconds) throw ApiError(400, "it has expired");
  if (seconds_in(claims, "nbf").value_or(0) > seconds + kLeewaySeconds)
    throw ApiError(400, "it is not valid yet");
  const std::string party = fields.text("azp");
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
