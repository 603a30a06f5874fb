// Stands in for TLS in ngtcp2: keys that protect nothing, and a handshake of four one-byte messages.
#pragma once

#include <ngtcp2/ngtcp2.h>

#include "core/bytes/bytes.h"

namespace relan::quic {

// ngtcp2 pads short packets unless they end in a tag of this size. The tag is all zeros.
inline constexpr size_t kTagSize = 16;

// Flow-control windows, in bytes that have been sent but not consumed.
inline constexpr size_t kStreamWindow = 4 * kMiB;
inline constexpr size_t kConnectionWindow = 16 * kMiB;

// The protocol fixes the transport parameters of both ends, so none is sent and the peer cannot choose one.
ngtcp2_transport_params transport_params(bool of_server);

// Returns the callbacks for the handshake and for packet protection. They use no user data.
ngtcp2_callbacks null_crypto_callbacks();

}  // namespace relan::quic
