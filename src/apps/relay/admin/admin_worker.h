#pragma once

#include "apps/relay/admin/api.h"
#include "apps/relay/admin/authenticator.h"
#include "apps/relay/server/service.h"

namespace relan::admin {

// All of an operator's business that may have to wait: for the disk, for Redis, or for a provider's keys. It
// has a thread of its own, so that no match waits with it. Call it on the server's thread.
class AdminWorker : NonCopyable {
 public:
  static constexpr size_t kMaxWaiting = 64;  // requests

  // It puts the stored bans into force and starts the stored games, or throws std::runtime_error.
  AdminWorker(const Node& node, Store& store, const AdminOptions& options);
  // It closes the node's mailbox.
  ~AdminWorker();

  // For one below /admin/api/.
  void handle(server::PlainRequest request, const os::SocketAddress& client,
              const server::HttpHandler::Reply& reply);

 private:
  void run();
  void run_maintenance();
  ApiResponse answer(const server::PlainRequest& request, const os::SocketAddress& client);
  // Logs a failure unless it is the same as the last.
  void attempt(const std::function<void()>& chore);
  // Logs it, unless it is the same as the last.
  void complain(const std::string& text);

  const Node node_;
  size_t waiting_ = 0;

  // The thread's.
  Store& store_;
  Authenticator sign_in_;
  Bans bans_;
  std::optional<Cluster> cluster_;
  Rooms rooms_;
  std::vector<ApiRoute> routes_ = relay_routes();
  std::string last_complaint_;
  os::EventLoop loop_;
  os::Mailbox mailbox_{loop_};
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace relan::admin
