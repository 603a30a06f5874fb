// Implements the threads, timers and clock of <relan/thread.h>.
#include <relan/thread.h>

#include "apps/librelan/call.h"

namespace relan::librelan {
namespace {

constexpr size_t kMaxStack = 256 * kMiB;

void* start(const std::shared_ptr<ThreadObject>& thread, size_t stack_size) {
  if (stack_size > kMaxStack) return fail("a stack has at most 256 MiB.");
  const uint32_t id = scheduler().start(thread, stack_size);
  return id == 0 ? fail("no further thread can be made. There can be 256, timers included.") : handle_of(id);
}

// Returns false if the timer was closed.
bool wait_for_tick(Time& due, Duration interval) {
  return call(false, [&] {
    const ThreadObject& timer = sys::this_thread();
    due = std::max(due + interval, scheduler().now() - Scheduler::kMaxCatchUp);
    scheduler().wait([&] { return timer.stopping; }, due);
    return !timer.stopping;
  });
}

uint64_t to_ms(Time time) {
  return static_cast<uint64_t>(
      std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count());
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

int relan_close(relan_handle handle) {
  return call([&]() -> int {
    const auto object = handles().find_any(id_of(handle));
    if (!object || object->kind < HandleKind::kThread)  // earlier kinds have their own close calls
      return fail_handle("thread, event, semaphore, mutex, timer or pipe");
    const auto timer = find_handle<ThreadObject>(handle);
    handles().close(id_of(handle));
    if (!timer || !timer->is_timer) return RELAN_OK;
    timer->stopping = true;
    if (timer.get() == &sys::this_thread()) return RELAN_OK;
    return result_of(scheduler().wait([&] { return timer->ended; }, relan::kNever));
  });
}

uint64_t relan_time_ms() {
  if (!scheduler().is_cooperative()) return to_ms(sys::now());
  return call<uint64_t>(0, [] {
    scheduler().note_empty_poll();
    return to_ms(scheduler().now());
  });
}

// In cooperative mode a sleep lasts at least 1 ms, since a loop that only yields would freeze the clock.
void relan_sleep(uint32_t ms) {
  call([&] {
    if (ms == 0 && !scheduler().is_cooperative()) {
      const LibraryUnlock unlocked;
      sys::yield();
    } else {
      scheduler().wait_ms([] { return false; }, std::max(ms, 1U));
    }
  });
}

void relan_frame() {
  call([] { scheduler().run_frame(); });
}

int relan_wait_frame() {
  return call([] { return result_of(scheduler().wait_for_frame()); });
}

relan_handle relan_thread_create(uint32_t (*run)(void* user), void* user, size_t stack_size) {
  return call<void*>(nullptr, [&]() -> void* {
    if (run == nullptr) return fail("run must not be NULL.");
    const auto thread = std::make_shared<ThreadObject>();
    thread->body = [run, user] { return run(user); };
    return start(thread, stack_size);
  });
}

int relan_thread_result(relan_handle thread, uint32_t* result) {
  return handle_call<ThreadObject>(thread, [&](const ThreadObject& found) -> int {
    if (result == nullptr) return fail_null("result");
    if (found.ended) {
      *result = found.result;
      return RELAN_OK;
    }
    scheduler().note_empty_poll();
    return fail(RELAN_AGAIN, "the thread still runs.");
  });
}

void relan_thread_exit(uint32_t result) {
  ThreadObject& thread = sys::this_thread();
  if (!thread.context) return;
  thread.result = result;
  thread.context->leave();
}

uint32_t relan_thread_id() { return sys::this_thread().id; }

relan_handle relan_timer_create(uint32_t interval_us, int repeat, void (*tick)(void* user), void* user) {
  return call<void*>(nullptr, [&]() -> void* {
    if (tick == nullptr) return fail("tick must not be NULL.");
    if (interval_us == 0 && repeat != 0) return fail("a timer that repeats needs an interval.");
    const auto timer = std::make_shared<ThreadObject>();
    timer->is_timer = true;
    timer->body = [=, due = scheduler().now()]() mutable {
      for (bool again = true; again && wait_for_tick(due, relan::Duration(interval_us)); again = repeat != 0)
        tick(user);
      return 0U;
    };
    return start(timer, 0);
  });
}
