// Encodes and decodes the messages ("ops") that carry DirectPlay and Activenet, two game session APIs, over a
// room. A "stock" peer is a client without relan's extensions. See docs/contributors/protocol.md.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>

#include "core/room/protocol.h"
#include "core/transport/protocol_drops.h"

namespace relan::sessions {

using Drop = transport::ProtocolDrop;
using Drops = Counters<Drop>;

using room::Index;
using Guid = std::array<uint8_t, 16>;
// Identifies a player or a group. Zero means the system as a sender, and all players as a destination.
using Id = uint32_t;

inline constexpr size_t kMaxMessage = 65520;  // bytes of a game's message in one op

// Bits of Op::flags that the session acts on. The other bits belong to the API.
inline constexpr uint32_t kDroppable = 1U << 30;  // the game did not ask for guaranteed delivery
inline constexpr uint32_t kRenames = 1U << 31;    // the op counts as a renaming, although no name differs

struct Description {
  uint32_t flags = 0;
  Guid instance{};           // identifies the session
  uint32_t max_players = 0;  // zero for no limit
  uint32_t players = 0;
  std::string name;
  bool has_password = false;
  std::array<uint32_t, 4> user{};  // values that the game defines
  Guid application{};              // all zeros if the session host is a stock peer
  Guid lobby_instance{};           // the GUID by which a DirectPlay lobby knows the session, or all zeros
  bool is_unnamed = false;         // the game gave a null name, and not an empty one

  friend bool operator==(const Description&, const Description&) = default;
};

// One protocol message. The layout table in ops.cpp lists the fields that each kind uses.
struct Op {
  enum class Kind : uint8_t {
    kHere,     // asks the session hosts to announce their sessions
    kSession,  // a host announces its session's description
    kJoin,     // asks a stock host for admission, or comes from a stock joiner. Names no session
    kAccept,   // grants a JOIN
    kRefuse,   // refuses a JOIN or a KNOCK
    kPlayer,   // creates or renames a player
    kGone,     // destroys a player
    kData,     // sets a player's data, which every member stores
    kMessage,  // a game's message from one player, which is delivered and not stored
    kLeave,    // the sender leaves the session
    kGroup,    // creates a group of players
    kLink,     // adds a player to a group. Unrelated to a WebSocket link
    // relan's extensions, which a stock peer ignores.
    kAbout,        // precedes each SESSION, and adds the application's GUID and the session's members
    kKnock,        // asks one host for admission to one session, with the joiner's key and proof
    kCatchUp,      // wraps one op of the roster (the existing players and groups) for a joiner
    kAdmit,        // grants a KNOCK, and lists the session's members
    kUnlink,       // removes a player from a group
    kDisband,      // destroys a group
    kIdle,         // answers HERE: the sender hosts no session
    kOffer,        // a joiner starts to prove its password
    kChallenge,    // the host answers an OFFER with its own proof
    kKey,          // a member's public key, in a roster
    kNewPassword,  // the host gives the members a changed password
    kAsk,          // a member asks for a place for one more player
    kGrant,        // grants an ASK
    kDeny,         // refuses an ASK
    kRelease,      // the member has used the place, or no longer wants it
    kRegroup,      // changes a group's names and data
    kPiece,        // a part of a message that is too large for kMessage, or that has flags
    kNest,         // adds a shortcut to one group to another group
    kUnnest,       // removes such a shortcut
    kEvict,        // the host asks a player's owner to destroy the player
    kPeek,         // asks a host for its players and groups, without joining
    kPreview,      // answers a PEEK
  };

  Kind kind = Kind::kHere;
  Index to = room::kEveryone;
  Index owner = room::kEveryone;  // a player's owner, or the session host that a KNOCK addresses
  Id id = 0;                      // the player or group concerned, or a message's sender
  Id other = 0;                   // a message's destination, or the group that `id` joins or leaves
  uint16_t key = 0;               // which of a player's data values kData sets. DirectPlay has only key 0
  uint32_t number = 0;            // a REFUSE's result, or the number of a join attempt or an ASK
  std::string name;               // or a password
  std::string long_name;
  Bytes data;
  Description description;
  uint32_t flags = 0;    // of a player, a group or a message
  uint32_t address = 0;  // a player's IPv4 address on the room's LAN, or zero

  [[nodiscard]] bool refers_to(Id subject) const { return id == subject || other == subject; }
  friend bool operator==(const Op&, const Op&) = default;
};

// The differences between DirectPlay and Activenet on the wire and in their limits.
struct Dialect {
  // An id is base + (the creator's index * stride) + counter, where first <= counter < stride.
  struct Ids {
    [[nodiscard]] Id make(Index creator, uint32_t counter) const { return base + creator * stride + counter; }
    [[nodiscard]] bool is_from(Index creator, Id id) const {
      return id >= make(creator, first) && id < make(creator, stride);
    }

    Id base;
    uint32_t stride;
    uint32_t first;
  };

  // The limits in bytes for an op with an extension. Other peers see a name's start, and no such data.
  struct Extended {
    size_t name;  // of a session, player or group
    size_t data;
    size_t message;
  };

  size_t column;       // selects this dialect's op codes in the layout table
  size_t number_size;  // bytes in an id or a player count
  Ids players;
  Ids groups;
  size_t max_session_name;
  size_t max_name;
  size_t max_password;
  size_t max_data;  // bytes in one data value of a player or group
  size_t max_keys;  // data values per player
  size_t max_groups;
  uint32_t wrong_password;  // wrong_password and session_full are result codes in REFUSE
  uint32_t session_full;
  // Bits of Description::flags. If migrate_flag is zero, a session always outlives its host.
  uint32_t migrate_flag;
  uint32_t closed_flag;
  bool reports_stock_roster;  // emit events for a stock host's roster, which arrives after the join
  Extended extended;
};

extern const Dialect kDirectPlay;
extern const Dialect kActivenet;

Bytes encode(const Dialect& dialect, const Op& op);
std::variant<Op, Drop> decode(const Dialect& dialect, ByteView payload);

}  // namespace relan::sessions
