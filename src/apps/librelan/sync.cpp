// Implements the waits, events, semaphores, mutexes and critical sections of <relan/thread.h>.
#include <relan/thread.h>

#include "apps/librelan/call.h"

namespace relan::librelan {
namespace {

struct SemaphoreObject final : OfKind<HandleKind::kSemaphore, NamedObject> {
  static constexpr std::string_view kName = "semaphore";

  SemaphoreObject(int32_t first, int32_t most) : count(first), maximum(most) {}

  [[nodiscard]] bool is_signalled(const ThreadObject& /*waiter*/) const override { return count > 0; }
  void acquire(const ThreadObject& /*waiter*/) override { --count; }

  int32_t count;
  const int32_t maximum;
};

struct MutexObject final : OfKind<HandleKind::kMutex, NamedObject> {
  static constexpr std::string_view kName = "mutex";

  [[nodiscard]] bool is_signalled(const ThreadObject& waiter) const override {
    return depth == 0 || owner == waiter.id || scheduler().has_ended(owner);
  }

  void acquire(const ThreadObject& waiter) override {
    depth = std::exchange(owner, waiter.id) == waiter.id ? depth + 1 : 1;
  }

  uint32_t owner = 0;
  uint64_t depth = 0;
};

void* share_or_add(const std::shared_ptr<NamedObject>& made, const char* name) {
  made->name = text_or(name);
  const auto existing = find_named(made->kind, made->name);
  return add_handle(existing ? existing : made);
}

int set_event(relan_handle handle, bool set) {
  return handle_call<EventObject>(handle, [&](EventObject& event) { event.set = set; });
}

int wait(std::span<const relan_handle> waited, bool all, uint32_t timeout_ms) {
  std::vector<std::shared_ptr<HandleObject>> objects;
  for (relan_handle handle : waited) {
    auto object = handles().find_any(id_of(handle));
    if (!object || object->kind < HandleKind::kThread)  // earlier kinds cannot be waited for
      return fail_handle("thread, event, semaphore, mutex, timer or pipe");
    if (all && std::ranges::count(objects, object) > 0)
      return fail(RELAN_INVALID, "a wait for all cannot name one twice.");
    objects.push_back(std::move(object));
  }
  const ThreadObject& thread = sys::this_thread();
  const auto is_signalled = [&](const auto& object) { return object->is_signalled(thread); };
  int position = 0;
  const auto take_all = [&] {
    if (!std::ranges::all_of(objects, is_signalled)) return false;
    for (const auto& object : objects) object->acquire(thread);
    return true;
  };
  const auto take_first = [&] {
    const auto first = std::ranges::find_if(objects, is_signalled);
    if (first == objects.end()) return false;
    (*first)->acquire(thread);
    position = static_cast<int>(first - objects.begin());
    return true;
  };
  // In cooperative mode there is no I/O thread, so poll the network here to set the sockets' events.
  if (scheduler().is_cooperative()) runtime().refresh();
  const int result =
      result_of(scheduler().wait_ms([&] { return all ? take_all() : take_first(); }, timeout_ms));
  return result == RELAN_OK ? position : result;
}

// Word 0 of a critical section is the owner's thread id, plus this bit if another thread waits. Word 1 is the
// recursion depth. Without contention, entering and leaving do not take the library lock.
constexpr uint32_t kContended = 1U << 31;

bool compare_and_swap(relan_lock& lock, uint32_t expected, uint32_t wanted) {
  return __atomic_compare_exchange_n(lock.opaque, &expected, wanted, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED);
}

uint32_t word_of(const relan_lock& lock) { return __atomic_load_n(lock.opaque, __ATOMIC_RELAXED); }

bool try_enter(relan_lock& lock, uint32_t id) {
  if ((word_of(lock) & ~kContended) != id && !compare_and_swap(lock, 0, id)) return false;
  ++lock.opaque[1];
  return true;
}

// Enters the critical section and returns true if it is free. Either way, marks it as contended.
bool enter_or_mark(relan_lock& lock, uint32_t id) {
  uint32_t word = word_of(lock);
  while (!compare_and_swap(lock, word, (word == 0 ? id : word) | kContended)) word = word_of(lock);
  if (word == 0) ++lock.opaque[1];
  return word == 0;
}

}  // namespace

std::shared_ptr<NamedObject> find_named(HandleKind kind, std::string_view name) {
  if (name.empty()) return nullptr;
  for (const uint32_t id : handles().all_of(kind)) {
    auto named = std::static_pointer_cast<NamedObject>(handles().find_any(id));
    if (named->name == name) return named;
  }
  return nullptr;
}

void* add_handle(const std::shared_ptr<HandleObject>& object) {
  const uint32_t id = handles().add(object);
  if (id != 0) return handle_of(id);
  if (object->kind <= HandleKind::kHost) object->handle_close();  // these kinds use the network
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
    return share_or_add(std::make_shared<EventObject>(manual_reset != 0, signalled != 0), name);
  });
}

