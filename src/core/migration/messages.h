// Encodes and parses the messages with which the members of a keyed room move it to another relay.
// docs/contributors/migration.md has the bytes.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/bytes/ip_endpoint.h"
#include "core/room/protocol.h"

namespace relan::migration {

// A built-in relay: one that a member runs.
struct RelayInfo {
  static constexpr size_t kMaxAddresses = 3;
  static constexpr uint64_t kMaxRank = UINT64_MAX / 2;

  uint64_t rank = 0;  // see room::kAnyRank; zero if unknown
  std::vector<IpEndpoint> addresses;

  friend bool operator==(const RelayInfo&, const RelayInfo&) = default;
};

// What identifies a saved room. Neither field changes with the invite.
struct RoomLabel {
  static constexpr size_t kMaxName = 64;

  std::array<uint8_t, 16> id{};
  std::string name;

  friend bool operator==(const RoomLabel&, const RoomLabel&) = default;
};

// What a member tells each peer about itself and the room.
struct Profile {
  uint64_t player = 0;  // the same for all processes that use one saved key
  bool may_host = false;
  bool runs_relay = false;
  uint64_t reserved = 0;  // as in room::SeatRequest
  std::optional<RelayInfo> relay;
  std::optional<RoomLabel> label;

  friend bool operator==(const Profile&, const Profile&) = default;
};

// The first message to a peer on each relay. A pair of nonces identifies what two members have exchanged.
struct Greeting {
  uint64_t nonce = 0;       // not zero
  uint64_t peer_nonce = 0;  // zero for a peer that the sender does not know
  Profile profile;

  friend bool operator==(const Greeting&, const Greeting&) = default;
};

// The next message in this class has the number `first`, which the receiver may have passed.
struct Rewind {
  uint64_t first = 0;

  friend bool operator==(const Rewind&, const Rewind&) = default;
};

// How many ordered and bulk messages have arrived.
struct Receipt {
  std::array<uint64_t, 2> counts{};

  friend bool operator==(const Receipt&, const Receipt&) = default;
};

// Tells a peer where the room is now.
struct Redirect {
  static constexpr size_t kMaxInvite = 600;

  std::optional<RelayInfo> relay;
  std::string invite;                // empty unless the host has changed the invite
  std::vector<room::Index> members;  // with `invite`: those who stay in the room

  friend bool operator==(const Redirect&, const Redirect&) = default;
};

// The host has removed the receiver.
struct Removal {
  friend bool operator==(const Removal&, const Removal&) = default;
};

using Message = std::variant<Greeting, Rewind, Receipt, Redirect, Removal>;

Bytes encode(const Message& message);
// Whether the payload belongs to this protocol, even if it is malformed.
bool is_message(ByteView payload);
// Ignores bytes after the last field.
std::optional<Message> parse(ByteView payload);

}  // namespace relan::migration
