#pragma once

#include "admin/options.h"
#include "service/babo/host.h"
#include "service/log.h"

namespace relan::os {
class Mailbox;
}

namespace relan::admin {

class Office;
class Store;

// What an operator reaches by plain HTTP: the probes, /metrics, and /admin.
class Site final : public service::Site {
 public:
  // It opens the store, or throws std::runtime_error.
  explicit Site(Options options);
  ~Site() override;

  // Before any request. `babo` may be null unless the options have anything. It throws std::runtime_error.
  void start(os::EventLoop& loop, service::Server& server, service::BaboHost* babo, service::Log& log);
  // While those are still there.
  void stop();

  [[nodiscard]] bool answers(std::string_view path) const override;
  void handle(service::PlainRequest request, const os::SocketAddress& client, Reply reply) override;

 private:
  [[nodiscard]] std::string answer_probe(const service::PlainRequest& request) const;
  [[nodiscard]] std::string answer_page(const service::PlainRequest& request) const;

  Options options_;
  service::Server* server_ = nullptr;
  service::BaboHost* babo_ = nullptr;
  std::unique_ptr<Store> store_;
  std::unique_ptr<os::Mailbox> mailbox_;
  std::unique_ptr<Office> office_;
};

}  // namespace relan::admin
