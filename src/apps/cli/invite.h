// Builds the invite: the "relan join URL" line that a host sends to friends.
#pragma once

#include "core/link/url.h"
#include "platform/os/socket.h"

namespace relan::cli {

// Who can connect to an address.
enum class Reach : uint8_t { kThisMachine, kThisLan, kAnyone };

// Returns 100 random bits, as letters and digits that survive chat programs and being read aloud.
std::string make_room_name();

// Appends `room` to the path of the relay's URL, and keeps the query.
link::Url room_url(link::Url relay, std::string_view room);

Reach reach_of(const os::SocketAddress& address);

// Quotes `word` for sh, bash, zsh and fish.
std::string shell_quoted(std::string_view word);

}  // namespace relan::cli
