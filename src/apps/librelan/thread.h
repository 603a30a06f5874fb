// librelan's record of a thread, and the interface for switching between cooperative threads.
#pragma once

#include <array>
#include <functional>

#include "apps/librelan/objects.h"
#include "core/bytes/bytes.h"

namespace relan::librelan {

// What a thread runs on: an OS thread, or a fiber in wasm.
class ThreadContext : NonCopyable {
 public:
  virtual ~ThreadContext() = default;

  // When threads are cooperative (wasm, or a simulation), the root (main) thread calls resume(), which
  // returns when this thread suspends or ends.
  virtual void resume() = 0;
  virtual void suspend() = 0;
  // Exits from ThreadObject::body.
  [[noreturn]] virtual void leave() = 0;
};

// Only the thread itself accesses the fields from `error` on.
struct ThreadObject final : OfKind<HandleKind::kThread> {
  static constexpr std::string_view kName = "thread";

  [[nodiscard]] bool is_signalled(const ThreadObject& /*waiter*/) const override { return ended; }

  uint32_t id = 0;
  std::unique_ptr<ThreadContext> context;  // null unless librelan created the thread
  std::function<uint32_t()> body;          // runs without the library lock
  uint32_t result = 0;
  bool ended = false;
  bool is_timer = false;
  bool stopping = false;      // a timer whose handle is closed
  void* condition = nullptr;  // condition variable, during sys::sleep()
  uint32_t host = 0;          // handle of the thread's relan_host; zero for the default

  std::string error;                 // relan_error()'s text
  uint32_t calls = 0;                // API calls since the last wait; see Scheduler::note_call()
  int socket_error = 0;              // WSAGetLastError()'s value
  int (*blocking_hook)() = nullptr;  // from WSASetBlockingHook()
  void (*before_sleep)() = nullptr;  // lets relan.exe tell a Windows game that its call blocks
  // Lets relan.exe end a call whose handle is closed while the socket lives on in another process.
  std::function<bool()> is_handle_closed;
  bool never_blocks = false;  // overrides a socket's mode, for overlapped I/O
  bool in_hook = false;       // the blocking hook is running
  bool cancelled = false;     // by the blocking hook
  // Storage for the last result of inet_ntoa() and of each kind of getXbyY call.
  std::array<char, 16> address_text{};
  Bytes host_entry;
  Bytes service_entry;
  Bytes protocol_entry;
};

}  // namespace relan::librelan
