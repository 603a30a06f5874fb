#pragma once

#include <atomic>
#include <deque>

#include "apps/librelan/platform.h"

namespace relan::librelan {

// Who waits for what, and the game's clock.
//
// A wait is an attempt that either does the whole job or nothing. Whichever thread has changed something
// tries them all, oldest first, so no wake-up is in vain and none is lost.
//
// In wasm and in a simulation the threads take turns. The root, which is the thread that we did not make,
// hands those out whenever it waits or runs a frame, and moves the clock when nobody is ready.
class Scheduler {
 public:
  enum class Outcome : uint8_t { kDone, kTimeout, kStuck };
  using Attempt = std::function<bool()>;

  static constexpr size_t kMaxThreads = 256;
  // A longer gap between frames, or between a timer's ticks, is not made up for.
  static constexpr Duration kMaxCatchUp = std::chrono::milliseconds(250);

  // These need no lock.
  [[nodiscard]] bool takes_turns() const { return !platform::kHasThreads || simulating_; }
  [[nodiscard]] bool simulating() const { return simulating_; }

  Time now();
  // With RELAN_FOREVER, never.
  Time after(uint32_t ms);

  Outcome wait(const Attempt& attempt, Time deadline);
  Outcome wait_for_frame();
  // Gives whether any wait has ended.
  bool try_attempts();
  // The thread has asked for something that is not there, or for the time.
  void note_vain_poll() { spend(kVainPollCost); }
  void note_call() { spend(1); }
  void run_frame();

  // Gives it a handle, and leaves its body to run. Zero if there are too many.
  uint32_t start(const std::shared_ptr<Thread>& thread, size_t stack_size);
  void handle_end(Thread& thread);

  // Only a thread that we made is known to have.
  [[nodiscard]] bool has_ended(uint32_t thread_id) const {
    return thread_id <= Handles::kLastId && std::ranges::none_of(threads_, [&](const auto& one) {
             return one->id == thread_id && !one->ended;
           });
  }
  [[nodiscard]] bool is_idle() const { return threads_.empty() && waiters_.empty(); }
  void set_simulating(bool simulating);
  // For a simulated network.
  [[nodiscard]] const Time& clock() const { return clock_; }

 private:
  struct Waiter {
    Thread& thread;
    const Attempt& attempt;
    Time deadline;
    std::optional<Outcome> outcome;
  };

  // A thread that takes turns sleeps for 1 ms when it has made this many calls without waiting.
  static constexpr uint32_t kMaxCalls = 10000;
  static constexpr uint32_t kVainPollCost = 9;

  void spend(uint32_t calls);
  void finish(Waiter& waiter, Outcome outcome);
  void lead(Waiter& root);
  void give_turn();
  void move_clock(Time to);
  [[nodiscard]] Time next_timeout() const;

  std::vector<Waiter*> waiters_;  // oldest first
  std::vector<std::shared_ptr<Thread>> threads_;
  uint64_t frames_ = 0;

  std::atomic<bool> simulating_ = false;
  std::deque<Thread*> ready_;
  Time clock_;
  Duration lead_{};       // of the clock over the runner's, which grows when the root waits
  size_t turns_ = 0;      // since the clock last moved
  bool leading_ = false;  // the root is handing out turns
};

}  // namespace relan::librelan
