// Parses and builds the Ethernet frames that cross the game's network adapter.
#pragma once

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
  ByteView quote;  // the IP header and 8 bytes of payload, as an ICMP error quotes them
  std::variant<std::monostate, Udp, Syn, EchoRequest> body;
};

using Frame = std::variant<std::monostate, ArpRequest, Ip>;

// Returns monostate for a malformed or unsupported frame. Checksums are ignored: a veth corrupts nothing.
Frame parse(ByteView frame);

// The result of a function below: a whole frame or, if the function takes `data`, the headers before `data`.
using Head = Writer<128>;

enum class Unreachable : uint8_t { kHost = 1, kNetworkProhibited = 9 };  // ICMP codes

// Each of these builds a frame for the game's adapter, whose address is `game`.
Head arp_reply(Ipv4 game, const ArpRequest& request);
Head udp(Ipv4 game, Endpoint from, Endpoint to, ByteView data);
Head echo_reply(Ipv4 game, Ipv4 from, ByteView data);
Head unreachable(Ipv4 game, Unreachable code, ByteView quote);
Head tcp_reset(Ipv4 game, Ipv4 from, const Syn& syn);

// A gratuitous ARP request, as if from the game.
Head arp_announcement(Ipv4 game);

}  // namespace relan::launcher::packet
