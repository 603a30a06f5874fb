// Babo's wire messages. Each is a C struct of the original game, with fixed field offsets and padding.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "core/bytes/little_endian.h"
#include "games/babo/rules/arithmetic.h"

namespace relan::babo {

inline constexpr uint32_t kVersion = 21100;

enum class Id : uint16_t {
  kNone = 0,
  // To the server
  kPong = 1,
  kSpawnRequest = 2,
  kShoot = 3,
  kVersionAccepted = 4,  // carries the game's password, and requests the whole state
  kPickupRequest = 5,
  kAdminLogin = 6,
  kBallot = 7,  // a yes or no in the current vote
  kMapListRequest = 8,
  kMapRequest = 209,
  kChecksumReply = 405,
  // Both ways
  kSound = 115,
  kConsole = 126,
  kPlayerInfo = 201,
  kChat = 202,
  kTeam = 203,
  kPosition = 204,
  kRename = 205,
  kProjectile = 206,
  kSecondary = 207,  // a player uses the secondary weapon
  kVote = 208,       // starts a vote
  kSkin = 212,
  // From the server
  kNewPlayer = 101,
  kServerInfo = 102,
  kPlayerLeft = 104,
  kPlayerState = 105,
  kPing = 106,
  kPlayersPing = 107,  // one player's RTT, in frames
  kSpawn = 108,
  kVariable = 109,
  kShot = 110,  // the path of one bullet
  kDeleteProjectile = 111,
  kExplosion = 113,
  kHit = 114,
  kServerVersion = 116,
  kClocks = 117,  // the frame number, and the match and round time left
  kFlagChange = 118,
  kFlagDropped = 119,
  kFlags = 120,
  kRoundState = 121,
  kModeReset = 122,
  kMapChange = 123,
  kPickedUp = 124,
  kFlameSticks = 125,
  kAdminAccepted = 127,
  kBalanceWarning = 128,
  kVoteCount = 130,
  kVoteResult = 131,
  kMapChunk = 210,
  kMapName = 211,
  kChecksumChallenge = 404,
  kBotPlaced = 1001,  // a nuke or mini bot is deployed
  kBotPosition = 1002,
};

// Returns the payload size. Zero for kConsole, whose size varies, and for an unknown ID.
constexpr size_t size_of(Id id) {
  constexpr std::array<std::pair<uint16_t, uint16_t>, 49> kSizes{
      // {ID, size} pairs
      {{204, 32}, {107, 4},  {117, 12},  {1, 1},    {2, 19},   {3, 16},    {4, 17},    {5, 1},    {6, 66},
       {7, 2},    {8, 2},    {209, 20},  {405, 8},  {115, 6},  {201, 122}, {202, 131}, {203, 2},  {205, 33},
       {206, 20}, {207, 1},  {208, 81},  {212, 17}, {101, 8},  {102, 32},  {104, 1},   {105, 96}, {106, 1},
       {108, 26}, {109, 80}, {110, 20},  {111, 4},  {113, 32}, {114, 12},  {116, 4},   {118, 3},  {119, 16},
       {120, 28}, {121, 2},  {122, 1},   {123, 17}, {124, 3},  {125, 4},   {130, 2},   {131, 1},  {210, 252},
       {211, 16}, {404, 8},  {1001, 14}, {1002, 28}}};
  for (const auto& [number, size] : kSizes) {
    if (number == static_cast<uint16_t>(id)) return size;
  }
  return 0;
}

// The original game marks these messages as unreliable (channel 1). The transport ignores the mark.
constexpr uint8_t channel_of(Id id) {
  return id == Id::kPlayersPing || id == Id::kClocks || id == Id::kPosition || id == Id::kBotPosition ? 1 : 0;
}

// Builds a little-endian message by field offset. Unset bytes are zero, and integers are truncated to fit.
// word() is 16 bits, dword() 32, and real() a float. words() and bytes() store a Vec times `scale`.
class GameMessage {
 public:
  static constexpr size_t kMaxSize = 252;

  explicit GameMessage(Id id) : GameMessage(id, size_of(id)) {}
  GameMessage(Id id, size_t size) : id_(id), size_(size) { std::ranges::fill(space(0, size), 0); }

  template <typename Number>
  GameMessage& byte(size_t at, Number value) {
    return number(at, static_cast<uint32_t>(value), 1);
  }
  GameMessage& word(size_t at, int value) { return number(at, static_cast<uint32_t>(value), 2); }
  template <typename Number>
  GameMessage& dword(size_t at, Number value) {
    return number(at, static_cast<uint32_t>(value), 4);
  }
  GameMessage& real(size_t at, float value) { return dword(at, std::bit_cast<uint32_t>(value)); }

