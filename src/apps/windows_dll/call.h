#pragma once

#include <algorithm>
#include <functional>
#include <mutex>

#include "apps/launcher/windows_ipc/slot.h"
#include "core/bytes/bytes.h"
#include "core/bytes/non_copyable.h"

namespace relan::windows::dll {

// A thread may enter it again. As the program ends, Windows lets nobody wait for it.
class Lock : NonCopyable {
 public:
  Lock() { InitializeCriticalSection(&section_); }
  ~Lock() { DeleteCriticalSection(&section_); }

  void lock() { EnterCriticalSection(&section_); }
  void unlock() { LeaveCriticalSection(&section_); }

 private:
  CRITICAL_SECTION section_{};
};

// What each thread keeps.
struct Thread {
  Slot slot;
  FARPROC hook = nullptr;
  bool in_hook = false;
  std::array<char, 16> address_text{};
  // For each kind of getXbyY call.
  alignas(void*) std::array<std::array<uint8_t, 1024>, 3> entries{};
};

Thread& this_thread();

// For DllMain(). The second gives false if the broker is of another build.
void end_thread();
bool greet_broker(HMODULE own);
// How many calls the broker has answered.
uint32_t answers();

// One call to the broker. The buffers must last until run() returns.
class Call {
 public:
  explicit Call(Op op, SOCKET s = 0, std::array<int64_t, 4> given = {}) : op_(op), socket_(s) {
    std::ranges::transform(given, numbers.begin(),
                           [](int64_t number) { return static_cast<int32_t>(number); });
  }

  Call& name_in(const void* bytes, int size) { return set(name_, {bytes, nullptr, size}); }
  Call& data_in(const void* bytes, int size) { return set(data_, {bytes, nullptr, size}); }
  Call& data_in(ByteView bytes) { return data_in(bytes.data(), static_cast<int>(bytes.size())); }
  // `size` is the buffer's, and becomes that of what was written. It may be null, as a game's may.
  Call& name_out(void* bytes, int* size) {
    return set(name_, {nullptr, bytes, size == nullptr ? -1 : *size, size});
  }
  Call& name_in_out(void* bytes, int* size) {
    return set(name_, {bytes, bytes, size == nullptr ? -1 : *size, size});
  }
  Call& data_out(void* bytes, int* size) {
    return set(data_, {nullptr, bytes, size == nullptr ? -1 : *size, size});
  }
  Call& data_in_out(void* bytes, int* size) {
    return set(data_, {bytes, bytes, size == nullptr ? -1 : *size, size});
  }
  Call& never_block(bool never = true) {
    never_blocks_ = never;
    return *this;
  }

  // Gives the result. Only a failure sets the last error.
  int run();
  // The same, for a call that needs WSAStartup() first.
  int run_started();

  std::array<int32_t, 4> numbers{};

 private:
  struct Buffer {
    const void* in = nullptr;
    void* out = nullptr;
    int size = 0;
    int* written = nullptr;
  };

  Call& set(Buffer& which, Buffer buffer) {
    which = buffer;
    return *this;
  }

  Op op_;
  SOCKET socket_;
  Buffer name_;
  Buffer data_;
  bool never_blocks_ = false;
};

inline constexpr int kMaxData = decltype(Mailbox::data)::kCapacity;

inline int fail(int error) {
  SetLastError(static_cast<DWORD>(error));
  return SOCKET_ERROR;
}
inline int last_error() { return static_cast<int>(GetLastError()); }

// It sets WSANOTINITIALISED if not.
bool is_started();

// A line for the player.
void say(std::string_view line);
// It says so once for each.
void note_lack(const char* call);

// Ours never calls the game's blocking hook, and is not waited for.
bool start_thread(std::function<void()> body);

}  // namespace relan::windows::dll
