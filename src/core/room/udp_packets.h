// The outer format of every UDP packet that relan sends. docs/contributors/protocol.md has the bytes.
#pragma once

#include "core/bytes/ip_endpoint.h"
#include "core/crypto/crypto.h"

namespace relan::room {

// With IPv6 and UDP headers, a packet of this size fits every path's MTU.
inline constexpr size_t kMaxUdpPacket = 1200;

// The first byte of a packet, and the fields after it. A "message" is sealed from one member to another.
enum class UdpType : uint8_t {
  kBind = 1,       // to the relay: member id, counter, cookie, padding, tag
  kAddress = 2,    // from the relay: the BIND's counter, then sealed: address, cookie, whether bound
  kForward = 3,    // to the relay: member id, counter, the destination's index, message, tag
  kForwarded = 4,  // from the relay: the sender's index, message
  kDirect = 5,     // from a member: the sender's index, message
};

inline constexpr size_t kUdpRequestHeader = 1 + 8 + 8;  // type, member id, counter
inline constexpr size_t kAddressSize = 1 + 8 + IpEndpoint::kWireSize + 8 + 1 + crypto::kTagSize;
// BIND is padded, so that the answer is no larger than the request.
inline constexpr size_t kBindSize = kAddressSize;
// The largest message that fits every type of packet.
inline constexpr size_t kMaxUdpMessage = kMaxUdpPacket - kUdpRequestHeader - 1 - crypto::kTagSize;

}  // namespace relan::room
