#include "apps/librelan/scheduler.h"

#include "apps/librelan/runtime.h"

namespace relan::librelan {
namespace {

using std::chrono::milliseconds;

// Threads that only wake each other would freeze the clock, so it advances by 1 ms after this many turns.
constexpr size_t kMaxTurns = 10000;
// How far the clock may run before a root thread's wait with no deadline ends as kStuck.
constexpr Duration kRootStuckTimeout = std::chrono::minutes(1);
constexpr Duration kSimulatedStuckTimeout = std::chrono::hours(1);
constexpr Time kSimulatedStart{std::chrono::hours(1)};

}  // namespace

Time Scheduler::now() {
  if (!is_cooperative()) return sys::now();
  // While threads exist, the clock advances only in frames, so that no thread misses a deadline.
  if (!simulating_ && threads_.empty() && !dispatching_)
    clock_ = std::max(clock_, sys::now() + clock_offset_);
  return clock_;
}

Time Scheduler::after(uint32_t ms) { return ms == RELAN_FOREVER ? kNever : now() + milliseconds(ms); }

Scheduler::Outcome Scheduler::wait(const Attempt& attempt, Time deadline) {
  if (attempt()) return Outcome::kDone;
  if (deadline <= now()) {
    note_empty_poll();
    return Outcome::kTimeout;
  }
  ThreadObject& thread = sys::this_thread();
  thread.calls = 0;
  Waiter waiter{thread, attempt, deadline};
  waiters_.push_back(&waiter);
  const auto forget = [this](Waiter* gone) { std::erase(waiters_, gone); };
  const std::unique_ptr<Waiter, decltype(forget)> unregister_on_exception(&waiter, forget);
  const bool on_network = runtime().settle();
  if (!is_cooperative()) {
    while (!waiter.outcome && sys::now() < deadline) sys::sleep(thread, deadline);
    if (!waiter.outcome) finish(waiter, Outcome::kTimeout);
  } else if (thread.context) {
    thread.context->suspend();
  } else {
    run_until_root_ready(waiter);
  }
  if (on_network) runtime().refresh();
  return waiter.outcome.value_or(Outcome::kStuck);
}

Scheduler::Outcome Scheduler::wait_for_frame() {
  return wait([this, seen = frames_] { return frames_ != seen; }, kNever);
}

template <typename Test>
void Scheduler::finish_if(Outcome outcome, Test test) {
  for (size_t i = 0; i < waiters_.size();) {
    if (test(*waiters_[i])) {
      finish(*waiters_[i], outcome);
    } else {
      ++i;
    }
  }
}

bool Scheduler::try_attempts() {
  const size_t before = waiters_.size();
  finish_if(Outcome::kDone, [](const Waiter& waiter) { return waiter.attempt(); });
  return waiters_.size() != before;
}

void Scheduler::finish(Waiter& waiter, Outcome outcome) {
  waiter.outcome = outcome;
  std::erase(waiters_, &waiter);
  if (!is_cooperative()) return sys::wake(waiter.thread);
  ready_.push_back(&waiter.thread);
}

void Scheduler::charge_calls(uint32_t calls) {
  if (!is_cooperative()) return;
  uint32_t& spent = sys::this_thread().calls;
  spent += calls;
  if (spent >= kMaxCalls) wait([] { return false; }, after(1));
}

// Runs the other threads until the wait of the root thread (the one that librelan did not create) ends.
void Scheduler::run_until_root_ready(Waiter& root) {
  dispatching_ = true;
  const Duration stuck_timeout = simulating_ ? kSimulatedStuckTimeout : kRootStuckTimeout;
  Time stuck_at = root.deadline == kNever ? clock_ + stuck_timeout : kNever;
  while (ready_.empty() || ready_.front() != &root.thread) {
    if (!ready_.empty()) {
      run_next_thread();
      if (simulating_ && stuck_at != kNever) stuck_at = clock_ + stuck_timeout;
    } else if (const Time next = std::min(next_timeout(), simulating_ ? runtime().next_deadline() : kNever);
               next != kNever) {
      advance_clock(next);
    } else {
      finish(root, Outcome::kStuck);
    }
    const bool others_can_run = simulating_ && (!ready_.empty() || next_timeout() != kNever);
    if (!root.outcome && clock_ >= stuck_at && !others_can_run) finish(root, Outcome::kStuck);
  }
  ready_.pop_front();
  if (!simulating_) clock_offset_ = std::max(clock_offset_, clock_ - sys::now());
  dispatching_ = false;
}

void Scheduler::run_frame() {
  ++frames_;
  ThreadObject& thread = sys::this_thread();
  thread.calls = 0;
  if (!is_cooperative() || thread.context) return;
  dispatching_ = true;
  const Time end = simulating_ ? clock_ : std::max(clock_, sys::now() + clock_offset_);
  advance_clock(std::max(clock_, end - kMaxCatchUp));
  while (clock_ <= end && (!ready_.empty() || clock_ < end)) {
    if (ready_.empty()) {
      advance_clock(std::min(next_timeout(), end));
    } else {
      run_next_thread();
    }
  }
  dispatching_ = false;
}

void Scheduler::run_next_thread() {
  ThreadObject& thread = *ready_.front();
  ready_.pop_front();
  thread.context->resume();
  if (thread.ended) std::erase_if(threads_, [&](const auto& one) { return one.get() == &thread; });
  if (++turns_ >= kMaxTurns) advance_clock(clock_ + milliseconds(1));
}

// Processes network input first, so that data wins over a timeout at the same instant.
void Scheduler::advance_clock(Time to) {
  if (to <= clock_ && ++turns_ >= kMaxTurns) to = clock_ + milliseconds(1);
  if (to > clock_) turns_ = 0;
  clock_ = std::max(clock_, to);
  runtime().refresh();
  runtime().settle();
  finish_if(Outcome::kTimeout, [this](const Waiter& waiter) { return waiter.deadline <= clock_; });
}

Time Scheduler::next_timeout() const {
  Time next = kNever;
  for (const Waiter* waiter : waiters_) next = std::min(next, waiter->deadline);
  return next;
}

uint32_t Scheduler::start(const std::shared_ptr<ThreadObject>& thread, size_t stack_size) {
  now();  // brings clock_ up to date, which now() no longer does once a thread exists
  thread->id = threads_.size() < kMaxThreads ? handles().add(thread) : 0;
  thread->host = sys::this_thread().host;
  if (thread->id == 0 || !sys::start(thread, stack_size)) {
    handles().close(thread->id);
    return 0;
  }
  threads_.push_back(thread);
  if (is_cooperative()) ready_.push_back(thread.get());
  return thread->id;
}

// A cooperative thread is still running on its own stack, so run_next_thread() releases the thread later.
void Scheduler::handle_end(ThreadObject& thread) {
  thread.ended = true;
  runtime().settle();
  if (!is_cooperative()) std::erase_if(threads_, [&](const auto& one) { return one.get() == &thread; });
}

void Scheduler::set_simulating(bool simulating) {
  simulating_ = simulating;
  clock_ = simulating ? kSimulatedStart : Time();
  clock_offset_ = {};
  turns_ = 0;
  sys::this_thread().calls = 0;
}

}  // namespace relan::librelan
