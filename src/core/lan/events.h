// The events that a LanNode passes to its front end: the launcher, WinSock or the DOSBox gateway.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/bytes/address.h"
#include "core/bytes/bytes.h"
#include "core/link/link.h"

namespace relan::lan {

// A LanStack never reuses an id.
using StreamId = uint64_t;

struct Datagram {
  Endpoint from;
  Endpoint to;  // our address, a broadcast address or a multicast group
  ByteView data;
};

// An IPX node maps to two zero bytes plus an IPv4 address, and an IPX socket maps to a port.
struct IpxDatagram {
  Datagram datagram;
  uint8_t type = 0;  // the IPX packet type
};

struct EchoReply {
  Ipv4 from;
  ByteView data;
};

// A peer is connecting to us. Answer with Streams::accept() or Streams::close().
struct StreamIncoming {
  StreamId id = 0;
};

// The stream changed state, or became readable or writable.
struct StreamChanged {
  StreamId id = 0;
};

// A peer joined, left, was renamed, or lost or regained its link. `name` is empty until the peer sends it.
struct MemberChanged {
  enum class What : uint8_t { kWasHere, kJoined, kRenamed, kLeft, kAway, kBack };

  What what = What::kJoined;
  Ipv4 address;
  std::string name;
};

// A change in our own membership: our place in the room, which survives a reconnect.
struct MembershipChanged {
  enum class What : uint8_t {
    kJoined,    // for the first time; sets `address`
    kLinkDown,  // the relay holds the membership while we reconnect
    kLinkUp,
    kLost,      // all streams are reset, and we try to get a new membership; sets `failure`
    kRejoined,  // sets `address` and `previous_address`
    kFailed,    // the LanNode has ended; sets `failure`
    kRetrying,  // set by a front end, in place of kFailed, if it will try again
  };

  What what = What::kJoined;
  Ipv4 address;
  Ipv4 previous_address;
  std::optional<link::Failure> failure;
};

// The events that are of interest to the player.
using Notice = std::variant<MemberChanged, MembershipChanged>;

using Event = std::variant<Datagram, IpxDatagram, EchoReply, StreamIncoming, StreamChanged, MemberChanged,
                           MembershipChanged>;

}  // namespace relan::lan
