// Parses and builds the path and query of a room URL.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/room/protocol.h"

namespace relan::room {

struct JoinRequest {
  std::string room;
  bool extended = false;        // the client asks for relan's extensions to the room protocol
  uint8_t tag = 0;              // the application protocol that the client declares
  uint16_t hold_seconds = 0;    // how long to keep the client's place after a disconnect; 0 disables ACKs
  std::optional<Token> resume;  // reclaims a kept place; needs hold_seconds

  friend bool operator==(const JoinRequest&, const JoinRequest&) = default;
};

// `target` is the URL's path and query. Never fails. Unknown or malformed parameters are ignored.
JoinRequest parse_request(std::string_view target);

// Returns `target` with the request's parameters appended to its query.
std::string add_parameters(std::string_view target, const JoinRequest& request);

// Whether the name collides with one of the server's HTTP routes, and so cannot be a room.
bool is_reserved(std::string_view room);

}  // namespace relan::room
