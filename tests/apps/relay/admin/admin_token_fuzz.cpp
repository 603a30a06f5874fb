// Fuzzes the parsers of JWTs, their claims, and JWKs.
#include "apps/relay/admin/jwt.h"
#include "support/fuzz_target.h"
#include "support/provider.h"

namespace relan::fuzz::admin_token_fuzz {
namespace {

using admin::ApiError;

// The only allowed failure is a 400 with a printable message.
void unless_refused(const std::function<void()>& action) {
  try {
    action();
  } catch (const ApiError& failure) {
    check(failure.status == 400 && is_printable(failure.what()));
  }
}

// Well-formed public keys whose private keys signed nothing here.
std::string rsa_key() { return R"({"kty":"RSA","e":"AQAB","n":")" + std::string(341, '_') + "w\"}"; }
constexpr std::string_view kCurveKey =
    R"({"kty":"EC","crv":"P-256","x":"axfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpY",)"
    R"("y":"T-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU"})";

// A token with a random signature of the size that the algorithm needs.
std::string forged_token(Random& random) {
  const std::string algorithm = random.pick({"RS256", "PS256", "PS512", "ES256"});
  return test::Provider::encode(bytes_of(R"({"alg":")" + algorithm + "\"}")) + ".e30." +
         test::Provider::encode(random.bytes(algorithm == "ES256" ? 64 : 256));
}

void body(ByteView input) {
  static const test::Provider kProvider(1);
  static const std::string kGood = kProvider.sign(test::Provider::kClaims);
  unless_refused([&] {
    const admin::Jwt token = admin::Jwt::parse(text_of(input));
    if (token.is_signed_by(admin::Jwk::parse(kProvider.key()).value()))
      check(kGood.starts_with(token.signed_part + "."));
    for (const std::string& key : {rsa_key(), std::string(kCurveKey)})
      check(!token.is_signed_by(admin::Jwk::parse(admin::parse_object(key)).value()));
  });
  unless_refused([&] {
    const auto object = admin::parse_object(text_of(input));
    if (const auto key = admin::Jwk::parse(object); key && admin::Jwt::parse(kGood).is_signed_by(*key))
      check(object.at("crv") == "Ed25519");
    check(!admin::check_claims(object, test::Provider::options(), {}).empty() && object.contains("exp"));
  });
}

Bytes sample(Random& random) {
  const test::Provider provider(static_cast<uint8_t>(random.between(1, 2)));
  return test::copy(
      bytes_of(random.pick({provider.sign(test::Provider::kClaims), admin::to_text(provider.key()),
                            std::string(test::Provider::kClaims), rsa_key(), std::string(kCurveKey),
                            forged_token(random), std::string(R"({"kty":"RSA","e":"AQAB","n":"A="})")})));
}

const Target kTarget("admin_token", body, sample);

}  // namespace
}  // namespace relan::fuzz::admin_token_fuzz
