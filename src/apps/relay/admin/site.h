#pragma once

#include "apps/relay/admin/game_module.h"
#include "apps/relay/server/service.h"

namespace relan::os {
class Mailbox;
}

namespace relan::admin {

class AdminWorker;

// What an operator reaches by plain HTTP: the probes, /metrics, and /admin.
class AdminSite final : public server::HttpHandler {
 public:
  // It opens the store, or throws std::runtime_error.
  AdminSite(AdminOptions options, const GameModules& games);
  ~AdminSite() override;

  // Before any request. It throws std::runtime_error.
  void start(os::EventLoop& loop, server::Server& server, server::Log& log);
  // While those are still there.
  void stop();

  [[nodiscard]] bool answers(std::string_view path) const override;
  void handle(server::PlainRequest request, const os::SocketAddress& client, Reply reply) override;

 private:
  // Returns /metrics in Prometheus's text format. No label contains text from a client.
  [[nodiscard]] std::string metrics() const;
  [[nodiscard]] std::string answer_probe(const server::PlainRequest& request) const;
  [[nodiscard]] std::string answer_page(const server::PlainRequest& request) const;

  AdminOptions options_;
  const GameModules& games_;
  server::Server* server_ = nullptr;
  std::unique_ptr<Store> store_;
  std::unique_ptr<os::Mailbox> mailbox_;
  std::unique_ptr<AdminWorker> office_;
};

}  // namespace relan::admin
