// The DLL's client of the broker: relan.exe, which makes the game's network calls. Also holds per-thread
// state and logging.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <mutex>

#include "apps/launcher/windows_ipc/mailbox_handles.h"
#include "core/bytes/bytes.h"
#include "core/bytes/non_copyable.h"

namespace relan::windows::dll {

// A mutex on a Win32 critical section. Process exit kills threads that may hold the mutex, and Windows then
// keeps the exiting thread from blocking forever on a critical section.
class RecursiveMutex : NonCopyable {
 public:
  RecursiveMutex() { InitializeCriticalSection(&section_); }
  ~RecursiveMutex() { DeleteCriticalSection(&section_); }

  void lock() { EnterCriticalSection(&section_); }
  void unlock() { LeaveCriticalSection(&section_); }

 private:
  CRITICAL_SECTION section_{};
};

struct DllThreadState {
  // Shared memory and events for this thread's calls to the broker. A blocked socket call runs APCs, and a
  // call from an APC takes the next mailbox.
  std::deque<MailboxHandles> mailboxes;
  size_t calls = 0;                     // in progress
  int32_t open_type = 0;                // SO_OPENTYPE
  FARPROC blocking_hook = nullptr;      // from WSASetBlockingHook(); not an API hook
  bool in_hook = false;                 // the blocking hook is running
  std::array<char, 16> address_text{};  // inet_ntoa()'s result
  // Result buffers of the getXbyY calls: host, service and protocol.
  alignas(void*) std::array<std::array<uint8_t, 1024>, 3> entries{};
};

DllThreadState& this_thread();

// Frees this thread's state. Called from DllMain().
void end_thread();
// Sends the request and waits, running the blocking hook of thread `hooked`. False if the broker has exited.
bool exchange(const MailboxHandles& mailbox, DllThreadState* hooked = nullptr);
// Returns the number of calls that the broker has answered.
uint32_t answered_calls();

// Builds and runs one call to the broker. The buffers must stay valid until run() returns.
class BrokerCall {
 public:
  template <typename Op>
  explicit BrokerCall(Op op, SOCKET s = 0, std::array<int64_t, 4> values = {})
      : service_(service_of(op)), op_(static_cast<uint8_t>(op)), socket_(s) {
    std::ranges::transform(values, args.begin(), [](int64_t number) { return static_cast<int32_t>(number); });
  }

  // A call has two buffers: `name`, usually a socket address, and `data`.
  BrokerCall& name_in(const void* bytes, int size) { return set(name_, {bytes, nullptr, size}); }
  BrokerCall& data_in(const void* bytes, int size) { return set(data_, {bytes, nullptr, size}); }
  BrokerCall& data_in(ByteView bytes) { return data_in(bytes.data(), static_cast<int>(bytes.size())); }
  // `*size` is the capacity on entry and the bytes written on return. Games may pass a null `size`.
  BrokerCall& name_out(void* bytes, int* size) { return set(name_, output(nullptr, bytes, size)); }
  BrokerCall& name_in_out(void* bytes, int* size) { return set(name_, output(bytes, bytes, size)); }
  BrokerCall& data_out(void* bytes, int* size) { return set(data_, output(nullptr, bytes, size)); }
  BrokerCall& data_in_out(void* bytes, int* size) { return set(data_, output(bytes, bytes, size)); }
  BrokerCall& never_block(bool never = true) {  // the call treats even a blocking socket as non-blocking
    never_blocks_ = never;
    return *this;
  }

  BrokerCall& reply_on_failure() {  // the output buffers are written even if the call fails
    replies_on_failure_ = true;
    return *this;
  }

  // Returns the call's result. A bad pointer reaches the broker as a null pointer. Apart from socket calls,
  // only a failure changes the last error.
  int run();
  // Fails with WSANOTINITIALISED if WSAStartup() is not in effect, and otherwise calls run().
  int run_if_started();

  std::array<int32_t, 4> args{};  // integer arguments; run() replaces them with the reply's

 private:
  struct Buffer {
    const void* in = nullptr;
    void* out = nullptr;
    int size = 0;
    int* written = nullptr;
  };

  static Buffer output(void* in, void* out, int* size);
  BrokerCall& set(Buffer& which, Buffer buffer) {
    which = buffer;
    return *this;
  }

  Service service_;
  uint8_t op_;
  SOCKET socket_;
  Buffer name_;
  Buffer data_;
  bool never_blocks_ = false;
  bool replies_on_failure_ = false;
};

inline constexpr int kMaxData = decltype(BrokerMailbox::data)::kCapacity;  // bytes in one call's `data`

// Sets the last error and returns `result`.
template <typename Result = int>
Result fail(int error, Result result = SOCKET_ERROR) {
  SetLastError(static_cast<DWORD>(error));
  return result;
}
inline int last_error() { return static_cast<int>(GetLastError()); }

// Returns whether WSAStartup() is in effect. If not, sets the last error to WSANOTINITIALISED.
bool is_started();

// Prints a line for the player, through the broker.
void log_line(std::string_view line);
// Logs that the game used an unsupported feature, once for each feature.
void log_unsupported(const std::string& feature);

// Starts a detached thread, and returns false on failure. The thread has no WinSock blocking hook.
bool start_thread(std::function<void()> body);

}  // namespace relan::windows::dll
