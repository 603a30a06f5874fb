// What a client asks for in the path and query of its URL.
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
  uint16_t hold_seconds = 0;    // zero asks for no hold, and so for no ACK either
  std::optional<Token> resume;  // only with a hold

  friend bool operator==(const JoinRequest&, const JoinRequest&) = default;
};

// Every target names a room. Parameters that are unknown or malformed are ignored, as a stock relay
// ignores the whole query.
JoinRequest parse_request(std::string_view target);

// `target` with the request's parameters added to its query.
std::string add_parameters(std::string_view target, const JoinRequest& request);

// Whether the name belongs to the server's own pages and can never be a room.
bool is_reserved(std::string_view room);

}  // namespace relan::room
