// The bodies of the session's messages. Blur's are unknown, so all of these are our own, and a real game
// understands none of them. Only the numbers of the types, and the sizes on the wire, follow the game.
#pragma once

#include "games/blur/protocol/discovery.h"

namespace relan::blur {

// Those without a structure below have no body that is read.
enum class Type : uint8_t {
  kAck = 0x01,  // the next reliable fragment that is wanted (2)
  kKeepAlive = 0x02,
  kJoin = 0x03,       // kMessagesVersion, then the name
  kRefusal = 0x04,    // a Refusal
  kRoster = 0x05,     // a Roster
  kHeartbeat = 0x0A,  // Dropped
  kMigration = 0x0B,  // a Roster, from whoever takes over
  kRaceSetup = 0x10,
  kCar = 0x17,
  kLobby = 0x1C,
  kRaceStart = 0x1E,  // a Stage
  kRaceFlow = 0x1F,   // a Stage
  // The game has no such types, so it cannot take the doctor's question for something else.
  kWhoHosts = 0x40,  // a host answers a player with kMigration, and a stranger with kRoster
  kProgress = 0x41,  // a Progress, to the host
};

inline constexpr uint8_t kMessagesVersion = 1;

// These give the datagrams that were captured: 40; 1048 three times and 80; 72; and 80 bytes.
inline constexpr size_t kLobbySize = 12;
inline constexpr size_t kRaceSetupSize = 3 * 1024 + 52;
inline constexpr size_t kCarSize = 44;
inline constexpr size_t kRaceHeartbeatSize = 52;

enum class Refusal : uint8_t { kVersion, kFull, kStarted };
enum class Phase : uint8_t { kLobby, kLoading, kRacing, kOver };
enum class Progress : uint8_t { kConnecting, kInLobby, kLoading, kLoaded, kRacing, kFinished };

inline bool is_valid_name(std::string_view name) {
  return !name.empty() && name.size() <= kMaxNameLength &&
         std::ranges::all_of(name, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

// Nothing unless the first byte is one of its values.
template <typename Enum>
std::optional<Enum> read_choice(LittleReader& reader, Enum last) {
  const uint8_t value = reader.u8();
  return reader.ok() && value <= static_cast<uint8_t>(last) ? std::optional(static_cast<Enum>(value))
                                                            : std::nullopt;
}

struct Stage {
  static std::optional<Stage> read(LittleReader& reader) {
    const auto now = read_choice(reader, Phase::kOver);
    const Stage stage{now.value_or(Phase::kLobby), reader.u16(), reader.u16(), reader.u8(), reader.u8()};
    return now && reader.ok() && stage.max_players <= kMaxPlayers ? std::optional(stage) : std::nullopt;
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
  uint8_t start_with = 10;  // players
};

struct Player {
  uint8_t slot = 0;
  uint32_t arrival = 0;    // it rises with each join
  bool is_meshed = false;  // it has heard from everyone who was there before it
  CommonAddress address;
  std::string name;
  PeerId id = address.id();
};

struct Roster {
  // No two players have one slot or identity.
  static std::optional<Roster> parse(ByteView body) {
    LittleReader reader(body);
    LittleReader head(reader.bytes(kLobbySize));
    const auto read = Stage::read(head);
    Roster roster{read.value_or(Stage())};
    while (read && reader.remaining() > 0) {
      Player player{reader.u8(), reader.u32(), reader.u8() != 0, CommonAddress::read(reader),
                    std::string(text_of(reader.blob(kMaxNameLength)))};
      if (player.slot >= kMaxPlayers || !is_valid_name(player.name) || roster.find(player.id) != nullptr ||
          std::ranges::count(roster.players, player.slot, &Player::slot) > 0)
        return std::nullopt;
      roster.players.push_back(std::move(player));
    }
    return read && reader.ok() ? std::optional(std::move(roster)) : std::nullopt;
  }

  [[nodiscard]] Bytes encode() const {
    Bytes body = stage.encode();
    LittleWriter writer(body);
    for (const Player& player : players) {
      player.address.write(writer.u8(player.slot).u32(player.arrival).u8(player.is_meshed ? 1 : 0));
      writer.blob(bytes_of(player.name));
    }
    return body;
  }

  [[nodiscard]] const Player* find(PeerId id) const {
    const auto found = std::ranges::find(players, id, &Player::id);
    return found == players.end() ? nullptr : &*found;
  }

  Stage stage;
  std::vector<Player> players;
};

// The arrivals of the players that the sender has dropped: four bytes each, and zeros after them.
struct Dropped {
  static Dropped parse(ByteView body) {
    Dropped dropped;
    LittleReader reader(body);
    for (uint32_t next = reader.u32(); next != 0 && dropped.arrivals.size() < kMaxPlayers;
         next = reader.u32())
      dropped.arrivals.push_back(next);
    return dropped;
  }

  [[nodiscard]] Bytes encode(size_t least_size) const {
    Bytes body;
    for (const uint32_t arrival : arrivals) LittleWriter(body).u32(arrival);
    body.resize(std::max(body.size(), least_size));
    return body;
  }

  std::vector<uint32_t> arrivals;
};

}  // namespace relan::blur
