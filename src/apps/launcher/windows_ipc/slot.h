#pragma once

#include <chrono>

#include "apps/launcher/windows_ipc/mailbox.h"
#include "platform/os/win32.h"

namespace relan::windows {

// One end's hold on a mailbox.
struct Slot {
  struct Unmapper {
    void operator()(Mailbox* view) const { UnmapViewOfFile(view); }
  };

  // Gives whether all of it is there.
  bool map() {
    if (memory)
      box.reset(static_cast<Mailbox*>(MapViewOfFile(memory.get(), FILE_MAP_WRITE, 0, 0, sizeof(Mailbox))));
    return box && asked && done;
  }

  os::Handle memory;
  os::Handle asked;
  os::Handle done;
  std::unique_ptr<Mailbox, Unmapper> box;
};

// Most calls are answered at once, and most come in runs. So each end gives way to the other for a moment
// before it sleeps: under Wine, an event costs several times what a call does. Not on Windows, where
// giving way to a busy thread could take its whole turn.
template <typename Condition>
void linger(std::chrono::microseconds longest, std::atomic<uint32_t>& is_awake, const Condition& is_over) {
  static const bool kIsWine = os::native_call<void()>("wine_get_version") != nullptr;
  const auto end = std::chrono::steady_clock::now() + longest;
  while (kIsWine && !is_over() && std::chrono::steady_clock::now() < end) SwitchToThread();
  is_awake = 0;
}

// Each end looks this often whether the other is still there.
inline constexpr DWORD kLivenessMs = 1000;

}  // namespace relan::windows
