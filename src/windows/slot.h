#pragma once

#include "os/win32.h"
#include "windows/mailbox.h"

namespace relan::windows {

// One end's hold on a mailbox.
struct Slot {
  struct Unmapper {
    void operator()(Mailbox* box) const { UnmapViewOfFile(box); }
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

// Each end looks this often whether the other is still there.
inline constexpr DWORD kLivenessMs = 1000;

}  // namespace relan::windows
