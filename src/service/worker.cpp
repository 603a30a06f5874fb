#include "service/worker.h"

#include <sys/eventfd.h>

namespace relan::service {

Worker::Worker(Common& common)
    : shard_(loop_, common), bell_(os::check(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "start a thread")) {
  watch_.set(bell_.get(), POLLIN);
  thread_ = std::thread([this] {
    while (!stopping_) {
      loop_.wait(shard_.next_deadline());
      shard_.run_once();
    }
  });
}

Worker::~Worker() {
  post(Task([this](Shard&) { stopping_ = true; }));
  thread_.join();
}

void Worker::post(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  eventfd_write(bell_.get(), 1);
}

void Worker::run_tasks() {
  std::vector<Task> tasks;
  {
    const std::lock_guard lock(mutex_);
    eventfd_t rings = 0;
    eventfd_read(bell_.get(), &rings);
    tasks.swap(tasks_);
  }
  for (Task& task : tasks) task(shard_);
}

}  // namespace relan::service
