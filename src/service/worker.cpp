#include "service/worker.h"

namespace relan::service {

Worker::Worker(Common& common) : shard_(loop_, common) {
  watch_.set(bell_.fd(), POLLIN);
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
  bell_.ring();
}

void Worker::run_tasks() {
  std::vector<Task> tasks;
  {
    const std::lock_guard lock(mutex_);
    bell_.silence();
    tasks.swap(tasks_);
  }
  for (Task& task : tasks) task(shard_);
}

}  // namespace relan::service
