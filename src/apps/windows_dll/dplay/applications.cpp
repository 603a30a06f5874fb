#include "apps/windows_dll/dplay/applications.h"

#include "core/bytes/text.h"

namespace relan::windows::dll {
namespace {

constexpr const wchar_t* kApplicationsKey = L"SOFTWARE\\Microsoft\\DirectPlay\\Applications";

struct KeyCloser {
  void operator()(HKEY key) const { RegCloseKey(key); }
};
using RegistryKey = std::unique_ptr<std::remove_pointer_t<HKEY>, KeyCloser>;

struct RegistryPlace {
  HKEY root;
  REGSAM view;
};

// Only an administrator can write to the first two.
std::array<RegistryPlace, 3> registry_places() {
  return {
      {{HKEY_LOCAL_MACHINE, KEY_WOW64_32KEY}, {HKEY_LOCAL_MACHINE, KEY_WOW64_64KEY}, {HKEY_CURRENT_USER, 0}}};
}

std::wstring key_of(const std::wstring& name) {
  return std::wstring(kApplicationsKey).append(L"\\").append(name);
}

RegistryKey open_key(RegistryPlace place, const std::wstring& path) {
  HKEY key = nullptr;
  return RegistryKey(RegOpenKeyExW(place.root, path.c_str(), 0, KEY_READ | place.view, &key) == 0 ? key
                                                                                                  : nullptr);
}

std::wstring read_value(const RegistryKey& key, const wchar_t* name) {
  std::wstring value(32768, 0);
  auto size = static_cast<DWORD>(value.size() * sizeof(wchar_t));
  return RegGetValueW(key.get(), nullptr, name, RRF_RT_REG_SZ, nullptr, value.data(), &size) == 0
             ? value.c_str()
             : L"";
}

// A GUID's text has the bytes of its first three fields in reverse.
constexpr std::array<size_t, 16> kGuidOrder{3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};

std::wstring guid_to_text(const GUID& guid) {
  const auto bytes = std::bit_cast<SessionRecord::Guid>(guid);
  std::string text = "{";
  for (const size_t place : kGuidOrder)
    text.append(to_hex({&bytes[place], 1}))
        .append(place == 0 || place == 4 || place == 6 || place == 9 ? "-" : "");
  return os::widen(text + "}");
}

std::optional<GUID> guid_from_text(const std::wstring& text) {
  std::string digits = to_lower(os::narrow(text));
  std::erase_if(digits, [](char c) { return c == '{' || c == '}' || c == '-'; });
  SessionRecord::Guid written{};
  if (!parse_hex(digits, written)) return std::nullopt;
  SessionRecord::Guid bytes{};
  for (size_t i = 0; i < bytes.size(); ++i) bytes[kGuidOrder[i]] = written[i];
  return std::bit_cast<GUID>(bytes);
}

std::vector<LobbyApplication> applications_in(RegistryPlace place) {
  std::vector<LobbyApplication> found;
  const RegistryKey list = open_key(place, kApplicationsKey);
  std::array<wchar_t, 256> name{};
  for (DWORD i = 0; list && RegEnumKeyW(list.get(), i, name.data(), static_cast<DWORD>(name.size())) == 0;
       ++i) {
    const RegistryKey key = open_key(place, key_of(name.data()));
    if (const auto guid = guid_from_text(read_value(key, L"Guid"))) {
      found.push_back({name.data(), *guid, read_value(key, L"File"), read_value(key, L"Path"),
                       read_value(key, L"CommandLine"), read_value(key, L"CurrentDirectory")});
    }
  }
  return found;
}

bool write_application(RegistryPlace place, const LobbyApplication& application) {
  HKEY created = nullptr;
  if (RegCreateKeyExW(place.root, key_of(application.name).c_str(), 0, nullptr, 0, KEY_WRITE | place.view,
                      nullptr, &created, nullptr) != 0)
    return false;
  const RegistryKey key(created);
  const auto write = [&](const wchar_t* name, const std::wstring& value) {
    return RegSetValueExW(key.get(), name, 0, REG_SZ, reinterpret_cast<const BYTE*>(value.c_str()),
                          static_cast<DWORD>((value.size() + 1) * sizeof(wchar_t))) == 0;
  };
  return write(L"Guid", guid_to_text(application.guid)) && write(L"File", application.file) &&
         write(L"Path", application.path) && write(L"CommandLine", application.command_line) &&
         write(L"CurrentDirectory", application.current_directory);
}

}  // namespace

std::vector<LobbyApplication> registered_applications() {
  std::vector<LobbyApplication> all;
  for (const RegistryPlace place : registry_places()) {
    for (LobbyApplication& one : applications_in(place)) {
      if (std::ranges::count(all, one.guid, &LobbyApplication::guid) == 0) all.push_back(std::move(one));
    }
  }
  return all;
}

// DirectX 7 has a longer structure, with the same start.
HRESULT register_application(const DPAPPLICATIONDESC* desc, bool wide) {
  if (!can_read(desc) || desc->dwSize < sizeof *desc) return DPERR_INVALIDPARAMS;
  LobbyApplication application{.guid = desc->guidApplication};
  const auto read = [&](const void* text, std::wstring& field) {
    const auto utf8 = read_text(text, wide);
    field = os::widen(utf8.value_or(""));
    return utf8.has_value();
  };
  if (!read(desc->lpszApplicationName, application.name) || !read(desc->lpszFilename, application.file) ||
      !read(desc->lpszPath, application.path) || !read(desc->lpszCommandLine, application.command_line) ||
      !read(desc->lpszCurrentDirectory, application.current_directory) || application.name.empty() ||
      application.name.find(L'\\') != std::wstring::npos || application.file.empty() ||
      application.guid == GUID())
    return DPERR_INVALIDPARAMS;
  unregister_application(application.guid);
  const auto write = [&](RegistryPlace place) { return write_application(place, application); };
  return std::ranges::any_of(registry_places(), write) ? DP_OK : DPERR_GENERIC;
}

HRESULT unregister_application(const GUID& guid) {
  HRESULT result = DPERR_UNKNOWNAPPLICATION;
  for (const RegistryPlace place : registry_places()) {
    for (const LobbyApplication& one : applications_in(place)) {
      if (one.guid == guid)
        result =
            RegDeleteKeyExW(place.root, key_of(one.name).c_str(), place.view, 0) == 0 ? DP_OK : DPERR_GENERIC;
    }
  }
  return result;
}

bool start_application(const LobbyApplication& application, PROCESS_INFORMATION& started) {
  // This DLL's imports lead to the system's function. The export table has the hook, which puts a child in
  // the room.
  auto* const create = reinterpret_cast<decltype(&CreateProcessW)>(
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "CreateProcessW")));
  const bool needs_separator = !application.path.empty() && !application.path.ends_with(L'\\');
  std::wstring line = L'"' + application.path + (needs_separator ? L"\\" : L"") + application.file + L"\" " +
                      application.command_line;
  const std::wstring& folder =
      application.current_directory.empty() ? application.path : application.current_directory;
  STARTUPINFOW startup{.cb = sizeof startup};
  return create(nullptr, line.data(), nullptr, nullptr, FALSE, CREATE_SUSPENDED, nullptr,
                folder.empty() ? nullptr : folder.c_str(), &startup, &started) != 0;
}

}  // namespace relan::windows::dll
