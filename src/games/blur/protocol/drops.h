// Reasons for which a Blur peer drops a datagram or a message, and their counter names.
#pragma once

#include <string_view>

#include "core/bytes/counters.h"

namespace relan::blur {

enum class Drop : uint8_t {
  kMalformed,
  kOthersProbe,  // addressed to another peer ID
  kBadProbe,     // an answer to an address probe has a wrong MAC
  kBadCookie,
  kUnknownSession,
  kBadKey,         // the public key is not on the curve
  kOwnIdentity,    // the sender has this machine's peer ID
  kIdentityTaken,  // another connection already has that peer ID or endpoint
  kTooManyPeers,
  kUnexpected,  // not valid in the connection's state, such as a duplicate
  kBadMac,
  kWrongTag,  // the verification tag is not this connection's
  kReplay,
  kBadFragment,
  kBadMessage,
  kQueueFull,
  kCount,
};

constexpr std::string_view name(Drop drop) {
  constexpr std::array<std::string_view, static_cast<size_t>(Drop::kCount)> kNames{
      "malformed",    "others_probe",   "bad_probe",      "bad_cookie", "unknown_session", "bad_key",
      "own_identity", "identity_taken", "too_many_peers", "unexpected", "bad_mac",         "wrong_tag",
      "replay",       "bad_fragment",   "bad_message",    "queue_full"};
  return kNames[static_cast<size_t>(drop)];
}

using Drops = Counters<Drop>;

}  // namespace relan::blur
