// Interfaces for what a Server hosts besides rooms.
#pragma once

#include <algorithm>

#include "apps/relay/server/shared_state.h"
#include "core/bytes/non_copyable.h"

namespace relan::server {

// Serves WebSocket paths that are not rooms. The Server calls every method on the acceptor's thread.
class PathService : NonCopyable {
 public:
  virtual ~PathService() = default;

  // `path` has no slash at either end.
  [[nodiscard]] virtual bool serves(std::string_view path) const = 0;
  // Takes over the connection. If `refusal` is set, the service only sends that refusal. The service must
  // close the connection if `pending.claim` is revoked.
  virtual void adopt(PendingUpgrade pending, std::optional<HttpRefusal> refusal) = 0;

  // The Server calls run_once() after each wait, and shut_down() before exit. It then waits until idle().
  virtual void run_once() = 0;
  [[nodiscard]] virtual Time next_deadline() const = 0;
  virtual void shut_down() = 0;
  [[nodiscard]] virtual bool idle() const = 0;
};

// Returns the service that serves `path`, or null.
inline PathService* find_service(const ServerOptions& options, std::string_view path) {
  const auto found = std::ranges::find_if(options.services, [&](auto* one) { return one->serves(path); });
  return found == options.services.end() ? nullptr : *found;
}

// Serves plain HTTP at reserved paths. The Server calls every method on the acceptor's thread.
class HttpHandler : NonCopyable {
 public:
  static constexpr size_t kMaxBody = 64 * kKiB;

  // Sends the whole response. Call once, on the same thread, now or later; the client may have disconnected.
  // An authenticated request does not count against the address's limit on connections.
  using Reply = std::function<void(const std::string&, bool is_authenticated)>;

  virtual ~HttpHandler() = default;

  [[nodiscard]] virtual bool handles(std::string_view path) const = 0;
  virtual void handle(PlainRequest request, const os::SocketAddress& client, Reply reply) = 0;
};

}  // namespace relan::server
