// The WebSocket client for native builds: implements Link over TCP, with optional TLS and HTTP proxy.
#pragma once

#include "core/link/link.h"
#include "platform/link/proxy.h"
#include "platform/os/event_loop.h"
#include "platform/tls/tls.h"

namespace relan::link {

struct NativeOptions {
  size_t max_message = 128 * kKiB;  // longer messages are delivered truncated
  std::optional<TlsContext> tls;    // if empty, the first wss:// link loads the system trust store
  std::optional<Proxy> proxy;
};

// Returns a function that opens links on `loop`.
// After each wait of `loop`, call each link's handle_timeout(), receive() until nullopt, and flush().
Dialer native_dialer(os::EventLoop& loop, NativeOptions options = {});

}  // namespace relan::link
