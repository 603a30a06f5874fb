// Messages between the players of a race. Blur's message bodies are unknown, so relan defines its own, and
// the real game cannot read them. Only the type numbers and the sizes on the wire follow Blur.
#pragma once

#include "games/blur/protocol/discovery.h"

namespace relan::blur {

// Each comment names the message's body. Where there is no comment, receivers ignore the body.
enum class MessageId : uint8_t {
  kAck = 0x01,  // the next expected sequence number (2 bytes)
  kKeepAlive = 0x02,
  kJoin = 0x03,       // kMessagesVersion, then the name
  kRefusal = 0x04,    // a JoinRefusal
  kRoster = 0x05,     // a RaceRoster
  kHeartbeat = 0x0A,  // a DroppedList
  kMigration = 0x0B,  // a RaceRoster, from the player that takes over as host
  kRaceSetup = 0x10,
  kCar = 0x17,
  kLobby = 0x1C,
  kRaceStart = 0x1E,  // a RaceState
  kRaceFlow = 0x1F,   // a RaceState
  // Added by relan. These numbers are not known from Blur, so the game should not misread such a message.
  kWhoHosts = 0x40,  // the host replies to a player with kMigration, and to anyone else with kRoster
  kProgress = 0x41,  // a Progress, to the host
};

inline constexpr uint8_t kMessagesVersion = 1;

// Body sizes that reproduce the datagram sizes captured from Blur.
inline constexpr size_t kLobbySize = 12;                 // a datagram of 40 bytes
inline constexpr size_t kRaceSetupSize = 3 * 1024 + 52;  // three of 1048 bytes, and one of 80
inline constexpr size_t kCarSize = 44;                   // 72 bytes
inline constexpr size_t kRaceHeartbeatSize = 52;         // 80 bytes

enum class JoinRefusal : uint8_t { kVersion, kFull, kStarted };
enum class Phase : uint8_t { kLobby, kLoading, kRacing, kOver };  // of the whole race
// How far one player has got. kConnecting lasts until it has heard from every earlier player.
enum class Progress : uint8_t { kConnecting, kInLobby, kLoading, kLoaded, kRacing, kFinished };

inline bool is_valid_name(std::string_view name) {
  return !name.empty() && name.size() <= kMaxNameLength &&
         std::ranges::all_of(name, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

// Reads a one-byte enum. Returns nullopt if the byte is missing or above `last`.
template <typename Enum>
std::optional<Enum> read_enum(LittleReader& reader, Enum last) {
  const uint8_t value = reader.u8();
  return reader.ok() && value <= static_cast<uint8_t>(last) ? std::optional(static_cast<Enum>(value))
                                                            : std::nullopt;
}

struct RaceState {
  static std::optional<RaceState> read(LittleReader& reader) {
    const auto current = read_enum(reader, Phase::kOver);
    const RaceState race{current.value_or(Phase::kLobby), reader.u16(), reader.u16(), reader.u8(),
                         reader.u8()};
    return current && reader.ok() && race.max_players <= kMaxPlayers ? std::optional(race) : std::nullopt;
  }

  [[nodiscard]] Bytes encode() const {
    Bytes body;
    LittleWriter writer(body);
    writer.u8(static_cast<uint8_t>(phase)).u16(load_seconds).u16(race_seconds).u8(max_players).u8(start_with);
    body.resize(kLobbySize);
    return body;
  }

  Phase phase = Phase::kLobby;
  uint16_t load_seconds = 45;
  uint16_t race_seconds = 60;
  uint8_t max_players = 10;
  uint8_t start_with = 10;  // the race starts once this many players are in the lobby
};

struct Racer {
  uint8_t slot = 0;        // the lowest number that was free when the player joined
  uint32_t arrival = 0;    // join counter, which increases with each join
  bool is_meshed = false;  // has received a message from every earlier player
  CommonAddress address;
  std::string name;
  PeerId id = address.id();
};

struct RaceRoster {
  // Returns nullopt if the body is malformed, or if two players share a slot or an ID.
  static std::optional<RaceRoster> parse(ByteView body) {
    LittleReader reader(body);
    LittleReader head(reader.bytes(kLobbySize));
    const auto read = RaceState::read(head);
    RaceRoster roster{read.value_or(RaceState())};
    while (read && reader.remaining() > 0) {
      Racer player{reader.u8(), reader.u32(), reader.u8() != 0, CommonAddress::read(reader),
                   std::string(text_of(reader.blob(kMaxNameLength)))};
      if (player.slot >= kMaxPlayers || !is_valid_name(player.name) || roster.find(player.id) != nullptr ||
          std::ranges::count(roster.players, player.slot, &Racer::slot) > 0)
        return std::nullopt;
      roster.players.push_back(std::move(player));
    }
    return read && reader.ok() ? std::optional(std::move(roster)) : std::nullopt;
  }

  [[nodiscard]] Bytes encode() const {
    Bytes body = race.encode();
    LittleWriter writer(body);
    for (const Racer& player : players) {
      player.address.write(writer.u8(player.slot).u32(player.arrival).u8(player.is_meshed ? 1 : 0));
      writer.blob(bytes_of(player.name));
    }
    return body;
  }

  [[nodiscard]] std::string occupancy() const {
    return std::to_string(players.size()) + "/" + std::to_string(race.max_players);
  }

  [[nodiscard]] const Racer* find(PeerId id) const {
    const auto found = std::ranges::find(players, id, &Racer::id);
    return found == players.end() ? nullptr : &*found;
  }

  RaceState race;
  std::vector<Racer> players;
};

// Racer::arrival of the players that the sender has dropped: four bytes each, then zero padding.
struct DroppedList {
  static DroppedList parse(ByteView body) {
    DroppedList dropped;
    LittleReader reader(body);
    for (uint32_t next = reader.u32(); next != 0 && dropped.arrivals.size() < kMaxPlayers;
         next = reader.u32())
      dropped.arrivals.push_back(next);
    return dropped;
  }

  [[nodiscard]] Bytes encode(size_t min_size) const {
    Bytes body;
    for (const uint32_t arrival : arrivals) LittleWriter(body).u32(arrival);
    body.resize(std::max(body.size(), min_size));
    return body;
  }

  std::vector<uint32_t> arrivals;
};

}  // namespace relan::blur
