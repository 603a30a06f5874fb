#pragma once

#include <thread>

#include "apps/relay/server/shard.h"
#include "core/bytes/non_copyable.h"
#include "platform/os/mailbox.h"

namespace relan::server {

// A shard on a thread of its own. Other threads reach it only by sending it tasks, about one for each client
// at most.
class Worker : NonCopyable {
 public:
  explicit Worker(SharedState& common) : shard_(loop_, common), thread_([this] { run(); }) {}
  ~Worker() {
    mailbox_.post([this] { stopping_ = true; });
    thread_.join();
  }

  template <typename Task>
  std::future<void> post(Task task) {
    return mailbox_.post([this, own = std::move(task)]() mutable { own(shard_); });
  }

 private:
  void run() {
    while (!stopping_) {
      loop_.wait(shard_.next_deadline());
      shard_.run_once();
    }
  }

  os::EventLoop loop_;
  Shard shard_;
  os::Mailbox mailbox_{loop_};
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace relan::server
