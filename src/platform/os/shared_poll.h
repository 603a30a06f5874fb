#pragma once

#include <vector>

#include "platform/os/poller.h"
#include "platform/os/sync.h"
#include "platform/os/waker.h"

#ifdef _WIN32
#include "platform/os/windows/read_events.h"
#endif

namespace relan::os {

// As poll().
int poll_all(std::span<pollfd> fds, int timeout_ms);

// A poller for any system, and for a loop that several threads use under one lock. Its wait() never blocks:
// one of the threads calls sleep() instead, which lets go of the lock.
class SharedPoll final : public Poller {
 public:
  enum Manner : uint8_t {
    kAsksEachTime,
    kTrustsTheSleeper,  // wait() gives only what sleep() has found, where asking costs too much
    kAlone,             // one thread uses it, and wait() does the sleeping
  };

  explicit SharedPoll(Manner manner = kAsksEachTime) : manner_(manner) {}

  void set(int fd, uint32_t events, Watch& watch, bool is_new) override;
  void remove(int fd) override;
  std::span<Ready> wait(Time deadline, Time now) override;

  // Until something is ready, the deadline comes, or what is watched changes.
  void sleep(Time deadline, std::unique_lock<Mutex>& lock);
  // Ends a sleep that would last beyond the deadline.
  void wake_by(Time deadline);

 private:
  void await(std::span<pollfd> fds, Time deadline);
  [[nodiscard]] size_t place_of(int fd) const;

  Manner manner_;
  std::vector<pollfd> fds_;
  std::vector<Watch*> watches_;  // in the same order
  std::vector<Ready> ready_;

  Waker bell_;
  Time sleeps_until_;  // zero while nobody sleeps, or the bell has rung
  Mutex polling_;      // held by the sleeper for as long as the kernel has its descriptors
  uint64_t removals_ = 0;
#ifdef _WIN32
  ReadEvents read_events_;  // the sleeper's
#endif
};

}  // namespace relan::os
