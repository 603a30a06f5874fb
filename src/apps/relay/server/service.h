// Interfaces for what a Server hosts besides rooms.
#pragma once

#include <algorithm>

#include "apps/relay/server/common.h"
#include "core/bytes/non_copyable.h"

namespace relan::server {

// Serves WebSocket paths that are not rooms. The Server calls every method on the acceptor's thread.
class PathService : NonCopyable {
 public:
  virtual ~PathService() = default;

  // `path` has no slash at either end.
  [[nodiscard]] virtual bool serves(std::string_view path) const = 0;
  // Takes over the connection. If `refusal` is set, the service only sends that refusal.
  virtual void adopt(Arrival arrival, std::optional<Refusal> refusal) = 0;

  // The Server's methods of the same names forward to these.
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

// Answers plain HTTP at reserved paths. It runs on the gate's loop.
class HttpHandler : NonCopyable {
 public:
  static constexpr size_t kMaxBody = 64 * kKiB;

  // Takes the whole response. Call it once, on that loop, now or later. The client may be gone by then.
  // What is done for an admin does not count towards the address's connections a minute.
  using Reply = std::function<void(const std::string&, bool is_for_admin)>;

  virtual ~HttpHandler() = default;

  [[nodiscard]] virtual bool answers(std::string_view path) const = 0;
  virtual void handle(PlainRequest request, const os::SocketAddress& client, Reply reply) = 0;
};

}  // namespace relan::server
