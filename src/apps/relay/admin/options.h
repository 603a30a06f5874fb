#pragma once

#include "apps/relay/admin/authenticator.h"
#include "apps/relay/admin/redis.h"

namespace relan::admin {

struct Options {
  [[nodiscard]] bool has_anything() const { return sign_in.is_on() || data || redis || first_game; }

  AuthenticatorOptions sign_in;
  std::optional<std::string> data;  // a folder
  std::optional<RedisUrl> redis;
  std::string node_name;
  std::optional<std::string> first_game;  // its settings, in JSON
};

}  // namespace relan::admin
