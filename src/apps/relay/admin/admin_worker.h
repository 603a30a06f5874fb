#pragma once

#include "apps/relay/admin/api.h"
#include "apps/relay/server/service.h"

namespace relan::admin {

// Runs the admin work that can block (on the disk or Redis) on its own thread, so that no match is delayed.
// Call the public methods on the server's thread.
class AdminWorker : NonCopyable {
 public:
  static constexpr size_t kMaxWaiting = 64;  // requests

  // Enforces the stored bans and starts the stored games. Throws std::runtime_error.
  AdminWorker(const ServerContext& context, AdminStore& store, const AdminOptions& options);
  // Closes the context's task queue.
  ~AdminWorker();

  [[nodiscard]] bool is_full() const { return waiting_ >= kMaxWaiting; }
  // Handles a request below /admin/api/ from the signed-in admin `who`.
  void handle(server::PlainRequest request, const std::string& who, const server::HttpHandler::Reply& reply);

 private:
  void run();
  void run_maintenance();
  void retry_store();
  ApiResponse answer(const server::PlainRequest& request, const std::string& who);
  // Runs `task`, and logs any exception.
  void attempt(const std::function<void()>& task);
  // Logs `text` unless it repeats the previous error.
  void log_once(const std::string& text);

  const ServerContext context_;
  size_t waiting_ = 0;  // requests that are not yet answered

  // Used on the admin thread.
  AdminStore& store_;
  BanManager bans_;
  std::optional<Cluster> cluster_;
  RoomDirectory rooms_;
  std::vector<ApiRoute> routes_ = relay_routes();
  std::string last_error_;
  bool has_unstored_ = false;  // at the last maintenance
  os::EventLoop loop_;
  os::TaskQueue tasks_{loop_};
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace relan::admin
