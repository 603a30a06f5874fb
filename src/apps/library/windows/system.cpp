// Finds launchers and GOG's games through the registry.
#include "apps/library/system.h"

#include "apps/launcher/windows_formats/command_line.h"
#include "apps/library/sources.h"
#include "platform/os/win32.h"

namespace relan::library {
namespace {

constexpr DWORD kMaxTextUnits = 4096;

struct KeyCloser {
  void operator()(HKEY key) const { RegCloseKey(key); }
};
using RegistryKey = std::unique_ptr<std::remove_pointer_t<HKEY>, KeyCloser>;

// Returns null for a missing key. `view` chooses between the keys of 32-bit and of 64-bit programs.
RegistryKey open_key(HKEY parent, const wchar_t* name, REGSAM view) {
  HKEY key = nullptr;
  return RegistryKey(RegOpenKeyExW(parent, name, 0, KEY_READ | view, &key) == ERROR_SUCCESS ? key : nullptr);
}

std::string registry_text(const RegistryKey& key, const wchar_t* name) {
  wchar_t text[kMaxTextUnits];
  DWORD size = sizeof text;
  if (!key || RegGetValueW(key.get(), nullptr, name, RRF_RT_REG_SZ, nullptr, text, &size) != ERROR_SUCCESS)
    return {};
  return os::narrow(text);
}

void add_registered_gog_game(const RegistryKey& key, const std::string& id, Findings& findings) {
  const Path program = path_of(registry_text(key, L"exe"));
  const bool is_add_on = !registry_text(key, L"dependsOn").empty();
  if (is_add_on || !is_file(program)) return;
  Game game = game_of_program(program, Kind::kNative);
  game.id = "gog:" + id;
  game.source = "GOG";
  if (const std::string title = registry_text(key, L"gameName"); !title.empty()) game.title = title;
  if (const std::string folder = registry_text(key, L"workingDir"); !folder.empty()) game.folder = folder;
  game.arguments = split_arguments(registry_text(key, L"launchParam")).value_or(game.arguments);
  game.icon = text_of_path(path_of(registry_text(key, L"path")) / path_of("goggame-" + id + ".ico"));
  findings.games.push_back(std::move(game));
}

}  // namespace

std::vector<Path> steam_folders() {
  const wchar_t* const name = L"Software\\Valve\\Steam";
  std::vector<Path> folders;
  for (const std::string& text :
       {registry_text(open_key(HKEY_CURRENT_USER, name, 0), L"SteamPath"),
        registry_text(open_key(HKEY_LOCAL_MACHINE, name, KEY_WOW64_32KEY), L"InstallPath")}) {
    if (!text.empty()) folders.push_back(path_of(text).make_preferred());
  }
  return folders;
}

std::vector<Path> heroic_folders() {
  wchar_t folder[kMaxTextUnits];
  const DWORD size = GetEnvironmentVariableW(L"APPDATA", folder, kMaxTextUnits);
  if (size == 0 || size >= kMaxTextUnits) return {};
  return {Path(folder) / "heroic"};
}

void add_system_games(Findings& findings) {
  for (const REGSAM view : {REGSAM{KEY_WOW64_32KEY}, REGSAM{KEY_WOW64_64KEY}}) {
    const RegistryKey games = open_key(HKEY_LOCAL_MACHINE, L"Software\\GOG.com\\Games", view);
    wchar_t id[256];  // the longest name of a key
    for (DWORD i = 0; games && i < kMaxFoundGames && RegEnumKeyW(games.get(), i, id, 256) == ERROR_SUCCESS;
         ++i)
      add_registered_gog_game(open_key(games.get(), id, view), os::narrow(id), findings);
  }
}

Game describe_other_program(const Path& file, std::string_view /*head*/) {
  const std::string extension = lower_extension(file);
  if (extension == ".lnk" || extension == ".url")
    refuse_program(file, "is a shortcut. Choose the game's .exe, in the folder where the game is installed.");
  refuse_program(file, "is not a program for Windows or DOS. Choose the game's .exe.");
}

std::optional<Icon> load_named_icon(const std::string& /*name*/) { return std::nullopt; }

std::optional<std::vector<std::string>> split_arguments(std::string_view text) {
  return windows::split_arguments(text);
}

std::string join_arguments(const std::vector<std::string>& arguments) {
  return windows::join_arguments(arguments);
}

}  // namespace relan::library
