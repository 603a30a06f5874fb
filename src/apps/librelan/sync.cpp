// Of <relan/thread.h>: waiting, events, semaphores, mutexes and critical sections.
#include <relan/thread.h>

#include "apps/librelan/call.h"
#include "apps/librelan/event.h"

namespace relan::librelan {
namespace {

struct Semaphore final : Named {
  static constexpr Kind kKind = Kind::kSemaphore;

  Semaphore(int32_t first, int32_t most) : Named(kKind), count(first), maximum(most) {}

  [[nodiscard]] bool is_signalled(const Thread& /*waiter*/) const override { return count > 0; }
  void take(const Thread& /*waiter*/) override { --count; }

  int32_t count;
  const int32_t maximum;
};

struct Mutex final : Named {
  static constexpr Kind kKind = Kind::kMutex;

  Mutex() : Named(kKind) {}

  [[nodiscard]] bool is_signalled(const Thread& waiter) const override {
    return depth == 0 || owner == waiter.id || runtime().scheduler().has_ended(owner);
  }

  void take(const Thread& waiter) override {
    depth = std::exchange(owner, waiter.id) == waiter.id ? depth + 1 : 1;
  }

  uint32_t owner = 0;
  uint64_t depth = 0;
};

void* share_or_add(const std::shared_ptr<Named>& made, const char* name) {
  made->name = text_or(name);
  const auto existing = find_named(made->kind, made->name);
  return give_handle(existing ? existing : made);
}

int set_event(relan_handle handle, bool set) {
  return call([&]() -> int {
    const auto event = runtime().handles().find<Event>(id_of(handle));
    if (!event) return fail_handle("event");
    event->set = set;
    return RELAN_OK;
  });
}

int wait(std::span<const relan_handle> handles, bool all, uint32_t timeout_ms) {
  std::vector<std::shared_ptr<Object>> objects;
  for (relan_handle handle : handles) {
    auto object = runtime().handles().find_any(id_of(handle));
    if (!object || object->kind < Object::Kind::kThread)
      return fail_handle("thread, event, semaphore, mutex, timer or pipe");
    if (all && std::ranges::count(objects, object) > 0)
      return fail(RELAN_INVALID, "a wait for all cannot name one twice.");
    objects.push_back(std::move(object));
  }
  const Thread& thread = platform::this_thread();
  const auto is_signalled = [&](const auto& object) { return object->is_signalled(thread); };
  int place = 0;
  const auto take_all = [&] {
    if (!std::ranges::all_of(objects, is_signalled)) return false;
    for (const auto& object : objects) object->take(thread);
    return true;
  };
  const auto take_first = [&] {
    const auto first = std::ranges::find_if(objects, is_signalled);
    if (first == objects.end()) return false;
    (*first)->take(thread);
    place = static_cast<int>(first - objects.begin());
    return true;
  };
  Scheduler& scheduler = runtime().scheduler();
  // Where the library has no thread of its own, this is how a socket's event comes to be set.
  if (scheduler.takes_turns()) runtime().refresh();
  const int result =
      result_of(scheduler.wait([&] { return all ? take_all() : take_first(); }, scheduler.after(timeout_ms)));
  return result == RELAN_OK ? place : result;
}

// A critical section's first word is its owner's id, with this bit if another thread waits. The second is its
// depth. It is entered and left without the library's lock unless a thread has to wait.
constexpr uint32_t kWanted = 1U << 31;

bool replace(relan_lock& lock, uint32_t expected, uint32_t wanted) {
  return __atomic_compare_exchange_n(lock.opaque, &expected, wanted, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED);
}

uint32_t word_of(const relan_lock& lock) { return __atomic_load_n(lock.opaque, __ATOMIC_RELAXED); }

bool try_enter(relan_lock& lock, uint32_t id) {
  if ((word_of(lock) & ~kWanted) != id && !replace(lock, 0, id)) return false;
  ++lock.opaque[1];
  return true;
}

bool enter_or_mark(relan_lock& lock, uint32_t id) {
  uint32_t word = word_of(lock);
  while (!replace(lock, word, (word == 0 ? id : word) | kWanted)) word = word_of(lock);
  if (word == 0) ++lock.opaque[1];
  return word == 0;
}

}  // namespace

std::shared_ptr<Named> find_named(Object::Kind kind, std::string_view name) {
  if (name.empty()) return nullptr;
  for (const uint32_t id : runtime().handles().all_of(kind)) {
    auto named = std::static_pointer_cast<Named>(runtime().handles().find_any(id));
    if (named->name == name) return named;
  }
  return nullptr;
}

void* give_handle(const std::shared_ptr<Object>& object) {
  const uint32_t id = runtime().handles().add(object);
  if (id != 0) return handle_of(id);
  if (object->kind <= Object::Kind::kMachine) object->handle_close();
  return fail("65,536 handles are open. Close those that are no longer needed.");
}

}  // namespace relan::librelan

