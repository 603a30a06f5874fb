// ICMP echo as a raw socket sees it. An echo's body is its id, its sequence number and its payload.
#pragma once

#include <optional>

#include "core/bytes/address.h"
#include "core/bytes/bytes.h"

namespace relan::winsock {

inline constexpr size_t kEchoIdSize = 4;

// Nothing for any other message.
std::optional<ByteView> echo_request_body(ByteView message);
// With or without an IP header in front, as systems differ.
std::optional<ByteView> echo_reply_body(ByteView packet);

Bytes echo_request(ByteView body);
// With an IP header.
Bytes echo_reply_packet(Ipv4 from, Ipv4 to, ByteView body);

}  // namespace relan::winsock
