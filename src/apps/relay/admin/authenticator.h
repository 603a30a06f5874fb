#pragma once

#include <functional>
#include <map>

#include "apps/relay/admin/jwt.h"
#include "core/bytes/time.h"
#include "platform/os/socket.h"

namespace relan::admin {

// Says who a request is from.
class Authenticator {
 public:
  // From one address, with IPv6 taken by /64. Beyond them even the right token is refused, or guessing would
  // go on.
  static constexpr size_t kFailuresPerMinute = 10;
  // Further ones share one allowance.
  static constexpr size_t kMaxAddresses = 65536;
  // The provider's keys are fetched again when they are this old, and for a token that none of them signed.
  static constexpr Duration kKeyLife = std::chrono::minutes(5);
  static constexpr size_t kFetchesPerMinute = 10;
  // While the provider is down, its last keys hold for this long.
  static constexpr Duration kLongestKeyLife = std::chrono::hours(1);
  static constexpr Duration kRetry = std::chrono::seconds(5);
  static constexpr size_t kMaxKeys = 64;

  // It throws std::runtime_error.
  using Fetch = std::function<json::object(const std::string& url)>;

  Authenticator(AuthenticatorOptions options, Fetch fetch)
      : options_(std::move(options)), fetch_(std::move(fetch)) {}

  // `authorization` is that header. It throws ApiError with 401, 429 or 503.
  std::string identify(std::string_view authorization, const os::SocketAddress& client, Time now);
  // How the page is to sign in.
  [[nodiscard]] json::object config() const;

 private:
  struct Minute {
    size_t& count(Time now) {
      if (now >= ends) *this = {now + std::chrono::minutes(1)};
      return so_far;
    }

    Time ends;
    size_t so_far = 0;
  };

  Minute& failures_of(const os::SocketAddress& client, Time now);
  std::string check(std::string_view token, Time now);
  void fetch_keys(Time now);

  AuthenticatorOptions options_;
  Fetch fetch_;
  std::map<std::array<uint8_t, 16>, Minute> failures_;
  Minute others_;
  Time next_purge_;

  std::vector<Jwk> keys_;
  Time keys_from_;
  Minute fetches_;
  Time next_try_;
  std::string fetch_error_;  // of the last
};

}  // namespace relan::admin
