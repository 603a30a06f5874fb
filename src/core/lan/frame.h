// The frames of a LAN, each the payload of one room message. docs/contributors/protocol.md is their
// specification.
#pragma once

#include <optional>

#include "core/bytes/address.h"
#include "core/bytes/writer.h"

namespace relan::lan {

// With the data that each carries.
enum class Kind : uint8_t {
  // OpenNFSPU's, which every peer knows
  kUdp = 0,          // the datagram
  kSyn = 1,          // nothing, or a 32-bit window for a peer that said hello
  kSynAck = 2,       // a window if SYN had one
  kData = 3,         // stream bytes
  kFin = 4,          // nothing
  kRst = 5,          // nothing
  kIpx = 6,          // the datagram
  kEchoRequest = 7,  // a 4-byte id and any bytes
  kEchoReply = 8,    // the request's data
  // Ours, which a stock peer ignores
  kHello = 9,      // version, name length, name
  kCredit = 10,    // a 32-bit count of further stream bytes that may be sent
  kGroupUdp = 11,  // the subnet's broadcast address or a multicast group, then the datagram
  kTypedIpx = 12,  // the packet type, then the datagram
  kSpx = 13,       // the kind of a stream's frame, then that frame's data
};

inline constexpr size_t kHeaderSize = 9;
// Anything longer, whoever it is for, blocks a stock peer's reception for good.
inline constexpr size_t kMaxFrameData = 65525;
inline constexpr size_t kMaxDatagram = 65507;
inline constexpr size_t kEchoIdSize = 4;
inline constexpr size_t kMaxStockEcho = kEchoIdSize + 256;

// The bytes of an echo with which a launcher times a member. Its answer is for the watcher, and not for the
// game.
inline constexpr std::string_view kProbeMark = "relan's own probe";

inline bool is_probe(ByteView echo) {
  return echo.size() == kEchoIdSize + kProbeMark.size() && text_of(echo).ends_with(kProbeMark);
}

// The sender's address is not here: it follows from the index that the relay reports.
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

// A header, with room for what some kinds put before their bytes.
using Head = Writer<kHeaderSize + 5>;

Head encode(const Header& header);

// Checks the frame's size only. Unknown kinds parse, so that they can be told from damage.
std::optional<Frame> parse_frame(ByteView payload);

}  // namespace relan::lan
