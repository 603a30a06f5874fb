// The reasons for which a protocol (sessions, lockstep or the input exchange) drops a message.
#pragma once

#include <string_view>

#include "core/bytes/counters.h"

namespace relan::transport {

enum class ProtocolDrop : uint8_t {
  kMalformed,      // truncated, or a field exceeds its limit
  kOtherProtocol,  // the payload belongs to another protocol in the room
  kOutOfRole,      // the sender is not the session host, a session member or the owner
  kOutOfOrder,     // not the sender's next frame, or too far ahead
  kTableFull,
  kTooManyJoins,  // over a limit on requests to find or join a session or match
  kLinkBacklog,   // too many bytes already wait to be sent to the relay
  kCount,
};

constexpr std::string_view name(ProtocolDrop drop) {
  switch (drop) {
    case ProtocolDrop::kMalformed: return "malformed_op";
    case ProtocolDrop::kOtherProtocol: return "other_protocol";
    case ProtocolDrop::kOutOfRole: return "out_of_role";
    case ProtocolDrop::kOutOfOrder: return "out_of_order";
    case ProtocolDrop::kTableFull: return "table_full";
    case ProtocolDrop::kTooManyJoins: return "too_many_joins";
    case ProtocolDrop::kLinkBacklog: return "link_backlog";
    case ProtocolDrop::kCount: break;
  }
  return {};
}

}  // namespace relan::transport
