#pragma once

#include "apps/relay/server/common.h"
#include "apps/relay/server/http.h"
#include "core/bytes/non_copyable.h"

namespace relan::server {

// Something other than rooms, at reserved paths. It runs on the gate's loop.
class Service : NonCopyable {
 public:
  virtual ~Service() = default;

  // A path has no slash at either end.
  [[nodiscard]] virtual bool serves(std::string_view path) const = 0;
  // With a refusal, it only answers with that.
  virtual void adopt(Arrival arrival, std::optional<Refusal> refusal) = 0;
};

// Answers plain HTTP at reserved paths. It runs on the gate's loop.
class Site : NonCopyable {
 public:
  static constexpr size_t kMaxBody = 64 * kKiB;

  // Takes the whole response. Call it once, on that loop, now or later. The client may be gone by then.
  // What is done for an admin does not count towards the address's connections a minute.
  using Reply = std::function<void(const std::string&, bool is_for_admin)>;

  virtual ~Site() = default;

  [[nodiscard]] virtual bool answers(std::string_view path) const = 0;
  virtual void handle(PlainRequest request, const os::SocketAddress& client, Reply reply) = 0;
};

}  // namespace relan::server