int relan_event_set(relan_handle event) { return set_event(event, true); }
int relan_event_reset(relan_handle event) { return set_event(event, false); }

relan_handle relan_semaphore_create(int32_t count, int32_t maximum, const char* name) {
  return call<void*>(nullptr, [&]() -> void* {
    if (count < 0 || maximum < std::max(count, 1))
      return fail("`maximum` must be positive, and `count` from 0 up to it.");
    return share_or_add(std::make_shared<SemaphoreObject>(count, maximum), name);
  });
}

int32_t relan_semaphore_release(relan_handle semaphore, int32_t count) {
  return handle_call<SemaphoreObject>(semaphore, [&](SemaphoreObject& found) {
    if (count < 1) return fail(RELAN_INVALID, "`count` must be positive.");
    if (count > found.maximum - found.count)
      return fail(RELAN_TOO_LARGE, "the semaphore would pass its maximum.");
    return std::exchange(found.count, found.count + count);
  });
}

relan_handle relan_mutex_create(int owned, const char* name) {
  return call<void*>(nullptr, [&] {
    const auto mutex = std::make_shared<MutexObject>();
    if (owned != 0) mutex->acquire(sys::this_thread());
    return share_or_add(mutex, name);
  });
}

int relan_mutex_release(relan_handle mutex) {
  return handle_call<MutexObject>(mutex, [&](MutexObject& found) -> int {
    if (found.depth == 0 || found.owner != sys::this_thread().id)
      return fail(RELAN_INVALID, "this thread does not own the mutex.");
    --found.depth;
    return RELAN_OK;
  });
}

int relan_lock_enter(relan_lock* lock) {
  const uint32_t id = relan_thread_id();
  if (lock != nullptr && try_enter(*lock, id)) return RELAN_OK;
  return call([&] {
    if (lock == nullptr) return fail_null("lock");
    const int result = result_of(scheduler().wait([&] { return enter_or_mark(*lock, id); }, relan::kNever));
    if (result != RELAN_OK)
      runtime().notify("a critical section was never left: " + sys::this_thread().error);
    return result;
  });
}

int relan_lock_try(relan_lock* lock) {
  if (lock != nullptr && try_enter(*lock, relan_thread_id())) return RELAN_OK;
  return call([&] {
    if (lock == nullptr) return fail_null("lock");
    scheduler().note_empty_poll();
    return fail(RELAN_AGAIN, "another thread has the lock.");
  });
}

int relan_lock_leave(relan_lock* lock) {
  if (lock == nullptr || (word_of(*lock) & ~kContended) != relan_thread_id()) {
    return call([&] {
      return lock == nullptr ? fail_null("lock") : fail(RELAN_INVALID, "this thread does not have the lock.");
    });
  }
  const bool wanted =
      --lock->opaque[1] == 0 && (__atomic_exchange_n(lock->opaque, 0, __ATOMIC_RELEASE) & kContended) != 0;
  if (!wanted && !scheduler().is_cooperative()) return RELAN_OK;
  return call([] {});  // an empty call retries the waiters, and may yield
}
