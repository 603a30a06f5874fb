// Parses and encodes IPX packets, as DOSBox tunnels them in UDP datagrams.
#pragma once

#include <optional>

#include "core/bytes/address.h"
#include "core/bytes/bytes.h"

namespace relan::ipx {

inline constexpr size_t kHeaderSize = 30;
inline constexpr uint16_t kEchoSocket = 2;                // used for registrations and DOSBox's pings
inline constexpr uint64_t kEveryNode = 0xFFFF'FFFF'FFFF;  // the broadcast node address

struct Address {
  uint32_t network = 0;
  uint64_t node = 0;  // 48 bits
  uint16_t socket = 0;

  friend bool operator==(Address, Address) = default;
};

struct IpxPacket {
  // Whether this is a DOSBox client's request to the server for a node address.
  [[nodiscard]] bool is_registration() const { return to.socket == kEchoSocket && to.node == 0; }

  uint8_t type = 0;
  Address to;
  Address from;
  ByteView data;
};

std::optional<IpxPacket> parse(ByteView datagram);
// `packet.data` must not exceed 65,505 bytes.
Bytes encode(const IpxPacket& packet);

}  // namespace relan::ipx
