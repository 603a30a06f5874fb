#pragma once

#include <set>
#include <string>

#include "core/bytes/address.h"
#include "core/bytes/time.h"

namespace relan::diagnostics {

// A likely reason why a game finds no other players, or plays badly. Each kind lists the fields that it sets.
struct Hint {
  enum class Kind : uint8_t {
    kSearchUnanswered,   // ports, ipx, room_is_empty
    kConnectionRefused,  // endpoint, ipx
    kInternetAttempt,    // endpoint: the first destination outside the LAN; name
    kSlowRelayLink,      // rtt, jitter
    kSlowPeerLink,       // endpoint.address, rtt: between the relay and that peer
    kSlowDirectPath,     // endpoint.address, rtt
    kPeerLoss,           // endpoint.address, lost, probes
  };

  Kind kind{};
  Endpoint endpoint;
  bool ipx = false;  // IPX or SPX, rather than UDP or TCP
  bool room_is_empty = false;
  std::set<uint16_t> ports;
  std::string name;  // that the game looked up, or empty
  Duration rtt{};
  Duration jitter{};
  size_t lost = 0;    // echo requests that went unanswered
  size_t probes = 0;  // recent echo requests in all
};

}  // namespace relan::diagnostics
