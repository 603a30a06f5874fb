// Packets between Blur peers: address probes, and bdDTLS. bdDTLS is the secure transport of Demonware, Blur's
// network library. It has an SCTP-style cookie handshake, and is not standard DTLS.
#pragma once

#include <variant>

#include "games/blur/protocol/address.h"

namespace relan::blur {

inline constexpr size_t kMaxDatagram = 1288;

// Verification tag, as in SCTP. Each end chooses a tag, and packets sent to that end must carry it.
using Tag = uint16_t;

// Tests whether a peer is reachable at one of its advertised addresses. The peer echoes it as the answer.
struct Probe {
  [[nodiscard]] Bytes signed_part() const;

  bool is_answer = false;
  uint16_t version = 2;
  Block<10> mac{};  // only the probe's sender can verify the MAC
  PeerId target = 0;
  Endpoint source;
  Endpoint destination;
};

// The handshake is Init, InitAck, CookieEcho, CookieAck. A field named `tag` holds the receiver's tag.
struct Init {
  Tag initiator = 0;
  SessionKey::Id session{};
};

// Also serves as the cookie, which the initiator returns in CookieEcho.
struct InitAck {
  [[nodiscard]] Bytes signed_part() const;

  Tag tag = 0;
  uint32_t timestamp = 0;  // seconds, on the responder's clock
  Block<4> signature{};    // a truncated HMAC of signed_part()
  Tag responder = 0;
  Tag responder_again = 0;  // the wire format repeats the tag
  Tag initiator = 0;
  std::array<Tag, 2> ties{};  // SCTP's tie-tags: the existing association's local and peer tags
  Endpoint seen;              // the source of the Init
  SessionKey::Id session{};
};

struct CookieEcho {
  Tag tag = 0;
  InitAck cookie;
  CommonAddress address;
  SessionKey::Id session{};
  PublicKey key;
};

struct CookieAck {
  Tag tag = 0;
  PublicKey key;
  SessionKey::Id session{};
};

struct DtlsError {
  static constexpr uint8_t kBadSession = 0;  // the session ID is unknown

  Tag tag = 0;
  uint8_t code = kBadSession;
  SessionKey::Id session{};
};

struct DataPacket {
  // Size of the encrypted part, which comes first in `body`.
  [[nodiscard]] size_t padded_size() const { return (size_t{size} + 7) / 8 * 8; }

  Tag tag = 0;
  uint16_t counter = 0;  // low 16 bits of the sequence number
  Block<8> mac{};
  uint16_t size = 0;  // of the encrypted part, before padding
  ByteView body;
};

using PeerPacket = std::variant<Probe, Init, InitAck, CookieEcho, CookieAck, DtlsError, DataPacket>;

// Checks lengths and versions, but not that a key is on the curve.
std::optional<PeerPacket> parse_packet(ByteView datagram);
Bytes encode(const PeerPacket& packet);

}  // namespace relan::blur
