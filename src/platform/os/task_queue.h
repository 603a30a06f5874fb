#pragma once

#include <future>
#include <mutex>
#include <vector>

#include "platform/os/event_loop.h"
#include "platform/os/waker.h"

namespace relan::os {

// Runs tasks from other threads on an event loop's thread, in order. Unbounded: callers must limit the queue.
class TaskQueue {
 public:
  explicit TaskQueue(EventLoop& loop) : watch_(loop, [this](uint32_t) { run_tasks(); }) {
    watch_.set(waker_.fd(), POLLIN);
  }

  // Queues `task`, wakes the loop, and returns a future of the task's result or exception. After close(), the
  // loop is still woken, but the task is dropped and the future throws std::future_error.
  template <typename Task>
  auto post(Task task) {
    std::packaged_task<std::invoke_result_t<Task&>()> packaged(std::move(task));
    auto result = packaged.get_future();
    const std::lock_guard lock(mutex_);
    if (!is_closed_) tasks_.emplace_back(std::move(packaged));
    waker_.wake();
    return result;
  }

  // Blocks until the task has run, so calling this on the loop's own thread deadlocks.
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
      waker_.reset();
      tasks.swap(tasks_);
    }
    for (auto& task : tasks) task();
  }

  Waker waker_;
  Watch watch_;
  std::mutex mutex_;
  std::vector<std::packaged_task<void()>> tasks_;
  bool is_closed_ = false;
};

}  // namespace relan::os
