// Names the cause of a failed dial: a proxy, a redirect, a password, the wrong scheme or a private address.
#pragma once

#include <span>

#include "platform/link/handshake.h"
#include "platform/os/socket.h"

namespace relan::link {

// For a response other than 101 to the upgrade request for `url`. The text never contains the room's name,
// which is a plain room's secret.
Failure diagnose_response(const ResponseHead& response, const Url& url);

Failure diagnose_tls_port();    // a ws:// request got a TLS record
Failure diagnose_plain_port();  // a wss:// request got plain text
Failure diagnose_hang_up(const Url& url);

// Advice for when none of a relay's `addresses` answers. Empty unless all of them are private.
std::string private_address_advice(std::span<const os::SocketAddress> addresses);

}  // namespace relan::link
