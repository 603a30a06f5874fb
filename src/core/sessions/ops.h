// The operations of a session, and the two ways of writing them. docs/contributors/protocol.md has the bytes.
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
// Of a player or a group. Zero is the system as a sender, and all players as a destination.
using Id = uint32_t;

inline constexpr size_t kMaxMessage = 65520;

struct Description {
  uint32_t flags = 0;
  Guid instance{};
  uint32_t max_players = 0;  // zero for no limit
  uint32_t players = 0;
  std::string name;
  bool has_password = false;
  std::array<uint32_t, 4> user{};
  Guid application{};  // zeros from a stock host

  friend bool operator==(const Description&, const Description&) = default;
};

// Each kind uses the fields that its layout names.
struct Op {
  enum class Kind : uint8_t {
    kHere,
    kSession,
    kJoin,
    kAccept,
    kRefuse,
    kPlayer,
    kGone,
    kData,
    kMessage,
    kLeave,
    kGroup,
    kLink,
    // A stock peer ignores these.
    kAbout,
    kPassword,
    kKnock,
    kCatchUp,
    kAdmit,
    kUnlink,
    kDisband,
    kRegroup,
  };

  Kind kind = Kind::kHere;
  Index to = room::kEveryone;
  Index owner = room::kEveryone;  // of a player, or the host that a knock is for
  Id id = 0;
  Id other = 0;  // a message's destination, or a link's group
  uint16_t key = 0;
  uint32_t number = 0;  // a result, or what tells one attempt to join from another
  std::string name;     // or a password
  std::string long_name;
  Bytes data;
  Description description;

  friend bool operator==(const Op&, const Op&) = default;
};

// All that differs between DirectPlay and Activenet below their APIs.
struct Dialect {
  struct Layout {
    uint8_t code;
    Op::Kind kind;
    std::string_view fields;  // a letter for each: see ops.cpp
  };

  // An id is `base`, plus the maker's index times `stride`, plus a counter from `first` up to the stride.
  struct Ids {
    [[nodiscard]] Id make(Index maker, uint32_t counter) const { return base + maker * stride + counter; }
    [[nodiscard]] bool is_from(Index maker, Id id) const {
      return id >= make(maker, first) && id < make(maker, stride);
    }

    Id base;
    uint32_t stride;
    uint32_t first;
  };

  std::span<const Layout> layouts;
  size_t number_size;  // of ids and player counts
  Ids players;
  Ids groups;
  size_t max_session_name;
  size_t max_name;
  size_t max_password;
  size_t max_data;
  size_t max_keys;
  size_t max_groups;
  uint32_t wrong_password;  // REFUSE's results
  uint32_t no_room;
  // Flags of the description. Without the first, a session always outlives its host.
  uint32_t migrate_flag;
  uint32_t closed_flag;
  bool tells_of_catch_up;  // that of a stock host, which comes when the game has already joined
};

extern const Dialect kDirectPlay;
extern const Dialect kActivenet;

Bytes encode(const Dialect& dialect, const Op& op);
std::variant<Op, Drop> decode(const Dialect& dialect, ByteView payload);

}  // namespace relan::sessions
