// The platform's lock, clock and threads, on POSIX or on MinGW's threads.
#include <pthread.h>
#include <sched.h>

#include <csetjmp>

#include "apps/librelan/call.h"
#include "apps/librelan/native/lock.h"
#include "platform/os/event_loop.h"

namespace relan::librelan::platform {
namespace {

// Games ask for stacks that were enough under Windows, and the resolver and TLS also run on them.
constexpr size_t kLeastStack = 1 * kMiB;

// A plain pointer, since the destructors of a game's statics run after those of thread_local objects.
thread_local Thread* current = nullptr;

// For a thread that we did not make.
Thread* adopt() {
  static std::atomic<uint32_t> count = 0;
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    require(pthread_key_create(&made, [](void* thread) {
              current = nullptr;
              delete static_cast<Thread*>(thread);
            }) == 0);
    return made;
  }();
  auto* thread = new Thread;
  thread->id = Handles::kLastId + 1 + count++ % Handles::kLastId;
  pthread_setspecific(key, thread);
  return thread;
}

class NativeStack final : public Stack {
 public:
  explicit NativeStack(Thread& thread) : thread_(thread) {}

  void resume() override {
    root_ = &this_thread();
    wake(thread_);
    for (Thread& root = *root_; root_ != nullptr;) sleep(root, kNever);
  }

  void suspend() override {
    hand_back();
    await_turn();
  }

  // NOLINTBEGIN(cert-err52-cpp): as ExitThread(), and unlike pthread_exit(), it runs no destructor.
  [[noreturn]] void leave() override { std::longjmp(exit_, 1); }

  void run_body() {
    if (setjmp(exit_) == 0) thread_.result = thread_.body();
  }
  // NOLINTEND(cert-err52-cpp)

  void await_turn() {
    while (root_ == nullptr && runtime().scheduler().takes_turns()) sleep(thread_, kNever);
  }

  void hand_back() {
    if (root_ != nullptr) wake(*std::exchange(root_, nullptr));
  }

 private:
  Thread& thread_;
  Thread* root_ = nullptr;  // while it has a turn
  std::jmp_buf exit_{};
};

struct Start {
  std::shared_ptr<Thread> thread;
  NativeStack& stack;
};

void* run_thread(void* argument) {
  const std::unique_ptr<Start> start(static_cast<Start*>(argument));
  current = start->thread.get();
  {
    const Locked locked;
    start->stack.await_turn();
  }
  start->stack.run_body();
  const Locked locked;
  runtime().scheduler().handle_end(*current);
  start->stack.hand_back();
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
    pthread_attr_setstacksize(&attributes, std::max(kLeastStack, (stack_size / kPage + 1) * kPage));
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, argument);
  pthread_attr_destroy(&attributes);
  return error == 0;
}

void lock() { library_mutex().lock(); }
void unlock() { library_mutex().unlock(); }
Time now() { return os::clock_now(); }
void yield() { sched_yield(); }

Thread& this_thread() {
  if (current == nullptr) current = adopt();
  return *current;
}

bool start(const std::shared_ptr<Thread>& thread, size_t stack_size) {
  auto stack = std::make_unique<NativeStack>(*thread);
  auto* const argument = new Start{thread, *stack};
  thread->stack = std::move(stack);
  if (start_detached(run_thread, argument, stack_size)) return true;
  delete argument;
  return false;
}

void sleep(Thread& thread, Time deadline) {
  if (thread.before_sleep != nullptr) thread.before_sleep();
  os::Condition alarm;
  std::unique_lock held(library_mutex(), std::adopt_lock);
  thread.alarm = &alarm;
  alarm.wait_for(held, std::min<Duration>(deadline - now(), std::chrono::hours(1)));
  thread.alarm = nullptr;
  held.release();  // NOLINT(bugprone-unused-return-value): the caller goes on holding it
}

void wake(Thread& thread) {
  if (thread.alarm != nullptr) static_cast<os::Condition*>(thread.alarm)->notify_one();
}

}  // namespace relan::librelan::platform
