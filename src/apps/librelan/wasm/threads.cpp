// Implements the threads of sys.h as wasm fibers. Asyncify, a pass of wasm-opt, saves a thread's call stack
// to a buffer and later rewinds it. The pass turns the four imports below into functions of the module, so
// the wasm runtime need not supply them. A module that creates no thread needs no Asyncify.
#include "apps/librelan/runtime.h"
#include "platform/wasm/gasm.h"

RELAN_IMPORT("asyncify", "start_unwind") void relan_start_unwind(void* buffer);
RELAN_IMPORT("asyncify", "stop_unwind") void relan_stop_unwind();
RELAN_IMPORT("asyncify", "start_rewind") void relan_start_rewind(void* buffer);
RELAN_IMPORT("asyncify", "stop_rewind") void relan_stop_rewind();

// NOLINTNEXTLINE(hicpp-no-assembler)
asm(".globaltype __stack_pointer, i32");

namespace relan::librelan::sys {
namespace {

constexpr size_t kDefaultStack = 256 * kKiB;
constexpr size_t kMinStack = 64 * kKiB;
constexpr uint64_t kCanary = 0x5AFE57AC'CA9A4121;

ThreadObject* current = nullptr;  // null for the root (main) thread

// Switches the C stack in linear memory, which Asyncify does not save.
[[gnu::always_inline]] inline void* swap_stack(void* next) {
  void* before = nullptr;
  asm volatile("global.get __stack_pointer\n local.set %0" : "=r"(before) : : "memory");
  asm volatile("local.get %0\n global.set __stack_pointer" : : "r"(next) : "memory");
  return before;
}

class Fiber final : public ThreadContext {
 public:
  // `memory` holds the canary, the C stack (growing down from memory + words), then Asyncify's buffer.
  Fiber(ThreadObject& thread, uint64_t* memory, size_t words)
      : thread_(thread),
        memory_(memory),
        stack_pointer_(memory + words),
        saved_{memory + words, memory + words + words / 2} {
    *memory = kCanary;
  }

  // Asyncify does not instrument a function that starts or stops an unwind or rewind. Inlining resume() or
  // suspend() would make the caller such a function, and the caller's state would not be saved.
  [[gnu::noinline]] void resume() override {
    current = &thread_;
    void* const root_stack = swap_stack(stack_pointer_);
    if (suspended_) relan_start_rewind(&saved_);
    run_body();
    if (suspended_) relan_stop_unwind();
    stack_pointer_ = swap_stack(root_stack);
    current = nullptr;
    if (*memory_ != kCanary) overflow();
    if (thread_.ended) memory_.reset();
  }

  // Runs twice for each suspension: to start unwinding, and again when resume() has rewound to this call.
  [[gnu::noinline]] void suspend() override {
    suspended_ = !suspended_;
    if (suspended_) {
      relan_start_unwind(&saved_);
    } else {
      relan_stop_rewind();
    }
  }

  [[noreturn]] void leave() override {
    scheduler().handle_end(thread_);
    suspend();
    __builtin_trap();
  }

 private:
  struct Free {
    void operator()(uint64_t* memory) const { std::free(memory); }  // NOLINT(*-no-malloc)
  };

  struct SavedCalls {  // Asyncify's buffer, in the layout that Asyncify requires
    void* next;
    void* end;
  };

  [[gnu::noinline]] void run_body() {
    thread_.result = thread_.body();
    scheduler().handle_end(thread_);
  }

  [[gnu::noinline]] static void overflow() {
    runtime().notify("a thread has overrun its stack. Create it with a larger one.");
    __builtin_trap();
  }

  ThreadObject& thread_;
  std::unique_ptr<uint64_t, Free> memory_;
  void* stack_pointer_;
  SavedCalls saved_;
  bool suspended_ = false;
};

}  // namespace

ThreadObject& this_thread() {
  static ThreadObject* const root = [] {
    auto* made = new ThreadObject;
    made->id = HandleTable::kLastId + 1;
    return made;
  }();
  return current != nullptr ? *current : *root;
}

bool start(const std::shared_ptr<ThreadObject>& thread, size_t stack_size) {
  constexpr size_t kAlignment = 32;
  const size_t size = (std::max(stack_size == 0 ? kDefaultStack : stack_size, kMinStack) + kAlignment - 1) /
                      kAlignment * kAlignment;
  // Not new, which would trap when there is no memory.
  auto* memory = static_cast<uint64_t*>(std::aligned_alloc(kAlignment, size + size / 2));
  if (memory != nullptr) thread->context = std::make_unique<Fiber>(*thread, memory, size / sizeof *memory);
  return memory != nullptr;
}

}  // namespace relan::librelan::sys
