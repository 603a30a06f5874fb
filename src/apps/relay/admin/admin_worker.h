#pragma once

#include "apps/relay/admin/api.h"
#include "apps/relay/admin/authenticator.h"
#include "apps/relay/server/service.h"

namespace relan::admin {

// Runs the admin work that can block (on the disk, Redis or the OpenID Connect provider) on its own thread,
// so that no match is delayed. Call the public methods on the server's thread.
class AdminWorker : NonCopyable {
 public:
  static constexpr size_t kMaxWaiting = 64;  // requests

  // Enforces the stored bans and starts the stored games. Throws std::runtime_error.
  AdminWorker(const ServerContext& context, AdminStore& store, const AdminOptions& options);
  // Closes the context's task queue.
  ~AdminWorker();

  // Handles a request below /admin/api/.
  void handle(server::PlainRequest request, const os::SocketAddress& client,
              const server::HttpHandler::Reply& reply);

 private:
  void run();
  void run_maintenance();
  ApiResponse answer(const server::PlainRequest& request, const os::SocketAddress& client);
  // Runs `task`, and logs any exception.
  void attempt(const std::function<void()>& task);
  // Logs `text` unless it repeats the previous error.
  void log_once(const std::string& text);

  const ServerContext context_;
  size_t waiting_ = 0;  // requests that are not yet answered

  // Used on the admin thread.
  AdminStore& store_;
  Authenticator authenticator_;
  BanManager bans_;
  std::optional<Cluster> cluster_;
  RoomDirectory rooms_;
  std::vector<ApiRoute> routes_ = relay_routes();
  std::string last_error_;
  os::EventLoop loop_;
  os::TaskQueue tasks_{loop_};
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace relan::admin
