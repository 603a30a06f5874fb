#pragma once

#include "core/bytes/bytes.h"
#include "platform/os/win32.h"

namespace relan::windows {

// Injects relan's DLL as the first import of a suspended new process, so that the DLL loads before any game
// code runs. With `guard_entry`, the entry point just returns until undo(), so the game cannot start
// unhooked.
class DllInjection {
 public:
  DllInjection() = default;
  // Throws std::runtime_error, whose text follows "cannot put 'GAME' in the room: ".
  DllInjection(HANDLE process, bool guard_entry);

  // Restores the patched image, for games that check their own integrity.
  void undo();

 private:
  [[nodiscard]] Bytes read(uintptr_t place, size_t size) const;
  void replace(uint32_t place, ByteView bytes);

  HANDLE process_ = nullptr;
  uintptr_t base_ = 0;                                 // the address of the game's .exe in its process
  std::vector<std::pair<uint32_t, Bytes>> originals_;  // for undo(): offsets from base_, and the old bytes
};

// Returns whether Windows has loaded the DLLs of a suspended new process. It has if another program, such as
// Steam's overlay, has run a thread there. A DllInjection would then come too late.
bool has_loaded_imports(HANDLE process);
// Loads relan's DLL into such a process from a new thread, and waits up to 10 s. Throws as DllInjection does.
void load_dll_remotely(HANDLE process);

}  // namespace relan::windows
