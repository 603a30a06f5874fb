#pragma once

#include <vector>

#include "platform/os/poller.h"
#include "platform/os/sync.h"
#include "platform/os/waker.h"

#ifdef _WIN32
#include "platform/os/windows/read_events.h"
#endif

namespace relan::os {

// Portable poll().
int poll_all(std::span<pollfd> fds, int timeout_ms);

// A portable Poller for a loop that several threads share under one mutex. Except with kSingleThread, wait()
// never blocks. One thread blocks in sleep() instead, with the mutex released.
class SharedPoll final : public Poller {
 public:
  enum Mode : uint8_t {
    kPollOnWait,       // wait() polls with a zero timeout
    kUseSleepResults,  // wait() returns only what sleep() found, for systems where polling is costly
    kSingleThread,     // for a single thread: wait() calls sleep() itself
  };

  explicit SharedPoll(Mode mode = kPollOnWait) : mode_(mode) {}

  void set(int fd, uint32_t events, Watch& watch, bool is_new) override;
  void remove(int fd) override;
  std::span<Ready> wait(Time deadline, Time now) override;

  // Blocks until a descriptor is ready, the deadline passes, or the set of watches changes.
  void sleep(Time deadline, std::unique_lock<Mutex>& lock);
  // Interrupts a sleep() that would last beyond `deadline`.
  void wake_by(Time deadline);

 private:
  void await(std::span<pollfd> fds, Time deadline);
  [[nodiscard]] size_t position_of(int fd) const;

  Mode mode_;
  std::vector<pollfd> fds_;
  std::vector<Watch*> watches_;  // parallel to fds_
  std::vector<Ready> ready_;

  Waker waker_;
  Time sleeps_until_;      // zero if no thread is in sleep(), or that thread has been woken
  Mutex polling_;          // held while the sleeping thread is inside poll()
  uint64_t removals_ = 0;  // lets sleep() detect a remove() during its poll()
#ifdef _WIN32
  ReadEvents read_events_;  // used by the sleeping thread
#endif
};

}  // namespace relan::os
