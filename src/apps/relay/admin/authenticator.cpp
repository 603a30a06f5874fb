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

std::string Authenticator::identify(std::string_view authorization, const os::SocketAddress& client,
                                    Time now) {
  if (!equals_ignoring_case(take_until(authorization, ' '), "bearer") || trim(authorization).empty())
    throw ApiError(401, "sign in first: send the header 'Authorization: Bearer TOKEN'");
  size_t& failures = failures_of(client, now).count(now);
  if (failures >= kFailuresPerMinute)
    throw ApiError(429, "too many sign-ins from your address have failed. Wait a minute");
  try {
    return check(trim(authorization), now);
  } catch (const ApiError& failure) {
    // A provider outage is not the client's failure, and must not lock the client out of --admin-token.
    if (failure.status == 503) throw;
    ++failures;
    throw ApiError(401, std::string("the token is refused: ") + failure.what());
  }
}

Authenticator::MinuteCounter& Authenticator::failures_of(const os::SocketAddress& client, Time now) {
  if (now >= next_purge_) {
    next_purge_ = now + std::chrono::seconds(10);
    std::erase_if(failures_, [&](const auto& entry) { return entry.second.ends <= now; });
  }
  const auto key = client.prefix(client.ipv4() ? 128 : 64);
  return failures_.size() < kMaxAddresses || failures_.contains(key) ? failures_[key] : others_;
}

std::string Authenticator::check(std::string_view token, Time now) {
  if (options_.token && link::constant_time_equals(token, *options_.token)) return "token";
  if (!options_.oidc) throw ApiError(400, "it is not this server's --admin-token");
  const Jwt jwt = Jwt::parse(token);
  const auto is_signed = [&] {
    return std::ranges::any_of(keys_, [&](const Jwk& key) { return jwt.is_signed_by(key); });
  };
  if (now - keys_fetched_at_ >= kKeyRefreshAge || !is_signed()) {
    fetch_keys(now);
    if (now - keys_fetched_at_ >= kMaxKeyAge) keys_.clear();
    if (!is_signed())
      throw fetch_error_.empty()
          ? ApiError(400, "the provider has not signed it")
          : ApiError(503, "cannot get the provider's keys: " + fetch_error_ + ". Check --oidc-issuer");
  }
  return check_claims(jwt.claims, *options_.oidc, std::chrono::system_clock::now());
}

void Authenticator::fetch_keys(Time now) {
  if (now < next_try_ || ++fetches_.count(now) > kFetchesPerMinute) return;
  try {
    std::string_view issuer = options_.oidc->issuer;
    if (issuer.ends_with('/')) issuer.remove_suffix(1);
    const json::object about = fetch_(std::string(issuer) + "/.well-known/openid-configuration");
    if (const std::string own = JsonFields(about).text("issuer"); own != options_.oidc->issuer)
      throw std::runtime_error("it calls itself '" + printable(own) + "'");
    const std::string place = JsonFields(about).text("jwks_uri");
    if (issuer.starts_with("https:") && !place.starts_with("https:"))
      throw std::runtime_error("it gives them without TLS");
    const json::object set = fetch_(place);
    std::vector<Jwk> keys;
    for (const json::value& key : JsonFields(set).array("keys")) {
      if (auto usable = keys.size() < kMaxKeys ? Jwk::parse(key) : std::nullopt)
        keys.push_back(std::move(*usable));
    }
    keys_ = std::move(keys);
    keys_fetched_at_ = now;
    fetch_error_.clear();
  } catch (const std::runtime_error& error) {
    fetch_error_ = error.what();
    next_try_ = now + kFetchRetryDelay;
  }
}

}  // namespace relan::admin
