// Of <relan/thread.h>: threads, timers and the clock.
#include <relan/thread.h>

#include "apps/librelan/call.h"

namespace relan::librelan {
namespace {

constexpr size_t kMaxStack = 256 * kMiB;

void* start(const std::shared_ptr<Thread>& thread, size_t stack_size) {
  if (stack_size > kMaxStack) return fail("a stack has at most 256 MiB.");
  const uint32_t id = runtime().scheduler().start(thread, stack_size);
  return id == 0 ? fail("no further thread can be made. There can be 256, timers included.") : handle_of(id);
}

// Gives whether to tick.
bool wait_for_tick(Time& due, Duration interval) {
  return call(false, [&] {
    Scheduler& scheduler = runtime().scheduler();
    const Thread& timer = platform::this_thread();
    due = std::max(due + interval, scheduler.now() - Scheduler::kMaxCatchUp);
    scheduler.wait([&] { return timer.stopping; }, due);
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
    const auto object = runtime().handles().find_any(id_of(handle));
    if (!object || object->kind < Object::Kind::kThread)
      return fail_handle("thread, event, semaphore, mutex, timer or pipe");
    const auto timer = runtime().handles().find<Thread>(id_of(handle));
    runtime().handles().close(id_of(handle));
    if (!timer || !timer->is_timer) return RELAN_OK;
    timer->stopping = true;
    if (timer.get() == &platform::this_thread()) return RELAN_OK;
    return result_of(runtime().scheduler().wait([&] { return timer->ended; }, relan::kNever));
  });
}

uint64_t relan_time_ms() {
  if (!runtime().scheduler().takes_turns()) return to_ms(platform::now());
  return call<uint64_t>(0, [] {
    runtime().scheduler().note_vain_poll();
    return to_ms(runtime().scheduler().now());
  });
}

// Where threads take turns, a loop that only yields would keep the clock from moving.
void relan_sleep(uint32_t ms) {
  call([&] {
    Scheduler& scheduler = runtime().scheduler();
    if (ms == 0 && !scheduler.takes_turns()) {
      const Unlocked unlocked;
      platform::yield();
    } else {
      scheduler.wait([] { return false; }, scheduler.after(std::max(ms, 1U)));
    }
    return RELAN_OK;
  });
}

void relan_frame() {
  call([] {
    runtime().scheduler().run_frame();
    return RELAN_OK;
  });
}

int relan_wait_frame() {
  return call([] { return result_of(runtime().scheduler().wait_for_frame()); });
}

relan_handle relan_thread_create(uint32_t (*run)(void* user), void* user, size_t stack_size) {
  return call<void*>(nullptr, [&]() -> void* {
    if (run == nullptr) return fail("run must not be NULL.");
    const auto thread = std::make_shared<Thread>();
    thread->body = [run, user] { return run(user); };
    return start(thread, stack_size);
  });
}

int relan_thread_result(relan_handle thread, uint32_t* result) {
  return call([&]() -> int {
    const auto found = runtime().handles().find<Thread>(id_of(thread));
    if (!found) return fail_handle("thread");
    if (result == nullptr) return fail_null("result");
    if (found->ended) {
      *result = found->result;
      return RELAN_OK;
    }
    runtime().scheduler().note_vain_poll();
    return fail(RELAN_AGAIN, "the thread still runs.");
  });
}

void relan_thread_exit(uint32_t result) {
  Thread& thread = platform::this_thread();
  if (!thread.stack) return;
  thread.result = result;
  thread.stack->leave();
}

uint32_t relan_thread_id() { return platform::this_thread().id; }

relan_handle relan_timer_create(uint32_t interval_us, int repeat, void (*tick)(void* user), void* user) {
  return call<void*>(nullptr, [&]() -> void* {
    if (tick == nullptr) return fail("tick must not be NULL.");
    if (interval_us == 0 && repeat != 0) return fail("a timer that repeats needs an interval.");
    const auto timer = std::make_shared<Thread>();
    timer->is_timer = true;
    timer->body = [=, due = runtime().scheduler().now()]() mutable {
      for (bool again = true; again && wait_for_tick(due, relan::Duration(interval_us)); again = repeat != 0)
        tick(user);
      return 0U;
    };
    return start(timer, 0);
  });
}
