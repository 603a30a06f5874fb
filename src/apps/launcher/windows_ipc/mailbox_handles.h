// The handles of one end of a mailbox (shared memory between a game and relan.exe), and a spin-wait.
#pragma once

#include <chrono>

#include "apps/launcher/windows_ipc/name_op.h"
#include "apps/launcher/windows_ipc/process_op.h"
#include "apps/launcher/windows_ipc/session_op.h"
#include "apps/launcher/windows_ipc/socket_op.h"
#include "platform/os/win32.h"

namespace relan::windows {

struct MailboxHandles {
  struct Unmapper {
    void operator()(BrokerMailbox* view) const { UnmapViewOfFile(view); }
  };

  // Maps the memory. Returns false if that fails or an event is missing.
  bool map() {
    if (memory)
      box.reset(static_cast<BrokerMailbox*>(
          MapViewOfFile(memory.get(), FILE_MAP_WRITE, 0, 0, sizeof(BrokerMailbox))));
    return box && request_event && reply_event;
  }

  os::Handle memory;
  os::Handle request_event;
  os::Handle reply_event;
  std::unique_ptr<BrokerMailbox, Unmapper> box;
};

// Yields until `is_over()` or the timeout, then clears `is_awake`. Most calls return at once and come in
// bursts, and under Wine an event costs several times as much as a call. Does not spin on Windows, where
// yielding to a busy thread could lose a whole time slice.
template <typename Condition>
void spin_wait(std::chrono::microseconds longest, std::atomic<uint32_t>& is_awake, const Condition& is_over) {
  static const bool kIsWine = os::native_call<void()>("wine_get_version") != nullptr;
  const auto end = std::chrono::steady_clock::now() + longest;
  while (kIsWine && !is_over() && std::chrono::steady_clock::now() < end) SwitchToThread();
  is_awake = 0;
}

// Interval at which a waiting end checks that the other end is alive.
inline constexpr DWORD kLivenessMs = 1000;

}  // namespace relan::windows
