#pragma once

#include "core/link/link.h"
#include "platform/link/proxy.h"
#include "platform/os/event_loop.h"
#include "platform/tls/tls.h"

namespace relan::link {

struct NativeOptions {
  // A longer message is delivered cut to this size.
  size_t max_message = 128 * kKiB;
  // Whom to trust for wss://. The system's store is loaded if this is needed and empty.
  std::optional<TlsContext> tls;
  std::optional<Proxy> proxy;
};

// Dials WebSocket links over the machine's own sockets. After each wait of the loop, call a link's
// handle_timeout(), receive() until it gives nothing, and flush().
Dialer native_dialer(os::EventLoop& loop, NativeOptions options = {});

}  // namespace relan::link
