// Lists the machine's processes.
#pragma once

#include <vector>

#include "platform/os/win32.h"
// Must follow the other Windows headers.
#include <tlhelp32.h>

namespace relan::windows {

inline std::vector<PROCESSENTRY32W> all_processes() {
  std::vector<PROCESSENTRY32W> all;
  HANDLE opened = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  if (opened == INVALID_HANDLE_VALUE) return all;
  const os::Handle snapshot(opened);
  PROCESSENTRY32W entry{.dwSize = sizeof entry};
  for (BOOL more = Process32FirstW(opened, &entry); more != 0; more = Process32NextW(opened, &entry))
    all.push_back(entry);
  return all;
}

}  // namespace relan::windows
