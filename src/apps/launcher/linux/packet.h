// The Ethernet frames that cross the game's adapter.
#pragma once

#include <optional>
#include <variant>

#include "apps/launcher/linux/addresses.h"
#include "core/bytes/writer.h"

namespace relan::launcher::packet {

inline constexpr size_t kMtu = 65535;
inline constexpr size_t kEthernetSize = 14;
inline constexpr size_t kMaxFrame = kEthernetSize + kMtu;

struct ArpRequest {
  Ipv4 sender;
  Ipv4 target;
};

struct Udp {
  uint16_t source_port = 0;
  uint16_t destination_port = 0;
  ByteView data;
};

// The first segment of a TCP connection.
struct Syn {
  uint16_t source_port = 0;
  uint16_t destination_port = 0;
  uint32_t sequence = 0;
};

struct EchoRequest {
  ByteView data;  // starts with the identifier and the sequence number
};

struct Ip {
  Ipv4 source;
  Ipv4 destination;
  ByteView quote;  // what an ICMP error about this packet has to carry
  std::variant<std::monostate, Udp, Syn, EchoRequest> body;
};

// Gives monostate for whatever is malformed or of another kind. Checksums are not checked: the frame
// has crossed nothing but memory.
std::variant<std::monostate, ArpRequest, Ip> parse(ByteView frame);

// A whole frame, or its headers if the function takes `data`, which then follows them.
using Head = Writer<128>;

enum class Unreachable : uint8_t { kHost = 1, kNetworkProhibited = 9 };

// Each of these is for the adapter of the member at `game`.
Head arp_reply(Ipv4 game, const ArpRequest& request);
Head udp(Ipv4 game, Endpoint from, Endpoint to, ByteView data);
Head echo_reply(Ipv4 game, Ipv4 from, ByteView data);
Head unreachable(Ipv4 game, Unreachable code, ByteView quote);
Head refusal(Ipv4 game, Ipv4 from, const Syn& syn);

// What the game's adapter would send to make its address known.
Head arp_announcement(Ipv4 game);

}  // namespace relan::launcher::packet
