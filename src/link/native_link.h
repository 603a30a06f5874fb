#pragma once

#include "link/link.h"
#include "os/event_loop.h"

namespace relan::link {

struct NativeOptions {
  // A longer message is delivered cut to this size.
  size_t max_message = 128 * kKiB;
};

// Dials WebSocket links over the machine's own sockets. After each wait of the loop, call a link's
// handle_timeout(), receive() until it gives nothing, and flush().
Dialer native_dialer(os::EventLoop& loop, NativeOptions options = {});

}  // namespace relan::link
