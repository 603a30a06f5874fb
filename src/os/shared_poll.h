#pragma once

#include <poll.h>

#include <mutex>
#include <vector>

#include "os/bell.h"
#include "os/poller.h"

namespace relan::os {

// A poller for any POSIX system, and for a loop that several threads use under one lock. Its wait() never
// blocks: one of the threads calls sleep() instead, which lets go of the lock.
class SharedPoll final : public Poller {
 public:
  void set(int fd, uint32_t events, Watch& watch, bool is_new) override;
  void remove(int fd) override;
  std::span<Ready> wait(Time deadline, Time now) override;

  // Until something is ready, the deadline comes, or what is watched changes.
  void sleep(Time deadline, std::unique_lock<std::mutex>& lock);
  // Ends a sleep that would last beyond the deadline.
  void wake_by(Time deadline);

 private:
  [[nodiscard]] size_t place_of(int fd) const;

  std::vector<pollfd> fds_;
  std::vector<Watch*> watches_;  // in the same order
  std::vector<Ready> ready_;

  Bell bell_;
  Time sleeps_until_;   // zero while nobody sleeps, or the bell has rung
  std::mutex polling_;  // held by the sleeper for as long as the kernel has its descriptors
};

}  // namespace relan::os
