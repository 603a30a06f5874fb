// Checks the pointers that a game passes. Windows answers a bad one with an error, not with a crash.
#pragma once

#include "platform/os/win32.h"

namespace relan::windows::dll {

// An empty range is always valid.
inline bool can_read(const void* place, size_t size) { return IsBadReadPtr(place, size) == 0; }
inline bool can_write(void* place, size_t size) { return IsBadWritePtr(place, size) == 0; }

template <typename Value>
bool can_read(const Value* value) {
  return can_read(static_cast<const void*>(value), sizeof *value);
}
template <typename Value>
bool can_write(Value* value) {
  return can_write(static_cast<void*>(value), sizeof *value);
}

inline bool can_read_text(const char* text) { return IsBadStringPtrA(text, UINT_MAX) == 0; }
inline bool can_read_text(const wchar_t* text) { return IsBadStringPtrW(text, UINT_MAX) == 0; }

}  // namespace relan::windows::dll
