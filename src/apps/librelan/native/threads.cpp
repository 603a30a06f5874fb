// Implements the lock, clock and threads of sys.h on pthreads (POSIX or MinGW).
#include <pthread.h>
#include <sched.h>

#include <csetjmp>

#include "apps/librelan/call.h"
#include "apps/librelan/native/lock.h"
#include "platform/os/event_loop.h"

namespace relan::librelan::sys {
namespace {

// Games request stack sizes that sufficed on Windows, but the resolver and TLS also run on these stacks.
constexpr size_t kMinStack = 1 * kMiB;

// A plain pointer, since the destructors of a game's statics run after those of thread_local objects.
thread_local ThreadObject* current = nullptr;

// Creates the record of a thread that librelan did not start.
ThreadObject* adopt() {
  static std::atomic<uint32_t> count = 0;
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    require(pthread_key_create(&made, [](void* thread) {
              current = nullptr;
              delete static_cast<ThreadObject*>(thread);
            }) == 0);
    return made;
  }();
  auto* thread = new ThreadObject;
  thread->id = HandleTable::kLastId + 1 + count++ % HandleTable::kLastId;  // above every handle
  pthread_setspecific(key, thread);
  return thread;
}

// In a simulation OS threads take turns: the root (main) thread sleeps in resume() while this thread runs.
class NativeContext final : public ThreadContext {
 public:
  explicit NativeContext(ThreadObject& thread) : thread_(thread) {}

  void resume() override {
    root_ = &this_thread();
    wake(thread_);
    for (ThreadObject& root = *root_; root_ != nullptr;) sleep(root, kNever);
  }

  void suspend() override {
    yield_to_root();
    await_turn();
  }

  // NOLINTBEGIN(cert-err52-cpp): like ExitThread() and unlike pthread_exit(), runs no destructors.
  [[noreturn]] void leave() override { std::longjmp(exit_, 1); }

  void run_body() {
    if (setjmp(exit_) == 0) thread_.result = thread_.body();
  }
  // NOLINTEND(cert-err52-cpp)

  void await_turn() {
    while (root_ == nullptr && scheduler().is_cooperative()) sleep(thread_, kNever);
  }

  void yield_to_root() {
    if (root_ != nullptr) wake(*std::exchange(root_, nullptr));
  }

 private:
  ThreadObject& thread_;
  ThreadObject* root_ = nullptr;  // set while this thread runs cooperatively
  std::jmp_buf exit_{};
};

struct Start {
  std::shared_ptr<ThreadObject> thread;
  NativeContext& context;
};

void* run_thread(void* argument) {
  const std::unique_ptr<Start> start(static_cast<Start*>(argument));
  current = start->thread.get();
  {
    const LibraryLock locked;
    start->context.await_turn();
  }
  start->context.run_body();
  const LibraryLock locked;
  scheduler().handle_end(*current);
  start->context.yield_to_root();
  current = nullptr;
  return nullptr;
}

}  // namespace

os::Mutex& library_mutex() {
  static auto* const mutex = new os::Mutex;
  return *mutex;
}

bool start_detached(void* (*run)(void*), void* argument, size_t stack_size) {
  constexpr size_t kPage = 64 * kKiB;
  pthread_attr_t attributes{};
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  if (stack_size > 0)
    pthread_attr_setstacksize(&attributes, std::max(kMinStack, (stack_size / kPage + 1) * kPage));
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, argument);
  pthread_attr_destroy(&attributes);
  return error == 0;
}

void lock() { library_mutex().lock(); }
void unlock() { library_mutex().unlock(); }
Time now() { return os::clock_now(); }
void yield() { sched_yield(); }

ThreadObject& this_thread() {
  if (current == nullptr) current = adopt();
  return *current;
}

bool start(const std::shared_ptr<ThreadObject>& thread, size_t stack_size) {
  auto stack = std::make_unique<NativeContext>(*thread);
  auto* const argument = new Start{thread, *stack};
  thread->context = std::move(stack);
  if (start_detached(run_thread, argument, stack_size)) return true;
  delete argument;
  return false;
}

void sleep(ThreadObject& thread, Time deadline) {
  if (thread.before_sleep != nullptr) thread.before_sleep();
  os::Condition condition;
  std::unique_lock held(library_mutex(), std::adopt_lock);
  thread.condition = &condition;
  condition.wait_for(held, std::min<Duration>(deadline - now(), std::chrono::hours(1)));
  thread.condition = nullptr;
  held.release();  // NOLINT(bugprone-unused-return-value): the caller keeps the lock
}

void wake(ThreadObject& thread) {
  if (thread.condition != nullptr) static_cast<os::Condition*>(thread.condition)->notify_one();
}

}  // namespace relan::librelan::sys
