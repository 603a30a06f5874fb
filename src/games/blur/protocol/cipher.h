// Authenticates and encrypts the Data packets of one association (peer connection), and rejects replays.
#pragma once

#include "games/blur/protocol/drops.h"
#include "games/blur/protocol/packets.h"

namespace relan::blur {

// Games that use Demonware, Blur's network library, differ in the key (K), the MAC (M) and the transform (T).
// Blur's choices are unverified. False selects the likelier variant, number 1, and true selects number 2.
struct Variants {
  static constexpr uint8_t kCount = 8;

  static constexpr Variants numbered(uint8_t number) {
    return {(number & 4) != 0, (number & 2) != 0, (number & 1) != 0};
  }

  // Such as "K1 M1 T1".
  [[nodiscard]] std::string name() const {
    return {'K', key_without_secret ? '2' : '1', ' ', 'M', mac_with_size ? '2' : '1', ' ',
            'T', triple_des ? '2' : '1'};
  }

  friend bool operator==(Variants, Variants) = default;

  bool key_without_secret = false;  // K2: the key hashes zeros in place of the session's secret
  bool mac_with_size = false;       // M2: the MAC covers the size field
  bool triple_des = false;          // T2: 3DES, in place of XOR with the session ID
};

// Returns the plaintext of a T1 packet, which needs only the session's public ID.
Bytes unmask(const DataPacket& data, const SessionKey::Id& session);

class DataCipher {
 public:
  static constexpr size_t kMaxPacket = 1263;
  static constexpr uint32_t kReplayWindow = 32;

  // `shared` is the handshake's ECDH secret. `only` fixes the variants. Without `only`, all variants are
  // accepted, and sending uses those of the first valid packet received.
  DataCipher(const Coordinate& shared, const SessionKey& session, std::optional<Variants> only);

  // Returns the datagram to send. `packet` starts with the 16-bit size of the part to encrypt, as a Fragment
  // does. `tag` is the receiver's. `chosen` overrides the variants for this packet.
  Bytes seal(Tag tag, ByteView packet, std::optional<Variants> chosen = {});
  // Returns the plaintext, or the reason for rejection. A rejected packet changes no state.
  std::variant<Bytes, Drop> open(Tag own_tag, const DataPacket& data);

  // The variants of the last packet that open() accepted.
  [[nodiscard]] Variants last_variants() const { return received_; }

 private:
  [[nodiscard]] const Block<24>& key(Variants variants) const {
    return keys_[variants.key_without_secret ? 1 : 0];
  }
  [[nodiscard]] std::optional<Variants> match_mac(const DataPacket& data) const;
  [[nodiscard]] Bytes decrypt(const DataPacket& data, Variants variants, uint32_t sequence) const;

  std::array<Block<24>, 2> keys_;  // for K1 and K2
  SessionKey::Id session_;
  bool detects_;  // no variants were fixed
  Variants sending_;
  Variants received_;
  uint32_t sent_ = 0;     // the last sequence number sent
  uint32_t highest_ = 0;  // the highest sequence number accepted
  uint32_t seen_ = 1;     // replay bitmap: bit n is sequence number highest_ - n. Numbers start at 1
};

}  // namespace relan::blur
