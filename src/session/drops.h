// Why a session let a message go.
#pragma once

#include <string_view>

#include "wire/counters.h"

namespace relan::session {

enum class Drop : uint8_t {
  kMalformed,  // cut short, or beyond a limit
  kOtherProtocol,
  kOutOfRole,  // its sender is not the host, a member or the owner
  kTableFull,
  kTooManyJoins,
  kLinkBacklog,
  kCount,
};

constexpr std::string_view name(Drop drop) {
  switch (drop) {
    case Drop::kMalformed: return "malformed_op";
    case Drop::kOtherProtocol: return "other_protocol";
    case Drop::kOutOfRole: return "out_of_role";
    case Drop::kTableFull: return "table_full";
    case Drop::kTooManyJoins: return "too_many_joins";
    case Drop::kLinkBacklog: return "link_backlog";
    case Drop::kCount: break;
  }
  return {};
}

using Drops = Counters<Drop>;

}  // namespace relan::session
