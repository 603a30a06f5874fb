// Parses and builds the path and query of a room URL.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/room/protocol.h"

namespace relan::room {

// Each built-in relay has a rank, which grows with the time at which the relay was opened. Of two relays with
// the same room, the one with the lower rank remains. This value is above every rank.
inline constexpr uint64_t kAnyRank = UINT64_MAX;

// Asks for particular indexes in a keyed room, so that members keep their addresses on another relay.
struct SeatRequest {
  std::optional<Index> seat;  // our index, if that is free or is held by our own membership that is away
  uint64_t reserved = 0;      // bit i is set if a newcomer should not get the index i
  bool keeps_seats = false;   // from now on, the room reserves the index of each of its members

  friend bool operator==(const SeatRequest&, const SeatRequest&) = default;
};

// Returns the bit of `index` in SeatRequest::reserved, or zero for an index that cannot be reserved.
constexpr uint64_t seat_bit(Index index) { return index < 64 ? uint64_t{1} << index : 0; }

struct JoinRequest {
  std::string room;
  bool extended = false;        // the client asks for relan's extensions to the room protocol
  uint8_t tag = 0;              // the application protocol that the client declares
  uint16_t hold_seconds = 0;    // how long to keep the client's place after a disconnect; 0 disables ACKs
  std::optional<Token> resume;  // reclaims a kept place; needs hold_seconds
  SeatRequest seats;
  uint64_t older_than = kAnyRank;  // a built-in relay answers only if its rank is lower

  friend bool operator==(const JoinRequest&, const JoinRequest&) = default;
};

// `target` is the URL's path and query. Never fails. Unknown or malformed parameters are ignored.
JoinRequest parse_request(std::string_view target);

// Returns `target` with the request's parameters appended to its query.
std::string add_parameters(std::string_view target, const JoinRequest& request);

// Returns `target` with the parameters for `seats`, or with the one for JoinRequest::older_than. These are
// apart from add_parameters(), which is linked into every wasm game.
std::string add_seats(std::string_view target, const SeatRequest& seats);
std::string add_rank_limit(std::string_view target, uint64_t older_than);

// Whether the name collides with one of the server's HTTP routes, and so cannot be a room.
bool is_reserved(std::string_view room);

}  // namespace relan::room
