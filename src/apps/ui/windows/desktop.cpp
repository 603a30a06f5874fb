#include "apps/ui/desktop.h"

#include "apps/library/files.h"
#include "platform/os/win32.h"
// Must follow the other Windows headers.
#include <shellapi.h>

namespace relan::ui {
namespace {

namespace fs = std::filesystem;

fs::path folder_in(const wchar_t* variable) {
  const wchar_t* folder = _wgetenv(variable);
  return folder == nullptr ? L"" : folder;
}

bool shell_open(const std::wstring& file, const std::wstring& arguments) {
  SHELLEXECUTEINFOW request{.cbSize = sizeof request, .fMask = SEE_MASK_FLAG_NO_UI | SEE_MASK_NOASYNC};
  request.lpFile = file.c_str();
  request.lpParameters = arguments.empty() ? nullptr : arguments.c_str();
  request.nShow = SW_SHOWNORMAL;
  return ShellExecuteExW(&request) != 0;
}

void set_user_value(const std::wstring& key, const wchar_t* name, const std::wstring& text) {
  RegSetKeyValueW(HKEY_CURRENT_USER, key.c_str(), name, REG_SZ, text.c_str(),
                  static_cast<DWORD>((text.size() + 1) * sizeof(wchar_t)));
}

}  // namespace

std::string own_program() { return os::narrow(os::file_of(nullptr)); }

std::optional<std::string> locate_program(const std::string& name) {
  std::wstring path(32768, 0);
  path.resize(SearchPathW(nullptr, os::widen(name).c_str(), L".exe", static_cast<DWORD>(path.size()),
                          path.data(), nullptr));
  return library::is_file(path) ? std::optional(os::narrow(path)) : std::nullopt;
}

// DOSBox's installers make a folder such as "DOSBox-0.74-3", and leave the PATH alone.
std::optional<std::string> find_dosbox() {
  if (auto path = locate_program("dosbox")) return path;
  for (const fs::path& parent : {folder_in(L"ProgramFiles(x86)"), folder_in(L"ProgramFiles"),
                                 folder_in(L"LOCALAPPDATA") / "Programs", folder_in(L"SystemDrive") / "\\"}) {
    for (const fs::path& folder : library::list_folder(parent)) {
      if (!library::lower_name(folder).starts_with("dosbox")) continue;
      for (const char* name : {"dosbox.exe", "dosbox-x.exe"}) {
        if (auto path = locate_program(library::text_of_path(folder / name))) return path;
      }
    }
  }
  return std::nullopt;
}

// A console program gets its own window.
std::vector<std::string> find_terminal() { return {}; }

std::vector<fs::path> browsing_places() {
  std::vector<fs::path> places{folder_in(L"USERPROFILE"), folder_in(L"ProgramFiles(x86)"),
                               folder_in(L"ProgramFiles")};
  for (wchar_t drive = L'C'; drive <= L'Z'; ++drive) {
    if ((GetLogicalDrives() >> (drive - L'A') & 1) != 0)
      places.emplace_back(std::wstring{drive, L':', L'\\'});
  }
  return places;
}

// The shell finds these two by their registered names.
bool open_window(const std::string& url, const std::shared_ptr<MainLoop>& main) {
  const std::wstring arguments = L"--app=" + os::widen(url) + L" --no-first-run";
  return shell_open(L"msedge.exe", arguments) || shell_open(L"chrome.exe", arguments) || open_link(url, main);
}

bool open_link(const std::string& url, const std::shared_ptr<MainLoop>& /*main*/) {
  return shell_open(os::widen(url), L"");
}

void show_failure(const std::string& message) {
  if (GetConsoleWindow() == nullptr)
    MessageBoxW(nullptr, os::widen(message).c_str(), L"relan", MB_ICONWARNING | MB_SETFOREGROUND);
}

void register_links(bool wanted, const std::shared_ptr<MainLoop>& /*main*/) {
  for (const wchar_t* scheme : {L"relan", L"relans"}) {
    const std::wstring key = std::wstring(LR"(Software\Classes\)") + scheme;
    if (!wanted) {
      RegDeleteTreeW(HKEY_CURRENT_USER, key.c_str());
      continue;
    }
    set_user_value(key, nullptr, L"URL:relan invite");
    set_user_value(key, L"URL Protocol", L"");
    set_user_value(key + LR"(\shell\open\command)", nullptr,
                   L'"' + os::widen(own_program()) + L"\" ui \"%1\"");
  }
}

InstanceLock::InstanceLock(const fs::path& file, const std::string& address) {
  HANDLE opened =
      CreateFileW(file.c_str(), GENERIC_WRITE, FILE_SHARE_READ, nullptr, CREATE_ALWAYS, 0, nullptr);
  if (opened == INVALID_HANDLE_VALUE && GetLastError() == ERROR_SHARING_VIOLATION) return;
  if (opened != INVALID_HANDLE_VALUE) handle_ = os::Handle(opened);
  DWORD written = 0;
  if (!handle_ ||
      WriteFile(opened, address.data(), static_cast<DWORD>(address.size()), &written, nullptr) == 0)
    throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
}

}  // namespace relan::ui
