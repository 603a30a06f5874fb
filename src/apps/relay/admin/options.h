#pragma once

#include "apps/relay/admin/authenticator.h"
#include "apps/relay/admin/redis.h"

namespace relan::admin {

struct AdminOptions {
  [[nodiscard]] bool has_store() const { return sign_in.is_on() || data || redis || needs_store; }

  AuthenticatorOptions sign_in;
  std::optional<std::string> data;  // a folder
  std::optional<RedisUrl> redis;
  std::string node_name;
  bool needs_store = false;  // set by a GameModule
};

}  // namespace relan::admin
