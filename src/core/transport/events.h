// The events of a Transport.
#pragma once

#include <utility>
#include <variant>

#include "core/link/link.h"
#include "core/room/protocol.h"

namespace relan::transport {

// Identifies one peer for as long as it stays in the room. A transport never reuses an id, whereas the relay
// reassigns the index of a member that has left. Zero is not a valid id.
using PeerId = uint64_t;

struct Peer {
  PeerId id = 0;
  room::Member member;  // includes the index, which is the peer's address in send()
};

// We have joined the room, for the first time or after RoomExited.
struct RoomEntered {
  room::Index index = 0;
  bool extended = false;    // the relay supports relan's extensions, such as unicast
  std::vector<Peer> peers;  // the members that the relay listed
  size_t unlisted = 0;      // further members, which a relay without the extensions only counts
};

// We have lost our place in the room, and with it all peers and all queued messages.
struct RoomExited {
  bool rejoining = false;  // if false, Ended follows
};

// The link to the relay went down or came back. The relay holds our place in between.
struct LinkChanged {
  bool down = false;
};

struct PeerJoined {
  Peer peer;
  bool was_unlisted = false;  // the peer was there before us, and has now sent a message or left
  // The peer and we were both on the LAN before, but apart, so neither has greeted the other as a newcomer.
  bool is_merged = false;
  bool was_here = false;  // with `is_merged`: the peer was on this relay before us
};

struct PeerLeft {
  Peer peer;
};

// The peer's link to the relay went down or came back. `peer.member.away` is true while it is down.
struct PeerPresence {
  Peer peer;
};

struct Message {
  Peer from;
  room::Class message_class = room::Class::kOrdered;
  ByteView payload;  // valid until the next poll_event()
};

// The last event of a transport.
struct Ended {
  std::optional<link::Failure> failure;  // empty after a successful leave() or abandon()
};

using Event =
    std::variant<RoomEntered, RoomExited, LinkChanged, PeerJoined, PeerLeft, PeerPresence, Message, Ended>;

}  // namespace relan::transport
