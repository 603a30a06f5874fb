#pragma once

#include <atomic>
#include <thread>

#include "platform/os/event_loop.h"
#include "platform/os/waker.h"

namespace relan::reach {

// Runs a task on a thread and an event loop of its own, so that a tunnel works the same beside every front
// end. The thread inherits the creator's signal mask.
class Worker : NonCopyable {
 public:
  class Task : NonCopyable {
   public:
    virtual ~Task() = default;
    // Runs after each wait, and returns the next deadline.
    virtual Time run(Time now) = 0;
  };

  // The task is made and destroyed on the thread. If the task throws, `fail` gets the message, and the thread
  // ends.
  Worker(std::function<std::unique_ptr<Task>(os::EventLoop&)> make,
         std::function<void(const std::string&)> fail)
      : thread_([this, make = std::move(make), fail = std::move(fail)] {
          try {
            run(make);
          } catch (const std::exception& error) {
            fail(error.what());
          }
        }) {}

  ~Worker() {
    is_stopping_ = true;
    wake();
    thread_.join();
  }

  void wake() const { waker_.wake(); }

 private:
  void run(const std::function<std::unique_ptr<Task>(os::EventLoop&)>& make) {
    os::EventLoop loop;
    os::Watch watch(loop, [this](uint32_t) { waker_.reset(); });
    watch.set(waker_.fd(), POLLIN);
    for (const auto task = make(loop); !is_stopping_;) loop.wait(task->run(loop.now()));
  }

  os::Waker waker_;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace relan::reach
