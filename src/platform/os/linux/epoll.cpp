// The epoll implementation of Poller, which is EventLoop's default on Linux.
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include <array>
#include <cstdlib>

#include "platform/os/event_loop.h"

namespace relan::os {
namespace {

static_assert(EPOLLIN == POLLIN && EPOLLOUT == POLLOUT && EPOLLERR == POLLERR && EPOLLHUP == POLLHUP);

class Epoll final : public Poller {
 public:
  Epoll() {
    epoll_event event{.events = EPOLLIN | EPOLLET};
    check(epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, timer_.get(), &event), "watch a timer");
  }

  void set(int fd, uint32_t events, Watch& watch, bool is_new) override {
    epoll_event event{.events = events, .data = {.ptr = &watch}};
    check(epoll_ctl(epoll_.get(), is_new ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, fd, &event), "watch a descriptor");
  }

  void remove(int fd) override { epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr); }

  std::span<Ready> wait(Time deadline, Time now) override {
    const bool due = deadline <= now;
    if (!due && deadline != kNever) set_timer(deadline, now);
    const int result = epoll_wait(epoll_.get(), events_.data(), static_cast<int>(kMaxReady), due ? 0 : -1);
    if (result < 0 && errno != EINTR) check(result, "wait for events");
    const size_t count = result < 0 ? 0 : static_cast<size_t>(result);
    for (size_t i = 0; i < count; ++i)
      ready_[i] = {static_cast<Watch*>(events_[i].data.ptr), events_[i].events};
    return {ready_.data(), count};
  }

 private:
  static constexpr size_t kMaxReady = 256;

  // An epoll_wait() timeout would arm and cancel a kernel timer on every wait. A timerfd stays armed across
  // waits, and is set again only after it fires or for an earlier deadline. Being edge-triggered, it is never
  // read.
  void set_timer(Time deadline, Time now) {
    if (timer_deadline_ > now && timer_deadline_ <= deadline) return;
    timer_deadline_ = deadline;
    const auto [seconds, microseconds] = std::div(deadline.time_since_epoch().count(), int64_t{1'000'000});
    const itimerspec when{.it_value = {.tv_sec = seconds, .tv_nsec = microseconds * 1000}};
    check(timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &when, nullptr), "set a timer");
  }

  Fd epoll_{check(epoll_create1(EPOLL_CLOEXEC), "make an event loop")};
  Fd timer_{check(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "make a timer")};
  Time timer_deadline_;
  std::array<epoll_event, kMaxReady> events_{};
  std::array<Ready, kMaxReady> ready_{};
};

}  // namespace

EventLoop::EventLoop() : EventLoop(std::make_unique<Epoll>()) {}

}  // namespace relan::os