using namespace relan::librelan;

int relan_wait(const relan_handle* handles, size_t count, int all, uint32_t timeout_ms) {
  return call([&] {
    if (handles == nullptr) return fail_null("handles");
    if (count == 0 || count > RELAN_MAX_WAIT)
      return fail(RELAN_INVALID, "a wait takes from 1 to 64 handles.");
    return wait({handles, count}, all != 0, timeout_ms);
  });
}

relan_handle relan_event_create(int manual_reset, int signalled, const char* name) {
  return call<void*>(nullptr, [&] {
    return share_or_add(std::make_shared<Event>(manual_reset != 0, signalled != 0), name);
  });
}

int relan_event_set(relan_handle event) { return set_event(event, true); }
int relan_event_reset(relan_handle event) { return set_event(event, false); }

relan_handle relan_semaphore_create(int32_t count, int32_t maximum, const char* name) {
  return call<void*>(nullptr, [&]() -> void* {
    if (count < 0 || maximum < std::max(count, 1))
      return fail("`maximum` must be positive, and `count` from 0 up to it.");
    return share_or_add(std::make_shared<Semaphore>(count, maximum), name);
  });
}

int32_t relan_semaphore_release(relan_handle semaphore, int32_t count) {
  return call([&] {
    const auto found = runtime().handles().find<Semaphore>(id_of(semaphore));
    if (!found) return fail_handle("semaphore");
    if (count < 1) return fail(RELAN_INVALID, "`count` must be positive.");
    if (count > found->maximum - found->count)
      return fail(RELAN_TOO_LARGE, "the semaphore would pass its maximum.");
    return std::exchange(found->count, found->count + count);
  });
}

relan_handle relan_mutex_create(int owned, const char* name) {
  return call<void*>(nullptr, [&] {
    const auto mutex = std::make_shared<Mutex>();
    if (owned != 0) mutex->take(platform::this_thread());
    return share_or_add(mutex, name);
  });
}

int relan_mutex_release(relan_handle mutex) {
  return call([&]() -> int {
    const auto found = runtime().handles().find<Mutex>(id_of(mutex));
    if (!found) return fail_handle("mutex");
    if (found->depth == 0 || found->owner != platform::this_thread().id)
      return fail(RELAN_INVALID, "this thread does not own the mutex.");
    --found->depth;
    return RELAN_OK;
  });
}

int relan_lock_enter(relan_lock* lock) {
  const uint32_t id = relan_thread_id();
  if (lock != nullptr && try_enter(*lock, id)) return RELAN_OK;
  return call([&] {
    if (lock == nullptr) return fail_null("lock");
    const int result =
        result_of(runtime().scheduler().wait([&] { return enter_or_mark(*lock, id); }, relan::kNever));
    if (result != RELAN_OK)
      runtime().notify("a critical section was never left: " + platform::this_thread().error);
    return result;
  });
}

int relan_lock_try(relan_lock* lock) {
  if (lock != nullptr && try_enter(*lock, relan_thread_id())) return RELAN_OK;
  return call([&] {
    if (lock == nullptr) return fail_null("lock");
    runtime().scheduler().note_vain_poll();
    return fail(RELAN_AGAIN, "another thread has the lock.");
  });
}

int relan_lock_leave(relan_lock* lock) {
  if (lock == nullptr || (word_of(*lock) & ~kWanted) != relan_thread_id()) {
    return call([&] {
      return lock == nullptr ? fail_null("lock") : fail(RELAN_INVALID, "this thread does not have the lock.");
    });
  }
  const bool wanted =
      --lock->opaque[1] == 0 && (__atomic_exchange_n(lock->opaque, 0, __ATOMIC_RELEASE) & kWanted) != 0;
  if (!wanted && !runtime().scheduler().takes_turns()) return RELAN_OK;
  return call([] { return RELAN_OK; });  // which lets the other threads try, or run
}
