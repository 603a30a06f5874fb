#pragma once

#include <functional>
#include <map>

#include "apps/relay/admin/jwt.h"
#include "core/bytes/time.h"
#include "platform/os/socket.h"

namespace relan::admin {

// Authenticates admin requests by bearer token: --admin-token, or a JWT of the OpenID Connect provider.
class Authenticator {
 public:
  // Per IPv4 address or IPv6 /64. At this limit even a correct token is refused, so guessing gains nothing.
  static constexpr size_t kFailuresPerMinute = 10;
  // Addresses with their own failure counter. All further addresses share one.
  static constexpr size_t kMaxAddresses = 65536;
  // The provider's keys are refetched at this age, or when no cached key verifies a token.
  static constexpr Duration kKeyRefreshAge = std::chrono::minutes(5);
  static constexpr size_t kFetchesPerMinute = 10;
  // While the provider is down, cached keys stay valid up to this age.
  static constexpr Duration kMaxKeyAge = std::chrono::hours(1);
  static constexpr Duration kFetchRetryDelay = std::chrono::seconds(5);
  static constexpr size_t kMaxKeys = 64;

  using Fetch = std::function<json::object(const std::string& url)>;  // fetch_json(), except in tests

  Authenticator(AuthenticatorOptions options, Fetch fetch)
      : options_(std::move(options)), fetch_(std::move(fetch)) {}

  // Returns the user's name for an Authorization header. Throws ApiError with 401, 429 or 503.
  std::string identify(std::string_view authorization, const os::SocketAddress& client, Time now);
  // Returns the sign-in configuration for the admin page.
  [[nodiscard]] json::object config() const;

 private:
  struct MinuteCounter {
    size_t& count(Time now) {
      if (now >= ends) *this = {now + std::chrono::minutes(1)};
      return so_far;
    }

    Time ends;
    size_t so_far = 0;
  };

  MinuteCounter& failures_of(const os::SocketAddress& client, Time now);
  std::string check(std::string_view token, Time now);
  void fetch_keys(Time now);

  AuthenticatorOptions options_;
  Fetch fetch_;
  std::map<std::array<uint8_t, 16>, MinuteCounter> failures_;
  MinuteCounter others_;  // the failures of all addresses beyond kMaxAddresses
  Time next_purge_;

  std::vector<Jwk> keys_;
  Time keys_fetched_at_;
  MinuteCounter fetches_;
  Time next_try_;            // no fetch before this time, after a failed fetch
  std::string fetch_error_;  // empty if the last fetch succeeded
};

}  // namespace relan::admin
