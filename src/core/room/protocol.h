// The messages of a room. docs/contributors/protocol.md is their specification.
#pragma once

#include <optional>
#include <vector>

#include "core/bytes/time.h"
#include "core/bytes/writer.h"

namespace relan::room {

inline constexpr uint8_t kVersion = 1;

// A member's number within its room.
using Index = uint8_t;
inline constexpr Index kEveryone = 0xFF;
inline constexpr size_t kMaxMembers = 255;

// The first byte of a message, with what follows it. Brackets mark what extended clients get.
enum class Type : uint8_t {
  kWelcome = 0x01,       // index, count, [fields]
  kJoin = 0x02,          // index, [flags, tag]
  kLeave = 0x03,         // index
  kFull = 0x04,          // nothing
  kAck = 0x05,           // count
  kResume = 0x06,        // attempt, count, index, flags
  kAway = 0x07,          // index
  kBack = 0x08,          // index
  kData = 0x10,          // to the relay: payload. From it: sender, payload
  kExtendedData = 0x11,  // class, destination or sender, payload
};

enum class Class : uint8_t { kOrdered = 0, kDatagram = 1, kBulk = 2 };

struct Member {
  Index index = 0;
  bool extended = false;
  uint8_t tag = 0;  // what the member says it speaks; the relay only passes it on
  bool away = false;

  friend bool operator==(const Member&, const Member&) = default;
};

using Token = std::array<uint8_t, 16>;

// The right to take a seat back.
struct Ticket {
  Token token{};
  Duration hold{};  // how long the seat is kept for a member who is away, in whole seconds

  friend bool operator==(const Ticket&, const Ticket&) = default;
};

struct Welcome {
  // What a relay adds for a client that asked for the extras.
  struct Extras {
    uint64_t epoch = 0;           // differs each time a room of this name is made
    std::vector<Member> members;  // everyone else
    std::optional<Ticket> ticket;

    friend bool operator==(const Extras&, const Extras&) = default;
  };

  Index index = 0;
  uint8_t count = 0;  // including the newcomer
  std::optional<Extras> extras;

  friend bool operator==(const Welcome&, const Welcome&) = default;
};

struct Data {
  Class message_class = Class::kOrdered;
  Index peer = kEveryone;  // the destination on the way to the relay, the sender on the way back
  ByteView payload;
};

struct Resume {
  uint32_t attempt = 0;  // rises with each, so that one that was delayed cannot undo a later one
  uint32_t received = 0;
  Index index = 0;
  bool keep_seat = false;  // the member still has all that it had when the link went down
  bool rejoin = false;     // failing that it takes a new seat, with `index` if that is free

  friend bool operator==(const Resume&, const Resume&) = default;
};

enum class Direction : uint8_t { kToRelay, kToClient };

// Each parser takes a whole message, type byte included, and gives nothing if it is malformed.
Bytes encode(const Welcome& welcome);
std::optional<Welcome> parse_welcome(ByteView message);

Bytes encode_join(Member member, bool for_extended_client);
std::optional<Member> parse_join(ByteView message);

std::optional<Data> parse_data(ByteView message, Direction direction);

// Nothing for the messages that belong to one connection. Apart from those and datagrams, every message is
// numbered, known or not.
std::optional<Class> class_of(ByteView message);

using Ack = Writer<5>;
Ack encode_ack(uint32_t count);
std::optional<uint32_t> parse_ack(ByteView message);

Writer<11> encode(const Resume& resume);
std::optional<Resume> parse_resume(ByteView message);

// A LEAVE with the receiver's own index, and a WebSocket close code.
Writer<4> encode_dismissal(Index index, uint16_t code);
std::optional<uint16_t> parse_dismissal(ByteView message, Index own_index);

}  // namespace relan::room
