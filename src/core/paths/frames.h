// Encodes and parses the frames in which datagrams travel between members of a keyed room. One packet holds
// one or more frames. docs/contributors/protocol.md has the bytes.
#pragma once

#include <variant>

#include "core/bytes/time.h"
#include "core/paths/sealed.h"
#include "core/room/udp_packets.h"

namespace relan::paths {

// The bytes of frames that fit one UDP packet.
inline constexpr size_t kMaxPacketFrames = room::kMaxUdpMessage - kSealedOverhead;
// A larger datagram is split into fragments of this size, for a UDP path.
inline constexpr size_t kFragmentSize = 1100;
// A datagram that needs more fragments takes the link, where losing one packet does not lose the datagram.
inline constexpr size_t kMaxFragments = 8;

// A whole datagram, or one fragment of a datagram.
struct DataFrame {
  static constexpr size_t kHeaderSize = 9;

  // Returns the part of the frame that precedes `size` bytes of data.
  [[nodiscard]] Writer<kHeaderSize> header(size_t size) const;

  uint32_t number = 0;  // of the datagram; counts the datagrams to one peer, on all paths
  uint8_t fragment = 0;
  uint8_t fragments = 1;
  ByteView data;
};

// Reports which UDP packets have arrived.
struct AckFrame {
  static constexpr size_t kSize = 19;
  // The longest that a receiver waits before it acknowledges data.
  static constexpr Duration kMaxDelay = std::chrono::milliseconds(40);

  [[nodiscard]] Writer<kSize> encode() const;

  uint64_t highest = 0;   // the highest counter received
  uint64_t received = 0;  // bit i is set if the counter `highest` - i has been received
  Duration delay{};       // since `highest` arrived, in whole milliseconds
};

using Frame = std::variant<DataFrame, AckFrame>;

// Returns the next frame, or nullopt if the frame is malformed or of an unknown type.
std::optional<Frame> read_frame(Reader& reader);

}  // namespace relan::paths
