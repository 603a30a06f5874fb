// Options of the admin site. This header avoids Boost.JSON, so that the CLI compiles without it.
#pragma once

#include "apps/relay/admin/redis.h"
#include "core/link/url.h"

namespace relan::admin {

// Parses an http:// or https:// URL into the ws:// or wss:// URL that has the same parts.
std::optional<link::Url> parse_web_url(std::string_view text);

// Sign-in through an OpenID Connect provider.
struct OidcOptions {
  std::string issuer;  // the provider's URL
  std::string client_id;
  std::string role;                        // a user needs this role to be admitted
  std::vector<std::string> agent_clients;  // other client IDs whose tokens are accepted
};

struct AuthenticatorOptions {
  [[nodiscard]] bool is_on() const { return token || oidc; }

  std::optional<std::string> token;  // --admin-token
  std::optional<OidcOptions> oidc;
};

struct AdminOptions {
  [[nodiscard]] bool has_store() const { return auth.is_on() || data || redis || needs_store; }

  AuthenticatorOptions auth;
  std::optional<std::string> data;  // the folder of the store, relan.db; without one, the store is in memory
  std::optional<RedisUrl> redis;
  std::string node_name;     // this process's name among those that share one Redis
  bool needs_store = false;  // set by a GameModule
};

}  // namespace relan::admin
