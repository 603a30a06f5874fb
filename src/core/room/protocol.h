// Encodes and parses the room protocol, which docs/contributors/protocol.md specifies. It is the relay
// protocol of gasm, a third-party wasm game runtime, plus relan's extensions. An "extended" client or relay
// supports the extensions, and a "stock" one does not.
#pragma once

#include <optional>
#include <vector>

#include "core/bytes/ip_endpoint.h"
#include "core/bytes/time.h"
#include "core/bytes/writer.h"
#include "core/room/room_secret.h"

namespace relan::room {

inline constexpr uint8_t kVersion = 1;

// A member's number within its room.
using Index = uint8_t;
inline constexpr Index kEveryone = 0xFF;
inline constexpr size_t kMaxMembers = 255;

// The first byte of a message, and the fields after it. Only extended clients receive the bracketed fields.
enum class Type : uint8_t {
  kWelcome = 0x01,       // index, count, [fields]
  kJoin = 0x02,          // index, [flags, tag, and in a keyed room the prekey]
  kLeave = 0x03,         // index
  kFull = 0x04,          // nothing; the room is full
  kAck = 0x05,           // count of the reliable messages received so far
  kResume = 0x06,        // attempt, count, index, flags
  kAway = 0x07,          // index of a member whose link is down
  kBack = 0x08,          // index of a member that is no longer away
  kChallenge = 0x09,     // the first message in a keyed room; see join_proof.h
  kProof = 0x0A,         // answers CHALLENGE
  kSync = 0x0B,          // nothing; in a keyed room, the relay sends SYNC back in the room's order
  kData = 0x10,          // to the relay: payload; to a client: sender, payload
  kExtendedData = 0x11,  // class, destination or sender, payload
};

// Ordered is reliable. Datagrams are sent first, but may be dropped. Bulk is reliable, and is sent last.
enum class Class : uint8_t { kOrdered = 0, kDatagram = 1, kBulk = 2 };

struct Member {
  Index index = 0;
  bool extended = false;
  uint8_t tag = 0;  // the application protocol that the member declares; opaque to the relay
  bool away = false;

  friend bool operator==(const Member&, const Member&) = default;
};

using Token = std::array<uint8_t, 16>;

// The credential for resuming: continuing a membership (a place in the room) on a new connection.
struct Ticket {
  Token token{};
  Duration hold{};  // how long the relay waits for a disconnected ("away") member, in whole seconds

  friend bool operator==(const Ticket&, const Ticket&) = default;
};

// How a member of a keyed room reaches the relay's UDP port.
struct UdpOffer {
  uint64_t member_id = 0;
  IpEndpoint address;  // if the IP address is unspecified, the address of the link applies

  friend bool operator==(const UdpOffer&, const UdpOffer&) = default;
};

struct Welcome {
  // Sent only in a keyed room.
  struct Keyed {
    std::vector<Prekey> prekeys;  // of the other members, in the order of Extensions::members
    std::optional<UdpOffer> udp;

    friend bool operator==(const Keyed&, const Keyed&) = default;
  };

  // Sent only to a client that requested the extensions.
  struct Extensions {
    uint64_t epoch = 0;           // changes each time a room of this name is created
    std::vector<Member> members;  // all other members
    std::optional<Ticket> ticket;
    std::optional<Keyed> keyed;

    friend bool operator==(const Extensions&, const Extensions&) = default;
  };

  Index index = 0;
  uint8_t count = 0;  // of members, including the recipient
  std::optional<Extensions> extensions;

  friend bool operator==(const Welcome&, const Welcome&) = default;
};

struct Data {
  Class message_class = Class::kOrdered;
  Index peer = kEveryone;  // the destination in a message to the relay; the sender in a message to a client
  ByteView payload;
};

struct Resume {
  uint32_t attempt = 0;   // increases with each RESUME, so that a delayed RESUME cannot undo a later one
  uint32_t received = 0;  // a cumulative ACK
  Index index = 0;
  bool keep_membership = false;  // the client still has its state, and asks to continue the membership
  bool rejoin = false;  // if it cannot resume, the client accepts a new membership, with `index` if free

  friend bool operator==(const Resume&, const Resume&) = default;
};

enum class Direction : uint8_t { kToRelay, kToClient };

// Each parser takes a whole message, type byte included, and returns nullopt if the message is malformed.
Bytes encode(const Welcome& welcome);
std::optional<Welcome> parse_welcome(ByteView message);

inline constexpr size_t kJoinPrekeyOffset = 4;  // where the prekey starts in a JOIN
Bytes encode_join(Member member, bool for_extended_client, ByteView prekey = {});
std::optional<Member> parse_join(ByteView message);

std::optional<Data> parse_data(ByteView message, Direction direction);

// Returns nullopt for WELCOME, ACK and RESUME, which apply to one link only. ACKs count every other message
// except datagrams, even messages of unknown type.
std::optional<Class> class_of(ByteView message);

using Ack = Writer<5>;
Ack encode_ack(uint32_t count);
std::optional<uint32_t> parse_ack(ByteView message);

Writer<11> encode(const Resume& resume);
std::optional<Resume> parse_resume(ByteView message);

// A dismissal ends a membership: a LEAVE with the recipient's own index and a WebSocket close code.
Writer<4> encode_dismissal(Index index, uint16_t code);
std::optional<uint16_t> parse_dismissal(ByteView message, Index own_index);

}  // namespace relan::room
