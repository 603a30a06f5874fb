#include "apps/relay/admin/authenticator.h"

#include "core/bytes/text.h"
#include "platform/tls/digest.h"

namespace relan::admin {

json::object Authenticator::config() const {
  if (!options_.oidc) return {{"auth", "token"}};
  return {{"auth", "oidc"},
          {"issuer", options_.oidc->issuer},
          {"client_id", options_.oidc->client_id},
          {"token", options_.token.has_value()}};
}

std::optional<std::string> Authenticator::identify(std::string_view authorization,
                                                   const os::SocketAddress& client, Time now, bool may_wait) {
  if (!equals_ignoring_case(take_until(authorization, ' '), "bearer") || trim(authorization).empty())
    throw ApiError(401, "sign in first: send the header 'Authorization: Bearer TOKEN'");
  const std::string_view token = trim(authorization);
  AddressCounters& counters = counters_of(client, now);
  size_t& failures = counters.failures.count(now);
  const bool is_locked = failures >= kFailuresPerMinute;
  if (options_.token && link::constant_time_equals(token, *options_.token) &&
      (!is_locked || token.size() >= kUnguessableSize))
    return "token";
  try {
    if (!options_.oidc) throw ApiError(400, "it is not this server's --admin-token");
    return check_jwt(token, counters, now, may_wait);
  } catch (const ApiError& failure) {
    // A provider outage is not the client's failure, and must not lock the client out of --admin-token.
    if (failure.status == 503) throw;
    if (is_locked) throw ApiError(429, "too many sign-ins from your address have failed. Wait a minute");
    ++failures;
    throw ApiError(401, std::string("the token is refused: ") + failure.what());
  }
}

Authenticator::AddressCounters& Authenticator::counters_of(const os::SocketAddress& client, Time now) {
  if (now >= next_purge_) {
    next_purge_ = now + std::chrono::seconds(10);
    std::erase_if(addresses_, [&](const auto& entry) {
      return entry.second.failures.ends <= now && entry.second.fetches.ends <= now;
    });
  }
  const auto key = network_of(client);
  // A counter that all further addresses shared would let one large network lock every admin out.
  if (addresses_.size() >= kMaxAddresses && !addresses_.contains(key)) {
    const auto neighbour = addresses_.lower_bound(key);
    addresses_.erase(neighbour == addresses_.end() ? std::prev(neighbour) : neighbour);
  }
  return addresses_[key];
}

std::optional<std::string> Authenticator::check_jwt(std::string_view token, AddressCounters& counters,
                                                    Time now, bool may_wait) {
  const Jwt jwt = Jwt::parse(token);
  const Duration age = keys_fetched_at_ ? now - *keys_fetched_at_ : kMaxKeyAge;
  if (age >= kMaxKeyAge) keys_.clear();
  const bool is_signed = std::ranges::any_of(keys_, [&](const Jwk& key) { return jwt.is_signed_by(key); });
  if ((age >= kKeyRefreshAge || !is_signed) && may_wait && claim_fetch(counters, now)) return std::nullopt;
  if (is_signed) return check_claims(jwt.claims, *options_.oidc, std::chrono::system_clock::now());
  if (!fetch_error_.empty())
    throw ApiError(503, "cannot get the provider's keys: " + fetch_error_ + ". Check --oidc-issuer");
  if (is_fetching_) throw ApiError(503, "the server is still fetching the provider's keys. Try again");
  throw ApiError(400, "the provider has not signed it");
}

bool Authenticator::claim_fetch(AddressCounters& counters, Time now) {
  if (is_fetching_) return true;
  if (now < next_try_) return false;
  // Old keys are always refreshed, so that strangers cannot keep a withdrawn key valid.
  if (keys_fetched_at_ && now - *keys_fetched_at_ < kKeyRefreshAge) {
    if (fetches_.count(now) >= kFetchesPerMinute || counters.fetches.count(now) >= kFetchesPerAddress)
      return false;
    ++counters.fetches.count(now);
  }
  ++fetches_.count(now);
  is_fetching_ = true;
  return true;
}

void Authenticator::take_keys(ProviderKeys fetched, Time now) {
  is_fetching_ = false;
  fetch_error_ = std::move(fetched.error);
  if (fetch_error_.empty()) {
    keys_ = std::move(fetched.keys);
    keys_fetched_at_ = now;
  } else {
    next_try_ = now + kFetchRetryDelay;
  }
}

ProviderKeys ProviderKeys::download(const OidcOptions& options, const Fetch& fetch) {
  try {
    std::string_view issuer = options.issuer;
    if (issuer.ends_with('/')) issuer.remove_suffix(1);
    const json::object about = fetch(std::string(issuer) + "/.well-known/openid-configuration");
    if (const std::string own = JsonFields(about).text("issuer"); own != options.issuer)
      throw std::runtime_error("it calls itself '" + printable(own) + "'");
    const std::string place = JsonFields(about).text("jwks_uri");
    if (issuer.starts_with("https:") && !place.starts_with("https:"))
      throw std::runtime_error("it gives them without TLS");
    const json::object set = fetch(place);
    std::vector<Jwk> keys;
    for (const json::value& key : JsonFields(set).array("keys")) {
      if (auto usable = keys.size() < kMaxKeys ? Jwk::parse(key) : std::nullopt)
        keys.push_back(std::move(*usable));
    }
    return {.keys = std::move(keys)};
  } catch (const std::exception& error) {
    return {.error = error.what()};
  }
}

}  // namespace relan::admin
