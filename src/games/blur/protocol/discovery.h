// LAN discovery on UDP 50001: the request and reply formats, and the game's rules for listing replies.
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

struct LanRequest {
  uint32_t network_version = kNetworkVersion;
  Nonce nonce{};
  uint32_t slots_needed = 1;  // free player slots; with 0, full games reply too
};

// Fields at_XX have no known meaning, and are named by hex offset. Blur leaves uninitialised memory in some.
// They are kept so that parsing and encoding a reply reproduces its bytes.
struct LanReply {
  static constexpr uint8_t kCustomRace = 2;  // a bit of `flags`

  // `text` must be ASCII. Also sets record_id, which is a hash of the name.
  void set_name(std::string_view text);
  // Returns the name in UTF-8, with control characters replaced so that it is safe to print.
  [[nodiscard]] std::string display_name() const;

  // Compares the addresses too: after a network partition, a session has one key and two hosts.
  [[nodiscard]] bool is_same_game(const LanReply& other) const {
    return key.id == other.key.id && address == other.address;
  }

  uint32_t network_version = kNetworkVersion;
  Nonce nonce{};
  Block<4> at_14{};
  Block<8> player_id{};  // starts with address.id()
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
  uint8_t flags = 0;  // see kCustomRace
  Block<5> at_9b{};
};

// Why Blur would reject a discovery datagram, or leave a reply out of its list.
enum class ReplyFault : uint8_t { kLength, kTitle, kType, kNonce, kLate, kListFull };

// Returns a clause for use in a message.
std::string_view describe(ReplyFault why);

std::variant<LanRequest, LanReply, ReplyFault> parse_discovery(ByteView datagram);
Bytes encode(const LanRequest& request);
Bytes encode(const LanReply& reply);

// A host replies only if it has enough free slots, so a full game is invisible. The host ignores versions.
inline bool should_answer(const LanReply& hosted, const LanRequest& request) {
  return int64_t{hosted.max_players} - hosted.players >= request.slots_needed;
}

// Returns why Blur would show a version error, or nullopt if the versions match.
std::optional<std::string> version_problem(const LanReply& reply);

// Collects the replies to one discovery request, with Blur's limits on time and count.
class LanBrowser {
 public:
  static constexpr Duration kBrowseTime = std::chrono::seconds(2);
  static constexpr size_t kMaxListed = 10;

  struct Listing {
    Endpoint from;
    LanReply reply;
  };

  LanBrowser(const Entropy& entropy, uint32_t slots_needed, Time now)
      : request_{.nonce = random_block<8>(entropy), .slots_needed = slots_needed}, end_(now + kBrowseTime) {}

  [[nodiscard]] const LanRequest& request() const { return request_; }
  // Returns why a reply was not listed. Returns nullopt for a listed reply, a duplicate or a request.
  std::optional<ReplyFault> handle_datagram(Endpoint from, ByteView datagram, Time now);

  [[nodiscard]] Time end() const { return end_; }
  [[nodiscard]] const std::vector<Listing>& listings() const { return listings_; }

 private:
  LanRequest request_;
  Time end_;
  std::vector<Listing> listings_;
};

}  // namespace relan::blur
