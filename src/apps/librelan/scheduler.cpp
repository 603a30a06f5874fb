#include "apps/librelan/scheduler.h"

#include <relan/base.h>

#include "apps/librelan/runtime.h"

namespace relan::librelan {
namespace {

using std::chrono::milliseconds;

// Threads that only wake each other would stop the clock, so after this many turns it moves by 1 ms.
constexpr size_t kMaxTurns = 10000;
constexpr Duration kRootPatience = std::chrono::minutes(1);
constexpr Duration kSimulatedPatience = std::chrono::hours(1);
constexpr Time kSimulatedStart{std::chrono::hours(1)};

}  // namespace

Time Scheduler::now() {
  if (!takes_turns()) return platform::now();
  // With threads the clock moves only in frames, so that they see every deadline.
  if (!simulating_ && threads_.empty() && !leading_) clock_ = std::max(clock_, platform::now() + lead_);
  return clock_;
}

Time Scheduler::after(uint32_t ms) { return ms == RELAN_FOREVER ? kNever : now() + milliseconds(ms); }

Scheduler::Outcome Scheduler::wait(const Attempt& attempt, Time deadline) {
  if (attempt()) return Outcome::kDone;
  if (deadline <= now()) {
    note_vain_poll();
    return Outcome::kTimeout;
  }
  Thread& thread = platform::this_thread();
  thread.calls = 0;
  Waiter waiter{thread, attempt, deadline};
  waiters_.push_back(&waiter);
  const auto forget = [this](Waiter* gone) { std::erase(waiters_, gone); };
  const std::unique_ptr<Waiter, decltype(forget)> if_memory_runs_out(&waiter, forget);
  const bool on_network = runtime().settle();
  if (!takes_turns()) {
    while (!waiter.outcome && platform::now() < deadline) platform::sleep(thread, deadline);
    if (!waiter.outcome) finish(waiter, Outcome::kTimeout);
  } else if (thread.stack) {
    thread.stack->suspend();
  } else {
    lead(waiter);
  }
  if (on_network) runtime().refresh();
  return waiter.outcome.value_or(Outcome::kStuck);
}

Scheduler::Outcome Scheduler::wait_for_frame() {
  return wait([this, seen = frames_] { return frames_ != seen; }, kNever);
}

bool Scheduler::try_attempts() {
  const size_t before = waiters_.size();
  for (size_t i = 0; i < waiters_.size();) {
    if (waiters_[i]->attempt()) {
      finish(*waiters_[i], Outcome::kDone);
    } else {
      ++i;
    }
  }
  return waiters_.size() != before;
}

void Scheduler::finish(Waiter& waiter, Outcome outcome) {
  waiter.outcome = outcome;
  std::erase(waiters_, &waiter);
  if (!takes_turns()) return platform::wake(waiter.thread);
  ready_.push_back(&waiter.thread);
}

void Scheduler::spend(uint32_t calls) {
  if (!takes_turns()) return;
  uint32_t& spent = platform::this_thread().calls;
  spent += calls;
  if (spent >= kMaxCalls) wait([] { return false; }, after(1));
}

// Runs the others until it is the root's turn.
void Scheduler::lead(Waiter& root) {
  leading_ = true;
  const Duration patience = simulating_ ? kSimulatedPatience : kRootPatience;
  Time stuck_at = root.deadline == kNever ? clock_ + patience : kNever;
  while (ready_.empty() || ready_.front() != &root.thread) {
    if (!ready_.empty()) {
      give_turn();
      if (simulating_ && stuck_at != kNever) stuck_at = clock_ + patience;
    } else if (const Time next = std::min(next_timeout(), simulating_ ? runtime().next_deadline() : kNever);
               next != kNever) {
      move_clock(next);
    } else {
      finish(root, Outcome::kStuck);
    }
    const bool others_go_on = simulating_ && (!ready_.empty() || next_timeout() != kNever);
    if (!root.outcome && clock_ >= stuck_at && !others_go_on) finish(root, Outcome::kStuck);
  }
  ready_.pop_front();
  if (!simulating_) lead_ = std::max(lead_, clock_ - platform::now());
  leading_ = false;
}

void Scheduler::run_frame() {
  ++frames_;
  Thread& thread = platform::this_thread();
  thread.calls = 0;
  if (!takes_turns() || thread.stack) return;
  leading_ = true;
  const Time end = simulating_ ? clock_ : std::max(clock_, platform::now() + lead_);
  move_clock(std::max(clock_, end - kMaxCatchUp));
  while (clock_ <= end && (!ready_.empty() || clock_ < end)) {
    if (ready_.empty()) {
      move_clock(std::min(next_timeout(), end));
    } else {
      give_turn();
    }
  }
  leading_ = false;
}

void Scheduler::give_turn() {
  Thread& thread = *ready_.front();
  ready_.pop_front();
  thread.stack->resume();
  if (thread.ended) std::erase_if(threads_, [&](const auto& one) { return one.get() == &thread; });
  if (++turns_ >= kMaxTurns) move_clock(clock_ + milliseconds(1));
}

// What has come by then counts before a timeout at the same moment.
void Scheduler::move_clock(Time to) {
  if (to <= clock_ && ++turns_ >= kMaxTurns) to = clock_ + milliseconds(1);
  if (to > clock_) turns_ = 0;
  clock_ = std::max(clock_, to);
  runtime().refresh();
  runtime().settle();
  for (size_t i = 0; i < waiters_.size();) {
    if (waiters_[i]->deadline <= clock_) {
      finish(*waiters_[i], Outcome::kTimeout);
    } else {
      ++i;
    }
  }
}

Time Scheduler::next_timeout() const {
  Time next = kNever;
  for (const Waiter* waiter : waiters_) next = std::min(next, waiter->deadline);
  return next;
}

uint32_t Scheduler::start(const std::shared_ptr<Thread>& thread, size_t stack_size) {
  now();
  Handles& handles = runtime().handles();
  thread->id = threads_.size() < kMaxThreads ? handles.add(thread) : 0;
  thread->host = platform::this_thread().host;
  if (thread->id == 0 || !platform::start(thread, stack_size)) {
    handles.close(thread->id);
    return 0;
  }
  threads_.push_back(thread);
  if (takes_turns()) ready_.push_back(thread.get());
  return thread->id;
}

// A thread that takes turns is still on its stack, so give_turn() lets go of it.
void Scheduler::handle_end(Thread& thread) {
  thread.ended = true;
  runtime().settle();
  if (!takes_turns()) std::erase_if(threads_, [&](const auto& one) { return one.get() == &thread; });
}

void Scheduler::set_simulating(bool simulating) {
  simulating_ = simulating;
  clock_ = simulating ? kSimulatedStart : Time();
  lead_ = {};
  turns_ = 0;
  platform::this_thread().calls = 0;
}

}  // namespace relan::librelan
