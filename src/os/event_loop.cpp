#include "os/event_loop.h"

#include <sys/timerfd.h>

#include <algorithm>
#include <chrono>

namespace relan::os {

Time clock_now() {
  return Time(std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch()));
}

EventLoop::EventLoop()
    : epoll_(check(epoll_create1(EPOLL_CLOEXEC), "make an event loop")),
      timer_(check(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "make a timer")) {
  epoll_event event{.events = EPOLLIN | EPOLLET};
  check(epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, timer_.get(), &event), "watch a timer");
}

// A timeout for epoll_wait() would be set and cancelled on every wait, which costs as much as a read.
void EventLoop::set_timer(Time deadline) {
  if (timer_deadline_ > now_ && timer_deadline_ <= deadline) return;
  timer_deadline_ = deadline;
  const auto [seconds, microseconds] = std::div(deadline.time_since_epoch().count(), int64_t{1'000'000});
  const itimerspec when{.it_value = {.tv_sec = seconds, .tv_nsec = microseconds * 1000}};
  check(timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &when, nullptr), "set a timer");
}

void EventLoop::wait(Time deadline) {
  const bool due = deadline <= now_;
  if (!due && deadline != kNever) set_timer(deadline);
  const int count = epoll_wait(epoll_.get(), ready_.data(), static_cast<int>(ready_.size()), due ? 0 : -1);
  if (count < 0 && errno != EINTR) check(count, "wait for events");
  now_ = clock_now();
  ready_count_ = static_cast<size_t>(std::max(count, 0));
  for (next_ready_ = 0; next_ready_ < ready_count_;) {
    const epoll_event event = ready_[next_ready_++];
    if (event.data.ptr != nullptr) static_cast<Watch*>(event.data.ptr)->handler_(event.events);
  }
}

void Watch::set(int fd, uint32_t events) {
  if (fd == fd_ && events == events_) return;
  if (fd != fd_) stop();
  epoll_event event{.events = events, .data = {.ptr = this}};
  check(epoll_ctl(loop_.epoll_.get(), fd_ < 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, fd, &event),
        "watch a descriptor");
  fd_ = fd;
  events_ = events;
}

void Watch::stop() {
  if (fd_ < 0) return;
  epoll_ctl(loop_.epoll_.get(), EPOLL_CTL_DEL, std::exchange(fd_, -1), nullptr);
  for (size_t i = loop_.next_ready_; i < loop_.ready_count_; ++i) {
    if (loop_.ready_[i].data.ptr == this) loop_.ready_[i].data.ptr = nullptr;
  }
}

}  // namespace relan::os
