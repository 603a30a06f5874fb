#pragma once

#include "apps/relay/admin/options.h"
#include "apps/relay/server/log.h"
#include "games/babo/server/host.h"

namespace relan::os {
class Mailbox;
}

namespace relan::admin {

class AdminWorker;
class Store;

// What an operator reaches by plain HTTP: the probes, /metrics, and /admin.
class Site final : public server::Site {
 public:
  // It opens the store, or throws std::runtime_error.
  explicit Site(Options options);
  ~Site() override;

  // Before any request. `babo` may be null unless the options have anything. It throws std::runtime_error.
  void start(os::EventLoop& loop, server::Server& server, server::BaboHost* babo, server::Log& log);
  // While those are still there.
  void stop();

  [[nodiscard]] bool answers(std::string_view path) const override;
  void handle(server::PlainRequest request, const os::SocketAddress& client, Reply reply) override;

 private:
  [[nodiscard]] std::string answer_probe(const server::PlainRequest& request) const;
  [[nodiscard]] std::string answer_page(const server::PlainRequest& request) const;

  Options options_;
  server::Server* server_ = nullptr;
  server::BaboHost* babo_ = nullptr;
  std::unique_ptr<Store> store_;
  std::unique_ptr<os::Mailbox> mailbox_;
  std::unique_ptr<AdminWorker> office_;
};

}  // namespace relan::admin
