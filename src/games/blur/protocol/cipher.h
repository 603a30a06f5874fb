// The protection of an association's Data.
#pragma once

#include "games/blur/protocol/drops.h"
#include "games/blur/protocol/packets.h"

namespace relan::blur {

// What other titles do differs in three places, and nobody has checked which way Blur takes. The first
// choice of each is the likelier.
struct Variants {
  static constexpr uint8_t kCount = 8;

  static constexpr Variants numbered(uint8_t number) {
    return {(number & 4) != 0, (number & 2) != 0, (number & 1) != 0};
  }

  // "K1 M1 T1"
  [[nodiscard]] std::string name() const {
    return {'K', key_without_secret ? '2' : '1', ' ', 'M', mac_with_size ? '2' : '1', ' ',
            'T', triple_des ? '2' : '1'};
  }

  friend bool operator==(Variants, Variants) = default;

  bool key_without_secret = false;
  bool mac_with_size = false;
  bool triple_des = false;
};

// The game's packet in `data`, if it was made with T1, for which the session's public id is enough.
Bytes unmask(const Data& data, const SessionKey::Id& session);

class Cipher {
 public:
  static constexpr size_t kMaxPacket = 1263;
  static constexpr uint32_t kReplayWindow = 32;

  // Without `only` it takes any variants, and sends with those that it first hears.
  Cipher(const Coordinate& shared, const SessionKey& session, std::optional<Variants> only);

  // `packet` starts with the size of its protected part, as a Fragment does.
  Bytes seal(Tag tag, ByteView packet, std::optional<Variants> chosen = {});
  // What it refuses changes nothing.
  std::variant<Bytes, Drop> open(Tag own_tag, const Data& data);

  // Of the last packet that it opened.
  [[nodiscard]] Variants heard() const { return heard_; }

 private:
  [[nodiscard]] const Block<24>& key(Variants variants) const {
    return keys_[variants.key_without_secret ? 1 : 0];
  }
  [[nodiscard]] std::optional<Variants> find_signer(const Data& data) const;
  [[nodiscard]] Bytes reveal(const Data& data, Variants variants, uint32_t sequence) const;

  std::array<Block<24>, 2> keys_;
  SessionKey::Id session_;
  bool detects_;
  Variants sending_;
  Variants heard_;
  uint32_t sent_ = 0;
  uint32_t highest_ = 0;
  uint32_t seen_ = 1;  // bit n is for highest_ - n. There is no packet 0
};

}  // namespace relan::blur
