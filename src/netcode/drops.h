// Why a match or an exchange let a message go.
#pragma once

#include <string_view>

#include "wire/counters.h"

namespace relan::netcode {

enum class Drop : uint8_t {
  kMalformed,
  kOtherProtocol,
  kOutOfRole,
  kOutOfOrder,  // not the sender's next frame, or too far ahead
  kTooManyJoins,
  kCount,
};

constexpr std::string_view name(Drop drop) {
  switch (drop) {
    case Drop::kMalformed: return "malformed_op";
    case Drop::kOtherProtocol: return "other_protocol";
    case Drop::kOutOfRole: return "out_of_role";
    case Drop::kOutOfOrder: return "out_of_order";
    case Drop::kTooManyJoins: return "too_many_joins";
    case Drop::kCount: break;
  }
  return {};
}

using Drops = Counters<Drop>;

}  // namespace relan::netcode
