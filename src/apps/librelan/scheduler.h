#pragma once

#include <atomic>
#include <deque>

#include "apps/librelan/sys.h"

namespace relan::librelan {

// Implements all blocking waits, and the application's clock.
//
// A wait is an Attempt: a function that either does the whole operation and returns true, or does nothing. A
// thread that changes any state retries all attempts, oldest first, so wake-ups are never spurious or lost.
//
// In wasm and on a simulated network, threads are cooperative. The root thread (the one that librelan did not
// create) runs the others whenever it waits or runs a frame, and advances the clock when no thread is ready.
class Scheduler {
 public:
  enum class Outcome : uint8_t { kDone, kTimeout, kStuck };  // kStuck: nothing could ever end the wait
  using Attempt = std::function<bool()>;

  static constexpr size_t kMaxThreads = 256;
  // After a stall, sleeping threads and periodic timers run the wake-ups that they missed, up to this far
  // back.
  static constexpr Duration kMaxCatchUp = std::chrono::milliseconds(250);

  // is_cooperative() and simulating() need no lock. For other calls, hold the library lock (LibraryLock).
  [[nodiscard]] bool is_cooperative() const { return !sys::kHasThreads || simulating_; }
  [[nodiscard]] bool simulating() const { return simulating_; }

  Time now();
  // Returns the deadline `ms` from now, or kNever for RELAN_FOREVER.
  Time after(uint32_t ms);

  Outcome wait(const Attempt& attempt, Time deadline);
  Outcome wait_ms(const Attempt& attempt, uint32_t ms) { return wait(attempt, after(ms)); }
  Outcome wait_for_frame();  // waits for the next run_frame()
  // Retries every wait. Returns whether any has ended.
  bool try_attempts();
  // Records a poll that found nothing, or a read of the clock. Enough of these make a cooperative thread
  // sleep, so that a busy loop cannot starve the others.
  void note_empty_poll() { charge_calls(kEmptyPollCost); }
  void note_call() { charge_calls(1); }  // records any other API call
  void run_frame();  // implements relan_frame(), which a game calls once in each of its frames

  // Starts the thread and returns its handle, or zero if there are too many.
  uint32_t start(const std::shared_ptr<ThreadObject>& thread, size_t stack_size);
  void handle_end(ThreadObject& thread);  // called by `thread` when its body ends

  // Always false for a thread that librelan did not create.
  [[nodiscard]] bool has_ended(uint32_t thread_id) const {
    return thread_id <= HandleTable::kLastId && std::ranges::none_of(threads_, [&](const auto& one) {
             return one->id == thread_id && !one->ended;
           });
  }
  [[nodiscard]] bool is_idle() const { return threads_.empty() && waiters_.empty(); }
  void set_simulating(bool simulating);
  // The clock of a simulated network.
  [[nodiscard]] const Time& clock() const { return clock_; }

 private:
  struct Waiter {
    ThreadObject& thread;
    const Attempt& attempt;
    Time deadline;
    std::optional<Outcome> outcome;
  };

  // A cooperative thread sleeps for 1 ms after this many calls without a wait.
  static constexpr uint32_t kMaxCalls = 10000;
  static constexpr uint32_t kEmptyPollCost = 9;  // in calls

  void charge_calls(uint32_t calls);
  void finish(Waiter& waiter, Outcome outcome);
  template <typename Test>
  void finish_if(Outcome outcome, Test test);
  void run_until_root_ready(Waiter& root);
  void run_next_thread();
  void advance_clock(Time to);
  [[nodiscard]] Time next_timeout() const;

  std::vector<Waiter*> waiters_;  // oldest first
  std::vector<std::shared_ptr<ThreadObject>> threads_;
  uint64_t frames_ = 0;

  std::atomic<bool> simulating_ = false;
  std::deque<ThreadObject*> ready_;  // cooperative threads that can run, in order
  Time clock_;                       // what now() returns while threads are cooperative
  Duration clock_offset_{};          // clock_'s lead over the real clock; grows when the root thread waits
  size_t turns_ = 0;                 // scheduling steps since the clock last advanced
  bool dispatching_ = false;         // the root thread is running the other threads
};

}  // namespace relan::librelan
