// Parses and builds ICMP echo messages for raw sockets. A "body" is the id, sequence number and payload.
#pragma once

#include <optional>

#include "core/bytes/address.h"
#include "core/bytes/bytes.h"

namespace relan::winsock {

inline constexpr size_t kEchoIdSize = 4;  // the id and the sequence number

// Returns nullopt unless `message` is an echo request.
std::optional<ByteView> echo_request_body(ByteView message);
// Returns nullopt unless `packet` is an echo reply. The IP header is optional, since systems differ.
std::optional<ByteView> echo_reply_body(ByteView packet);

Bytes echo_request(ByteView body);
// Includes an IP header.
Bytes echo_reply_packet(Ipv4 from, Ipv4 to, ByteView body);

}  // namespace relan::winsock
