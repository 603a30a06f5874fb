#include "platform/os/shared_poll.h"

#include <algorithm>

#include "platform/os/event_loop.h"

namespace relan::os {

void SharedPoll::set(int fd, uint32_t events, Watch& watch, bool is_new) {
  if (is_new) {
    fds_.push_back({.fd = native(fd)});
    watches_.push_back(&watch);
  }
  fds_[position_of(fd)].events = static_cast<short>(events);
  wake_by({});
}

// Waits for the sleeping thread to leave poll(). Until then, even a closed socket keeps its port bound.
void SharedPoll::remove(int fd) {
  const size_t position = position_of(fd);
  fds_[position] = fds_.back();
  watches_[position] = watches_.back();
  fds_.pop_back();
  watches_.pop_back();
  ++removals_;
  wake_by({});
  const std::lock_guard wait_for_poll(polling_);
#ifdef _WIN32
  read_events_.forget(native(fd));
#endif
}

std::span<Poller::Ready> SharedPoll::wait(Time deadline, Time /*now*/) {
  if (Mutex own; mode_ == kSingleThread) {
    std::unique_lock held(own);
    sleep(deadline, held);
  }
  ready_.clear();
  if (mode_ == kPollOnWait && (fds_.empty() || poll_all(fds_, 0) <= 0)) return {};
  for (size_t i = 0; i < fds_.size(); ++i) {
    const auto events = static_cast<uint16_t>(std::exchange(fds_[i].revents, 0));
    if (events != 0) ready_.push_back({watches_[i], events});
  }
  return ready_;
}

void SharedPoll::sleep(Time deadline, std::unique_lock<Mutex>& lock) {
  std::vector<pollfd> fds = fds_;
  fds.push_back({.fd = native(waker_.fd()), .events = POLLIN});
  sleeps_until_ = deadline;
  const uint64_t removals = removals_;

  std::unique_lock polling(polling_);
  lock.unlock();
  await(fds, deadline);
  polling.unlock();
  lock.lock();
  if (std::exchange(sleeps_until_, {}) == Time()) waker_.reset();
  // A removal invalidates the positions. Discarding the results is safe, because poll() is level-triggered.
  for (size_t i = 0; i + 1 < fds.size() && removals == removals_; ++i) fds_[i].revents = fds[i].revents;
}

void SharedPoll::await(std::span<pollfd> fds, Time deadline) {
  const auto left = [deadline] {
    const Duration time = std::clamp<Duration>(deadline - clock_now(), {}, std::chrono::hours(1));
    return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(time).count());
  };
#ifdef _WIN32
  if (mode_ == kUseSleepResults && read_events_.wait(fds, left()) > 0) return;
#endif
  poll_all(fds, left());
}

void SharedPoll::wake_by(Time deadline) {
  if (deadline >= sleeps_until_) return;
  sleeps_until_ = {};
  waker_.wake();
}

size_t SharedPoll::position_of(int fd) const {
  return static_cast<size_t>(std::ranges::find(fds_, native(fd), &pollfd::fd) - fds_.begin());
}

}  // namespace relan::os
