#include "apps/cli/machine.h"
#include "core/bytes/text.h"
#include "platform/os/random.h"
#include "platform/os/win32.h"

namespace relan::cli {

// Windows lets only the user, and administrators, into this folder.
std::filesystem::path settings_folder() {
  const wchar_t* folder = _wgetenv(L"APPDATA");
  return folder == nullptr ? L"" : folder;
}

void replace_private_file(const std::filesystem::path& file, std::string_view contents) {
  std::filesystem::path temporary = file;
  temporary += "." + to_hex(os::random_bytes<4>());
  HANDLE written =
      CreateFileW(temporary.c_str(), GENERIC_WRITE, 0, nullptr, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr);
  DWORD size = 0;
  const bool is_whole =
      written != INVALID_HANDLE_VALUE &&
      WriteFile(written, contents.data(), static_cast<DWORD>(contents.size()), &size, nullptr) != 0 &&
      FlushFileBuffers(written) != 0;
  DWORD error = GetLastError();
  if (written != INVALID_HANDLE_VALUE) CloseHandle(written);
  if (is_whole) {
    if (MoveFileExW(temporary.c_str(), file.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0)
      return;
    error = GetLastError();
  }
  DeleteFileW(temporary.c_str());
  throw std::system_error(static_cast<int>(error), std::system_category());
}

}  // namespace relan::cli
