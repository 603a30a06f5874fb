// A fake OpenID Connect provider: makes an Ed25519 key from a seed, and signs tokens with it.
#pragma once

#include <openssl/evp.h>

#include "apps/relay/admin/jwt.h"

namespace relan::test {

class Provider {
 public:
  static constexpr std::string_view kClaims =
      R"({"iss":"https://id.test","aud":["page"],"sub":"ann","exp":9e9,"realm_access":{"roles":["op"]}})";

  explicit Provider(uint8_t seed)
      : key_(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, Bytes(32, seed).data(), 32),
             EVP_PKEY_free) {}

  static admin::OidcOptions options() { return {"https://id.test", "page", "op"}; }

  [[nodiscard]] admin::json::object key() const {
    Bytes point(32);
    size_t size = point.size();
    EVP_PKEY_get_raw_public_key(key_.get(), point.data(), &size);
    return {{"kty", "OKP"}, {"crv", "Ed25519"}, {"x", encode(point)}};
  }

  [[nodiscard]] std::string sign(std::string_view claims) const {
    const std::string text = encode(bytes_of(R"({"alg":"EdDSA"})")) + "." + encode(bytes_of(claims));
    const std::shared_ptr<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    Bytes signature(64);
    size_t size = signature.size();
    EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key_.get());
    EVP_DigestSign(context.get(), signature.data(), &size, bytes_of(text).data(), text.size());
    return text + "." + encode(signature);
  }

  static std::string encode(ByteView bytes) {
    Bytes text(2 * bytes.size() + 4);
    text.resize(
        static_cast<size_t>(EVP_EncodeBlock(text.data(), bytes.data(), static_cast<int>(bytes.size()))));
    std::erase(text, '=');
    std::ranges::replace(text, '+', '-');
    std::ranges::replace(text, '/', '_');
    return std::string(text_of(text));
  }

 private:
  std::shared_ptr<EVP_PKEY> key_;
};

}  // namespace relan::test
