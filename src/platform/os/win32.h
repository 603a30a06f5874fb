// Small helpers over the Win32 API.
#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include "platform/os/system.h"

namespace relan::os {

inline constexpr int kElevationRequired = 740;  // ERROR_ELEVATION_REQUIRED, which MinGW does not define

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

// Only the low 32 bits of a HANDLE or HWND are significant, even in a 64-bit process.
inline HANDLE handle_from(uintptr_t number) { return reinterpret_cast<HANDLE>(number); }
inline uint32_t number_of(const void* handle) {
  return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(handle));
}

inline bool is_signalled(HANDLE handle) { return WaitForSingleObject(handle, 0) == WAIT_OBJECT_0; }

// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): the size is passed too
inline std::wstring widen(std::string_view text, UINT code_page = CP_UTF8) {
  std::wstring wide(text.size(), 0);
  const auto size = static_cast<int>(text.size());
  wide.resize(static_cast<size_t>(
      size == 0 ? 0 : MultiByteToWideChar(code_page, 0, text.data(), size, wide.data(), size)));
  return wide;
}

inline std::string narrow(std::wstring_view wide, UINT code_page = CP_UTF8) {
  std::string text(4 * wide.size(), 0);
  const auto size = static_cast<int>(wide.size());
  text.resize(static_cast<size_t>(size == 0 ? 0
                                            : WideCharToMultiByte(code_page, 0, wide.data(), size,
                                                                  text.data(), 4 * size, nullptr, nullptr)));
  return text;
}
// NOLINTEND(bugprone-suspicious-stringview-data-usage)

// A null module means the executable.
inline std::wstring file_of(HMODULE module) {
  std::wstring path(32768, 0);
  path.resize(GetModuleFileNameW(module, path.data(), static_cast<DWORD>(path.size())));
  return path;
}

// Returns the module's folder with a trailing backslash.
inline std::wstring folder_of(HMODULE module) {
  const std::wstring path = file_of(module);
  return path.substr(0, path.rfind(L'\\') + 1);
}

// Returns the path of the process's executable, or an empty string.
inline std::wstring program_of(HANDLE process) {
  std::wstring path(32768, 0);
  auto size = static_cast<DWORD>(path.size());
  return path.substr(0, QueryFullProcessImageNameW(process, 0, path.data(), &size) != 0 ? size : 0);
}

// Copies a handle of `process` into this process, with the same rights. Returns null on failure.
inline Handle copy_handle(HANDLE process, HANDLE handle) {
  HANDLE own = nullptr;
  DuplicateHandle(process, handle, GetCurrentProcess(), &own, 0, FALSE, DUPLICATE_SAME_ACCESS);
  return Handle(own);
}

// Looks up an ntdll function that MinGW does not declare.
template <typename Function>
Function* native_call(const char* name) {
  return reinterpret_cast<Function*>(
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"ntdll.dll"), name)));
}

// Allocates within 2 GiB above `module`, in reach of the 32-bit RVAs in its tables. Returns zero on failure.
inline uintptr_t allocate_above(HANDLE process, uintptr_t module, size_t size) {
  constexpr uintptr_t kStep = 0x10000;
  MEMORY_BASIC_INFORMATION region{};
  for (uintptr_t at = module; at - module < 0x7F000000;) {
    if (VirtualQueryEx(process, handle_from(at), &region, sizeof region) == 0) break;
    const bool free = region.State == MEM_FREE;
    if (free &&
        VirtualAllocEx(process, handle_from(at), size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) != nullptr)
      return at;
    at += free ? kStep : (region.RegionSize + kStep - 1) / kStep * kStep;
  }
  return 0;
}

// Writes to a process's memory regardless of its page protection.
inline bool overwrite(HANDLE process, uintptr_t at, const void* bytes, size_t size) {
  DWORD before = 0;
  if (VirtualProtectEx(process, handle_from(at), size, PAGE_EXECUTE_READWRITE, &before) == 0 &&
      VirtualProtectEx(process, handle_from(at), size, PAGE_READWRITE, &before) == 0) {
    return false;
  }
  bool written = true;
  if (process == GetCurrentProcess()) {
    memcpy(handle_from(at), bytes, size);
  } else {
    written = WriteProcessMemory(process, handle_from(at), bytes, size, nullptr) != 0;
  }
  VirtualProtectEx(process, handle_from(at), size, before, &before);
  FlushInstructionCache(process, handle_from(at), size);
  return written;
}

}  // namespace relan::os
