// The messages of a room. docs/protocol.md is their specification.
#pragma once

#include <optional>
#include <vector>

#include "wire/bytes.h"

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
  kData = 0x10,          // to the relay: payload. From it: sender, payload
  kExtendedData = 0x11,  // class, destination or sender, payload
};

enum class Class : uint8_t { kOrdered = 0, kDatagram = 1, kBulk = 2 };

struct Member {
  Index index = 0;
  bool extended = false;
  uint8_t tag = 0;  // what the member says it speaks; the relay only passes it on

  friend bool operator==(const Member&, const Member&) = default;
};

struct Welcome {
  // What a relay adds for a client that asked for the extras.
  struct Extras {
    uint64_t epoch = 0;           // differs each time a room of this name is made
    std::vector<Member> members;  // everyone else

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

enum class Direction : uint8_t { kToRelay, kToClient };

// Each parser takes a whole message, type byte included, and gives nothing if it is malformed.
Bytes encode(const Welcome& welcome);
std::optional<Welcome> parse_welcome(ByteView message);

Bytes encode_join(Member member, bool for_extended_client);
std::optional<Member> parse_join(ByteView message);

std::optional<Data> parse_data(ByteView message, Direction direction);

}  // namespace relan::room
