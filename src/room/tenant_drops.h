// Why a session, a match or an exchange let a message go.
#pragma once

#include <string_view>

#include "wire/counters.h"

namespace relan::room {

enum class TenantDrop : uint8_t {
  kMalformed,  // cut short, or beyond a limit
  kOtherProtocol,
  kOutOfRole,   // its sender is not the host, a member or the owner
  kOutOfOrder,  // not the sender's next frame, or too far ahead
  kTableFull,
  kTooManyJoins,
  kLinkBacklog,
  kCount,
};

constexpr std::string_view name(TenantDrop drop) {
  switch (drop) {
    case TenantDrop::kMalformed: return "malformed_op";
    case TenantDrop::kOtherProtocol: return "other_protocol";
    case TenantDrop::kOutOfRole: return "out_of_role";
    case TenantDrop::kOutOfOrder: return "out_of_order";
    case TenantDrop::kTableFull: return "table_full";
    case TenantDrop::kTooManyJoins: return "too_many_joins";
    case TenantDrop::kLinkBacklog: return "link_backlog";
    case TenantDrop::kCount: break;
  }
  return {};
}

}  // namespace relan::room
