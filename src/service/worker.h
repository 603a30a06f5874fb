#pragma once

#include <future>
#include <thread>

#include "os/bell.h"
#include "service/shard.h"

namespace relan::service {

// A shard on a thread of its own. Other threads reach it only by sending it tasks, which run in order.
class Worker {
 public:
  using Task = std::packaged_task<void(Shard&)>;

  explicit Worker(Common& common);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void post(Task task);

 private:
  void run_tasks();

  os::EventLoop loop_;
  Shard shard_;
  os::Bell bell_;
  os::Watch watch_{loop_, [this](uint32_t) { run_tasks(); }};
  bool stopping_ = false;
  std::mutex mutex_;
  std::vector<Task> tasks_;  // about one for each client at most
  std::thread thread_;
};

}  // namespace relan::service
