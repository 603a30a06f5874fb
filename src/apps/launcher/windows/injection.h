#pragma once

#include "core/bytes/bytes.h"
#include "platform/os/win32.h"

namespace relan::windows {

// Makes our DLL the first import of a process that has yet to run, so that it is loaded before any of the
// game's own code runs. Until undo(), the program's entry point only returns: a game that the DLL has not
// taken hold of never starts.
class Injection {
 public:
  Injection() = default;
  // Throws std::runtime_error, with what completes "cannot put it in the room: ".
  Injection(HANDLE process, bool bar_entry);

  // Leaves the image as it was, for games that check their own.
  void undo();

 private:
  [[nodiscard]] Bytes read(uintptr_t place, size_t size) const;
  void replace(uint32_t place, ByteView bytes);

  HANDLE process_ = nullptr;
  uintptr_t base_ = 0;
  std::vector<std::pair<uint32_t, Bytes>> originals_;
};

}  // namespace relan::windows
