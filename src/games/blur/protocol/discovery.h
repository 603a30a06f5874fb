// Finding games, on UDP 50001.
#pragma once

#include <variant>

#include "core/bytes/time.h"
#include "games/blur/protocol/address.h"

namespace relan::blur {

inline constexpr uint32_t kNetworkVersion = 0x0F000000;
inline constexpr uint16_t kPlaylistVersion = 11;
inline constexpr uint8_t kMaxPlayers = 20;
inline constexpr size_t kMaxNameLength = 16;

using Nonce = Block<8>;

struct Request {
  uint32_t network_version = kNetworkVersion;
  Nonce nonce{};
  uint32_t slots_needed = 1;
};

// The game leaks memory in the fields that have no name. They are kept, so that a reply encodes as it came.
struct Reply {
  static constexpr uint8_t kCustomRace = 2;

  // `text` is ASCII. This sets the record's id too.
  void set_name(std::string_view text);
  // In UTF-8, with nothing in it that a terminal would act on.
  [[nodiscard]] std::string shown_name() const;

  // A session that a broken network has split has one key and two hosts.
  [[nodiscard]] bool is_same_game(const Reply& other) const {
    return key.id == other.key.id && address == other.address;
  }

  uint32_t network_version = kNetworkVersion;
  Nonce nonce{};
  Block<4> at_14{};
  Block<8> player_id{};  // it starts with the address's id
  Block<8> record_id{};
  Block<8> at_28{0x00, 0xF8, 0x50, 0x20, 5};
  Block<2 * kMaxNameLength> name{};  // UTF-16
  Block<16> at_50{0, 0, 0x50, 0x20, 0, 0, 0, 1};
  SessionKey key;
  CommonAddress address;
  uint8_t max_players = 0;
  uint8_t players = 0;
  uint8_t at_93 = 0;
  uint32_t event = 0;
  uint16_t playlist_version = kPlaylistVersion;
  uint8_t flags = 0;
  Block<5> at_9b{};
};

// Why the game would not take a datagram, or not list a reply.
enum class Unlisted : uint8_t { kLength, kTitle, kType, kNonce, kLate, kListFull };

// As part of a sentence.
std::string_view describe(Unlisted why);

std::variant<Request, Reply, Unlisted> parse_discovery(ByteView datagram);
Bytes encode(const Request& request);
Bytes encode(const Reply& reply);

// So a full game is invisible. The version is for the asker to judge.
inline bool answers(const Reply& hosted, const Request& request) {
  return int64_t{hosted.max_players} - hosted.players >= request.slots_needed;
}

// Why the game would show a version error, or nothing.
std::optional<std::string> version_problem(const Reply& reply);

// One search, by the game's rules.
class Browser {
 public:
  static constexpr Duration kBrowseTime = std::chrono::seconds(2);
  static constexpr size_t kMaxListed = 10;

  struct Listing {
    Endpoint from;
    Reply reply;
  };

  Browser(const Entropy& entropy, uint32_t slots_needed, Time now)
      : request_{.nonce = draw<8>(entropy), .slots_needed = slots_needed}, end_(now + kBrowseTime) {}

  [[nodiscard]] const Request& request() const { return request_; }
  // A request is no fault, since everyone hears those. Nor is a copy of a listed reply.
  std::optional<Unlisted> handle_datagram(Endpoint from, ByteView datagram, Time now);

  [[nodiscard]] Time end() const { return end_; }
  [[nodiscard]] const std::vector<Listing>& listings() const { return listings_; }

 private:
  Request request_;
  Time end_;
  std::vector<Listing> listings_;
};

}  // namespace relan::blur
