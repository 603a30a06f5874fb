// Reasons why the admin site refuses a request before the request reaches a route.
#pragma once

#include <string_view>

#include "core/bytes/counters.h"

namespace relan::admin {

enum class Drop : uint8_t {
  kInTheClear,  // plain HTTP from a public address
  kSignInFailed,
  kTooManyRequests,  // of signed-in admins, waiting for the admin thread
  kCount,
};

constexpr std::string_view name(Drop drop) {
  constexpr std::array<std::string_view, static_cast<size_t>(Drop::kCount)> kNames{
      "in_the_clear", "sign_in_failed", "too_many_requests"};
  return kNames[static_cast<size_t>(drop)];
}

using Drops = Counters<Drop>;

}  // namespace relan::admin
