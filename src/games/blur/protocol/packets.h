// What crosses a peer socket: address probes, and the packets of bdDTLS.
#pragma once

#include <variant>

#include "games/blur/protocol/address.h"

namespace relan::blur {

inline constexpr size_t kMaxDatagram = 1288;

// Each end of an association chooses one, and the other's packets bear it.
using Tag = uint16_t;

struct Probe {
  [[nodiscard]] Bytes signed_part() const;

  bool is_answer = false;
  uint16_t version = 2;
  Block<10> mac{};  // only its maker can check it
  PeerId target = 0;
  Endpoint source;
  Endpoint destination;
};

struct Init {
  Tag initiator = 0;
  SessionKey::Id session{};
};

// It is also the cookie, which the initiator gives back.
struct InitAck {
  [[nodiscard]] Bytes signed_part() const;

  Tag tag = 0;
  uint32_t timestamp = 0;
  Block<4> signature{};
  Tag responder = 0;
  Tag responder_again = 0;
  Tag initiator = 0;
  std::array<Tag, 2> ties{};  // the responder's earlier tag, and its peer's
  Endpoint seen;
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

struct Error {
  static constexpr uint8_t kBadSession = 0;

  Tag tag = 0;
  uint8_t code = kBadSession;
  SessionKey::Id session{};
};

struct Data {
  // Of the part that is transformed, which comes first in `body`.
  [[nodiscard]] size_t padded_size() const { return (size_t{size} + 7) / 8 * 8; }

  Tag tag = 0;
  uint16_t counter = 0;
  Block<8> mac{};
  uint16_t size = 0;
  ByteView body;
};

using Packet = std::variant<Probe, Init, InitAck, CookieEcho, CookieAck, Error, Data>;

// It checks lengths and versions, and not whether a key is on the curve.
std::optional<Packet> parse_packet(ByteView datagram);
Bytes encode(const Packet& packet);

}  // namespace relan::blur
