// Parses and builds the path and query of a room URL.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/room/protocol.h"

namespace relan::room {

struct JoinRequest {
  std::string room;
  bool extended = false;
  uint8_t tag = 0;
  uint16_t hold_seconds = 0;    // zero disables resume, and so ACKs too
  std::optional<Token> resume;  // only with a hold

  friend bool operator==(const JoinRequest&, const JoinRequest&) = default;
};

// Never fails. Unknown or malformed parameters are ignored, as a stock (gasm) relay ignores the whole query.
JoinRequest parse_request(std::string_view target);

// Returns `target` with the request's parameters appended to its query.
std::string add_parameters(std::string_view target, const JoinRequest& request);

// Whether the name collides with one of the server's HTTP routes, and so cannot be a room.
bool is_reserved(std::string_view room);

}  // namespace relan::room
