// An IPX packet with its header, as DOSBox puts it in a UDP datagram.
#pragma once

#include <optional>

#include "core/bytes/address.h"
#include "core/bytes/bytes.h"

namespace relan::ipx {

inline constexpr size_t kHeaderSize = 30;
// Of registrations and of DOSBox's pings.
inline constexpr uint16_t kEchoSocket = 2;
inline constexpr uint64_t kEveryNode = 0xFFFF'FFFF'FFFF;

struct Address {
  uint32_t network = 0;
  uint64_t node = 0;  // 48 bits
  uint16_t socket = 0;

  friend bool operator==(Address, Address) = default;
};

struct Packet {
  [[nodiscard]] bool is_registration() const { return to.socket == kEchoSocket && to.node == 0; }

  uint8_t type = 0;
  Address to;
  Address from;
  ByteView data;
};

std::optional<Packet> parse(ByteView datagram);
// Its data is no more than 65,505 bytes.
Bytes encode(const Packet& packet);

}  // namespace relan::ipx
