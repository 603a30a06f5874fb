// The line that a host sends to friends.
#pragma once

#include "core/link/url.h"
#include "platform/os/socket.h"

namespace relan::cli {

enum class Reach : uint8_t { kThisMachine, kThisLan, kAnyone };

// 100 random bits, in letters and digits that survive chat programs and being read aloud.
std::string make_room_name();

// The room's URL on a relay. The relay's own path and query are kept.
link::Url room_url(link::Url relay, std::string_view room);

Reach reach_of(const os::SocketAddress& address);

// `word` as sh, bash, zsh and fish all read it back.
std::string shell_quoted(std::string_view word);

}  // namespace relan::cli