  GameMessage& reals(size_t at, Vec v) { return real(at, v.x).real(at + 4, v.y).real(at + 8, v.z); }
  GameMessage& words(size_t at, Vec v, float scale) { return scaled(at, v * scale, 2); }
  GameMessage& bytes(size_t at, Vec v, float scale) { return scaled(at, v * scale, 1); }

  GameMessage& copy(size_t at, ByteView data) {
    std::ranges::copy(data, space(at, data.size()).begin());
    return *this;
  }
  // Truncates `data` to leave room for the terminating NUL.
  GameMessage& text(size_t at, size_t size, std::string_view data) {
    return copy(at, bytes_of(data.substr(0, size - 1)));
  }

  [[nodiscard]] Id id() const { return id_; }
  [[nodiscard]] ByteView view() const { return ByteView(buffer_).first(size_); }

 private:
  MutableBytes space(size_t at, size_t size) { return MutableBytes(buffer_).first(size_).subspan(at, size); }

  GameMessage& number(size_t at, uint32_t value, size_t width) {
    for (uint8_t& out : space(at, width)) {
      out = static_cast<uint8_t>(value);
      value >>= 8;
    }
    return *this;
  }

  GameMessage& scaled(size_t at, Vec v, size_t width) {
    for (size_t axis = 0; axis < 3; ++axis)
      number(at + axis * width, static_cast<uint32_t>(truncated(v[axis])), width);
    return *this;
  }

  Id id_;
  size_t size_;
  // NOLINTNEXTLINE(*-member-init): zeroing the whole buffer would double the time of a frame.
  std::array<uint8_t, kMaxSize> buffer_;
};

// Reads the field types that GameMessage writes. Integers are signed. Reads past the end return zeros.
class FieldReader {
 public:
  explicit FieldReader(ByteView payload) : payload_(payload) {}

  [[nodiscard]] int byte(size_t at) const { return static_cast<int8_t>(from(at).u8()); }
  [[nodiscard]] int word(size_t at) const { return static_cast<int16_t>(from(at).u16()); }
  [[nodiscard]] int32_t dword(size_t at) const { return static_cast<int32_t>(from(at).u32()); }
  [[nodiscard]] float real(size_t at) const { return std::bit_cast<float>(dword(at)); }

  [[nodiscard]] Vec words(size_t at, float scale) const {
    return point(word(at), word(at + 2), word(at + 4)) / scale;
  }
  [[nodiscard]] Vec bytes(size_t at, float scale) const {
    return point(byte(at), byte(at + 1), byte(at + 2)) / scale;
  }

  [[nodiscard]] ByteView view(size_t at, size_t size) const {
    const ByteView rest = from(at).rest();
    return rest.first(std::min(size, rest.size()));
  }
  // Returns the text up to the first NUL, at most `size` - 1 bytes.
  [[nodiscard]] std::string_view text(size_t at, size_t size) const {
    const std::string_view all = text_of(view(at, size - 1));
    return all.substr(0, all.find('\0'));
  }

 private:
  static Vec point(int x, int y, int z) {
    return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  }
  [[nodiscard]] LittleReader from(size_t at) const {
    return LittleReader(payload_.subspan(std::min(at, payload_.size())));
  }

  ByteView payload_;
};

// A packet of baboNet, the original game's network library. Each packet is one WebSocket message.
struct NetFrame {
  static constexpr size_t kHeaderSize = 4;
  static constexpr size_t kMaxPayload = 64 * kKiB;

  static std::optional<NetFrame> parse(ByteView message) {
    LittleReader reader(message);
    const NetFrame packet{static_cast<Id>(reader.u16()), static_cast<uint8_t>(reader.u16()), reader.rest()};
    return reader.ok() && packet.payload.size() <= kMaxPayload ? std::optional(packet) : std::nullopt;
  }

  [[nodiscard]] std::array<uint8_t, kHeaderSize> header() const {
    return {static_cast<uint8_t>(id), static_cast<uint8_t>(static_cast<uint16_t>(id) >> 8), channel, 0};
  }

  Id id{};
  uint8_t channel = 0;
  ByteView payload;
};

// Returns the message with its NetFrame header, as a client sends it.
inline Bytes framed(const GameMessage& message) {
  Bytes bytes;
  LittleWriter(bytes).bytes(NetFrame{message.id()}.header()).bytes(message.view());
  return bytes;
}

}  // namespace relan::babo
