// The games that a DirectPlay lobby can start. Each has a key in the registry, where Microsoft's DirectPlay
// and the games' installers keep it.
#pragma once

#include "apps/windows_dll/dplay/packer.h"

namespace relan::windows::dll {

struct LobbyApplication {
  std::wstring name;  // of the key
  GUID guid{};
  std::wstring file;
  std::wstring path;  // the file's folder
  std::wstring command_line;
  std::wstring current_directory;
};

std::vector<LobbyApplication> registered_applications();
HRESULT register_application(const DPAPPLICATIONDESC* desc, bool wide);
HRESULT unregister_application(const GUID& guid);
// Starts the game in the room, with its thread suspended. Returns false on failure.
bool start_application(const LobbyApplication& application, PROCESS_INFORMATION& started);

}  // namespace relan::windows::dll
