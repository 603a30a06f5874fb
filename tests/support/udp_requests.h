#pragma once

#include "core/room/udp_relay.h"
#include "support/bytes.h"

namespace relan::test {

// Builds one member's authentic packets for the relay's UDP port.
struct UdpRequester {
  UdpRequester(uint64_t id, uint64_t room, room::Index index)
      : member{id, room, index, {crypto::Key(noise(32, 2 * id)), crypto::Key(noise(32, 2 * id + 1))}} {}

  Bytes request(room::UdpType type, ByteView body) {
    const Bytes start =
        join({Writer<17>().u8(static_cast<uint8_t>(type)).u64(member.id).u64(counter).view(), body});
    Bytes tag(crypto::kTagSize);
    crypto::seal(member.keys.to_relay, counter++, start, tag);
    return join({start, tag});
  }
  Bytes bind(ByteView cookie) { return request(room::UdpType::kBind, join({cookie, Bytes(11)})); }
  Bytes forward(room::Index to, ByteView message) {
    return request(room::UdpType::kForward, join({{&to, 1}, message}));
  }

  // Takes the ADDRESS that answers the last request.
  [[nodiscard]] Bytes read_cookie(ByteView packet) const {
    Bytes plain(IpEndpoint::kWireSize + 8 + 1);
    require(crypto::open(member.keys.to_client, counter - 1, {}, packet.subspan(9), plain));
    return copy(ByteView(plain).subspan(IpEndpoint::kWireSize, 8));
  }

  room::UdpMember member;
  uint64_t counter = 0;
};

}  // namespace relan::test
