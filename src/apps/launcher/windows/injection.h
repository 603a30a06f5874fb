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

}  // namespace relan::windows
