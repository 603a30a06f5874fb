#pragma once

#include <future>
#include <mutex>
#include <vector>

#include "platform/os/event_loop.h"
#include "platform/os/waker.h"

namespace relan::os {

// Lets other threads have work done on a loop's thread, in order. Whoever posts limits how much may wait.
class Mailbox {
 public:
  explicit Mailbox(EventLoop& loop) : watch_(loop, [this](uint32_t) { run_tasks(); }) {
    watch_.set(bell_.fd(), POLLIN);
  }

  // The future has what the task gives or throws. After close(), it throws std::future_error.
  template <typename Task>
  auto post(Task task) {
    std::packaged_task<std::invoke_result_t<Task&>()> packaged(std::move(task));
    auto result = packaged.get_future();
    const std::lock_guard lock(mutex_);
    if (!is_closed_) tasks_.emplace_back(std::move(packaged));
    bell_.ring();
    return result;
  }

  // Not from the loop's own thread.
  template <typename Task>
  auto call(Task task) {
    return post(std::move(task)).get();
  }

  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    tasks_.clear();
  }

 private:
  void run_tasks() {
    std::vector<std::packaged_task<void()>> tasks;
    {
      const std::lock_guard lock(mutex_);
      bell_.silence();
      tasks.swap(tasks_);
    }
    for (auto& task : tasks) task();
  }

  Waker bell_;
  Watch watch_;
  std::mutex mutex_;
  std::vector<std::packaged_task<void()>> tasks_;
  bool is_closed_ = false;
};

}  // namespace relan::os
