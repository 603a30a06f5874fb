#pragma once

#include <functional>
#include <map>

#include "apps/relay/admin/jwt.h"
#include "core/bytes/time.h"
#include "platform/os/socket.h"

namespace relan::admin {

using Fetch = std::function<json::object(const std::string& url)>;  // fetch_json(), except in tests

// The result of asking the OpenID Connect provider for its signing keys.
struct ProviderKeys {
  static constexpr size_t kMaxKeys = 64;

  // Blocks on the provider.
  static ProviderKeys download(const OidcOptions& options, const Fetch& fetch);

  std::vector<Jwk> keys;
  std::string error;  // empty on success
};

// Authenticates admin requests by bearer token: --admin-token, or a JWT of the OpenID Connect provider. Never
// blocks: the caller fetches the provider's keys.
class Authenticator {
 public:
  // Per IPv4 address or IPv6 /64. At this limit a short --admin-token is refused even if it is correct, so
  // that guessing gains nothing. A token that cannot be guessed still works, so a stranger who shares an
  // admin's address cannot lock that admin out.
  static constexpr size_t kFailuresPerMinute = 10;
  static constexpr size_t kUnguessableSize = 32;  // of --admin-token, in bytes
  // Addresses that have counters. A further address replaces one of them.
  static constexpr size_t kMaxAddresses = 65536;
  // The provider's keys are refetched at this age, or when no cached key verifies a token.
  static constexpr Duration kKeyRefreshAge = std::chrono::minutes(5);
  // These two limit the fetches for tokens that no cached key verifies.
  static constexpr size_t kFetchesPerMinute = 10;
  static constexpr size_t kFetchesPerAddress = 2;  // in a minute
  // While the provider is down, cached keys stay valid up to this age.
  static constexpr Duration kMaxKeyAge = std::chrono::hours(1);
  static constexpr Duration kFetchRetryDelay = std::chrono::seconds(5);

  explicit Authenticator(AuthenticatorOptions options) : options_(std::move(options)) {}

  // Returns the user's name for an Authorization header. Throws ApiError with 401, 429 or 503. With
  // `may_wait`, returns nothing if the token needs newer keys. The caller must then start a fetch unless one
  // is running, pass its result to take_keys(), and ask again without `may_wait`.
  std::optional<std::string> identify(std::string_view authorization, const os::SocketAddress& client,
                                      Time now, bool may_wait);
  void take_keys(ProviderKeys fetched, Time now);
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

  struct AddressCounters {
    MinuteCounter failures;
    MinuteCounter fetches;
  };

  AddressCounters& counters_of(const os::SocketAddress& client, Time now);
  std::optional<std::string> check_jwt(std::string_view token, AddressCounters& counters, Time now,
                                       bool may_wait);
  // Returns whether a fetch is running, or may start now.
  bool claim_fetch(AddressCounters& counters, Time now);

  AuthenticatorOptions options_;
  std::map<std::array<uint8_t, 16>, AddressCounters> addresses_;
  Time next_purge_;

  std::vector<Jwk> keys_;
  std::optional<Time> keys_fetched_at_;
  bool is_fetching_ = false;
  MinuteCounter fetches_;
  Time next_try_;            // no fetch before this time, after a failed fetch
  std::string fetch_error_;  // empty if the last fetch succeeded
};

// Returns what the limits on sign-ins count as one address: an IPv4 address, or an IPv6 /64.
inline std::array<uint8_t, 16> network_of(const os::SocketAddress& client) {
  return client.prefix(client.ipv4() ? 128 : 64);
}

}  // namespace relan::admin
