#pragma once

#include <thread>

#include "os/mailbox.h"
#include "service/shard.h"

namespace relan::service {

// A shard on a thread of its own. Other threads reach it only by sending it tasks, about one for each client
// at most.
class Worker {
 public:
  explicit Worker(Common& common) : shard_(loop_, common), thread_([this] { run(); }) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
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

}  // namespace relan::service
