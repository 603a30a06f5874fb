#pragma once

#include <future>
#include <mutex>

#include "core/bytes/non_copyable.h"

namespace relan::cli {

// Runs jobs that may block, in order, away from the thread that carries the game's packets. Thread-safe.
class BackgroundJobs : NonCopyable {
 public:
  // `job` is also destroyed in the background.
  template <typename Job>
  void add(Job job) {
    const std::lock_guard lock(mutex_);
    last_ = std::async(std::launch::async, [previous = std::move(last_), job = std::move(job)]() mutable {
      if (previous.valid()) previous.get();
      Job(std::move(job))();
    });
  }

  // Waits for the jobs so far.
  void finish() {
    std::unique_lock lock(mutex_);
    const std::future<void> last = std::move(last_);
    lock.unlock();
    if (last.valid()) last.wait();
  }

 private:
  std::mutex mutex_;
  std::future<void> last_;
};

}  // namespace relan::cli
