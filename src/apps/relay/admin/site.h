#pragma once

#include "apps/relay/admin/drops.h"
#include "apps/relay/admin/game_module.h"
#include "apps/relay/server/service.h"

namespace relan::admin {

class AdminWorker;
class SignInGate;

// Serves the operator's HTTP endpoints: the probes (/healthz, /readyz, /version, /metrics) and /admin.
class AdminSite final : public server::HttpHandler {
 public:
  // Opens the store (the admin database) if the options need one, or throws std::runtime_error.
  // `address` is where the server will listen, which names the default folder of the store.
  AdminSite(AdminOptions options, const GameModules& games, const os::SocketAddress& address);
  ~AdminSite() override;

  // Call before the first request. The arguments must outlive the site. Throws std::runtime_error.
  void start(os::EventLoop& loop, server::Server& server, server::ServerLog& log);

  [[nodiscard]] bool handles(std::string_view path) const override;
  void handle(server::PlainRequest request, const os::SocketAddress& client, Reply reply) override;

 private:
  // Returns /metrics in Prometheus's text format. No label contains text from a client.
  [[nodiscard]] std::string metrics() const;
  [[nodiscard]] std::string answer_probe(const server::PlainRequest& request) const;
  // Tells a load balancer whether this node has a room or a game. See packaging/haproxy.lua.
  [[nodiscard]] std::string answer_lookup(const server::PlainRequest& request,
                                          const os::SocketAddress& peer) const;
  [[nodiscard]] std::string answer_page(const server::PlainRequest& request) const;

  AdminOptions options_;
  const GameModules& games_;
  server::Server* server_ = nullptr;
  std::unique_ptr<AdminStore> store_;
  std::string folder_failure_;  // why the default folder could not be opened, for the log
  std::unique_ptr<os::TaskQueue> tasks_;
  std::unique_ptr<AdminWorker> worker_;
  Drops drops_;
  std::unique_ptr<SignInGate> gate_;
};

}  // namespace relan::admin
