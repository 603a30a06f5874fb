// Encodes and parses LAN frames, each the payload of one room message. See docs/contributors/protocol.md.
#pragma once

#include <optional>

#include "core/bytes/address.h"
#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::lan {

// The comment on each kind describes the frame's data.
enum class Kind : uint8_t {
  // Defined by OpenNFSPU, a third-party game. A "stock" peer (not relan's) understands only these kinds
  kUdp = 0,          // the datagram
  kSyn = 1,          // nothing, or a 32-bit receive window if the peer supports extensions
  kSynAck = 2,       // a window if SYN had one
  kData = 3,         // stream bytes
  kFin = 4,          // nothing
  kRst = 5,          // nothing
  kIpx = 6,          // the datagram
  kEchoRequest = 7,  // a 4-byte id and any bytes
  kEchoReply = 8,    // the request's data
  // relan's extensions, which a stock peer ignores
  kHello = 9,      // version, name length, name, and a profile or nothing
  kCredit = 10,    // a 32-bit count of further stream bytes that may be sent
  kGroupUdp = 11,  // the subnet's broadcast address or a multicast group, then the datagram
  kTypedIpx = 12,  // the packet type, then the datagram
  kSpx = 13,       // a stream frame's kind, then that frame's data
  kIp = 14,        // see ip_packet.h; only for a peer with kFullIp
  kTcp6 = 15,      // as kSpx, for TCP over IPv6; only for a peer with kFullIp
  kProfile = 16,   // the sender's new profile (profile.h); only for a peer whose hello had a profile
  kPlayer = 17,    // see core/players/messages.h; only for a peer with kPlayerMessages
};

// The source port of a hello holds the sender's features. With this one, the sender accepts kIp and kTcp6.
inline constexpr uint16_t kFullIp = 1;
// With this one, the sender accepts kPlayer.
inline constexpr uint16_t kPlayerMessages = 2;

inline constexpr size_t kHeaderSize = 9;
// A stock peer stops receiving for good after a longer frame, even one addressed to another member.
inline constexpr size_t kMaxFrameData = 65525;
inline constexpr size_t kMaxDatagram = 65507;
inline constexpr size_t kEchoIdSize = 4;
inline constexpr size_t kMaxStockEcho = kEchoIdSize + 256;  // the most echo data to send a stock peer

// The payload of the launcher's probes: echo requests that measure the RTT.
// Replies with this payload are hidden from the game.
inline constexpr std::string_view kProbeMark = "relan's own probe";

inline bool is_probe(ByteView echo) {
  return echo.size() == kEchoIdSize + kProbeMark.size() && text_of(echo).ends_with(kProbeMark);
}

// The source address is implied by the sender's index, which the relay reports.
struct Header {
  Ipv4 destination;
  uint16_t destination_port = 0;
  uint16_t source_port = 0;
  Kind kind = Kind::kUdp;

  friend bool operator==(const Header&, const Header&) = default;
};

struct Frame {
  Header header;
  ByteView data;
};

// An encoded header, with spare capacity for the prefix that some kinds put before their payload.
using Head = Writer<kHeaderSize + kMaxFrameData - kMaxDatagram>;

inline Head encode(const Header& header) {
  Head head;
  head.u32(header.destination.value).u16(header.destination_port).u16(header.source_port);
  return head.u8(static_cast<uint8_t>(header.kind));
}

// Checks only the size. Unknown kinds parse, so that the caller can tell them from malformed frames.
inline std::optional<Frame> parse_frame(ByteView payload) {
  Reader reader(payload);
  const Frame frame{.header = {.destination = {reader.u32()},
                               .destination_port = reader.u16(),
                               .source_port = reader.u16(),
                               .kind = static_cast<Kind>(reader.u8())},
                    .data = reader.rest()};
  if (!reader.ok() || frame.data.size() > kMaxFrameData) return std::nullopt;
  return frame;
}

}  // namespace relan::lan
