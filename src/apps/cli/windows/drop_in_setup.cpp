// "relan drop-in": reads which system DLLs a game loads, and copies relan's stand-in for one of them beside
// the game. drop_in.cpp has what happens when the game then starts.
#include <filesystem>
#include <fstream>

#include "apps/cli/commands.h"
#include "apps/cli/screen.h"
#include "apps/launcher/common/error.h"
#include "apps/launcher/windows/suspended_game.h"
#include "apps/launcher/windows_formats/image.h"
#include "apps/launcher/windows_ipc/process_op.h"
#include "core/bytes/text.h"
// Must follow the other Windows headers.
#include <winternl.h>

namespace relan::cli {
namespace {

using FilePath = std::filesystem::path;

// The best comes first.
constexpr std::array kStandIns{"wsock32.dll", "dplayx.dll", "winmm.dll", "dinput8.dll", "version.dll"};
constexpr std::array kBrokerFiles{"relan.exe", "relan32.dll", "relan64.dll"};
constexpr size_t kMaxScannedFiles = 256;

Bytes read_at(std::ifstream& file, uint64_t offset, size_t size) {
  Bytes bytes(size);
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset));
  bytes.resize(
      static_cast<size_t>(file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)).gcount()));
  return bytes;
}

Bytes head_of(std::ifstream& file) { return read_at(file, 0, 64 * kKiB); }

std::vector<windows::ImportedDll> imports_of_file(const FilePath& path) {
  std::ifstream file(path, std::ios::binary);
  const Bytes head = head_of(file);
  return windows::imports_of([&](uint32_t rva, size_t size) {
    const auto offset = rva == 0 ? 0 : windows::file_offset_of(head, rva);
    return offset ? read_at(file, *offset, size) : Bytes();
  });
}

// Returns nullopt for a file that is no program for relan.
std::optional<bool> is_64_bit(const FilePath& program) {
  std::ifstream file(program, std::ios::binary);
  const auto parsed = windows::parse_image(head_of(file));
  const auto* image = std::get_if<windows::Image>(&parsed);
  return image == nullptr ? std::nullopt : std::optional(image->is_64_bit);
}

bool is_stand_in(const FilePath& dll) {
  return std::ranges::any_of(imports_of_file(dll), [](const windows::ImportedDll& import) {
    return list_contains("relan32.dll,relan64.dll", import.name);
  });
}

// Returns the DLLs that load with `program`, also through the DLLs beside it, and whether each is imported by
// number.
std::map<std::string, bool> dlls_loaded_by(const FilePath& program) {
  std::map<std::string, bool> dlls;
  std::vector<FilePath> files{program};
  for (size_t i = 0; i < std::min(files.size(), kMaxScannedFiles); ++i) {
    for (const windows::ImportedDll& import : imports_of_file(files[i])) {
      if (!dlls.contains(import.name) && import.name.find_first_of("/\\:") == std::string::npos)
        files.push_back(program.parent_path() / os::widen(import.name));
      dlls[import.name] |= import.has_ordinals;
    }
  }
  return dlls;
}

// A program cannot start if it finds a DLL of the other width in its folder.
std::set<std::string> dlls_of_other_width(const FilePath& folder, bool is_wide) {
  std::set<std::string> names;
  size_t scanned = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (lstrcmpiW(entry.path().extension().c_str(), L".exe") != 0 || ++scanned > kMaxScannedFiles ||
        entry.path().filename() == "relan.exe" || is_64_bit(entry.path()) != !is_wide)
      continue;
    for (const auto& [name, has_ordinals] : dlls_loaded_by(entry.path())) names.insert(name);
  }
  return names;
}

// Windows loads a "known DLL" only from its own folder. The list differs between versions of Windows.
bool is_known_dll(const std::string& name, bool is_wide) {
  std::wstring path = (is_wide ? L"\\KnownDlls\\" : L"\\KnownDlls32\\") + os::widen(name);
  const auto size = static_cast<USHORT>(path.size() * sizeof(wchar_t));
  UNICODE_STRING text{size, size, path.data()};
  OBJECT_ATTRIBUTES object{.Length = sizeof object, .ObjectName = &text, .Attributes = OBJ_CASE_INSENSITIVE};
  HANDLE opened = nullptr;
  os::native_call<LONG NTAPI(HANDLE*, ACCESS_MASK, OBJECT_ATTRIBUTES*)>("NtOpenSection")(
      &opened, SECTION_QUERY, &object);
  return os::Handle(opened) != nullptr;
}

// Returns the files to copy. Only the stand-ins in the folder "drop-in" have Windows' ordinals.
std::vector<FilePath> choose_stand_ins(const FilePath& game, const FilePath& relan, bool is_wide) {
  const std::map<std::string, bool> loaded = dlls_loaded_by(game);
  const std::set<std::string> unusable = dlls_of_other_width(game.parent_path(), is_wide);
  std::vector<FilePath> chosen;
  for (const std::string name : kStandIns) {
    const bool is_network_dll = list_contains("wsock32.dll,dplayx.dll", name);
    const FilePath place = game.parent_path() / name;
    const auto import = loaded.find(name);
    if (import == loaded.end() || unusable.contains(name) || (is_network_dll ? is_wide : import->second) ||
        (exists(place) && !is_stand_in(place)) || is_known_dll(name, is_wide))
      continue;
    // Without relan's dplayx.dll, Windows would offer to install DirectPlay.
    if (chosen.empty() || is_network_dll)
      chosen.push_back(is_network_dll ? relan / "drop-in" / name
                                      : relan / "proxies" / (is_wide ? "64" : "32") / name);
  }
  return chosen;
}

// std::filesystem cannot replace a file under MinGW.
void copy_into(const FilePath& folder, const FilePath& file) {
  if (CopyFileW(file.c_str(), (folder / file.filename()).c_str(), FALSE) == 0)
    throw std::filesystem::filesystem_error("", file, {os::last_error(), std::system_category()});
}

// The stand-ins come last, because a game with only some of the files would not start.
std::string install_drop_in(const FilePath& game, const FilePath& relan) {
  const FilePath folder = game.parent_path();
  const bool is_wide = is_64_bit(game).value();
  const std::vector<FilePath> stand_ins = choose_stand_ins(game, relan, is_wide);
  if (stand_ins.empty()) {
    throw launcher::CommandError(
        "no drop-in fits this game, so nothing was copied. It loads none of the DLLs that relan can stand in "
        "for, or its folder has other files by their names. Start the game with 'relan.exe join', or put "
        "relan into its launch options in Steam.");
  }
  create_directory(folder / windows::kBrokerFolder);
  for (const char* name : kBrokerFiles) copy_into(folder / windows::kBrokerFolder, relan / name);
  copy_into(folder, relan / (is_wide ? "relan64.dll" : "relan32.dll"));
  if (!exists(folder / "relan.ini")) copy_into(folder, relan / "drop-in" / "relan.ini");
  std::string files;
  std::string overrides;
  for (const FilePath& file : stand_ins) {
    copy_into(folder, file);
    files += (files.empty() ? "" : " and ") + file.filename().string();
    overrides += (overrides.empty() ? "" : ",") + file.stem().string();
  }
  return "Copied relan's " + files + " beside the game. Now put the room's invite into this file:\n\n    " +
         os::narrow((folder / "relan.ini").native()) +
         "\n\nUnder Wine or Proton, the game uses your real network unless you also set:\n\n    "
         "WINEDLLOVERRIDES=\"" +
         overrides + "=n,b\"\n";
}

Bytes contents_of(const FilePath& path) {
  std::ifstream file(path, std::ios::binary);
  return head_of(file);
}

// The stand-ins go first, for the same reason. Without a sign of a drop-in, files with relan's names may be a
// copy of relan that the player uses, so they stay. So does a relan.ini that the player has edited.
std::string remove_drop_in(const FilePath& folder, const FilePath& relan) {
  bool has_drop_in = exists(folder / windows::kBrokerFolder);
  for (const char* name : kStandIns) {
    if (is_stand_in(folder / name)) has_drop_in = remove(folder / name) || has_drop_in;
  }
  if (!has_drop_in) return "The game's folder has none of relan's drop-in DLLs.\n";
  for (const char* name : kBrokerFiles) {
    remove(folder / name);
    remove(folder / windows::kBrokerFolder / name);
  }
  remove(folder / "relan.log");
  RemoveDirectoryW((folder / windows::kBrokerFolder).c_str());  // unless the player has put files there
  const FilePath settings = folder / "relan.ini";
  if (contents_of(settings) == contents_of(relan / "drop-in" / "relan.ini")) remove(settings);
  return std::string("Removed relan's files. The game now uses your real network.\n") +
         (exists(settings) ? "Your relan.ini is still there. Delete it before you share the folder, because "
                             "it has the invite.\n"
                           : "");
}

}  // namespace

int drop_in(const Words& words) {
  Arguments arguments(
      "relan drop-in [--remove] GAME",
      R"(Copies relan's DLLs beside GAME, which is a game's .exe. From then on, the game joins the room that is
named in the file relan.ini beside it, whichever program starts the game.)");
  arguments.example(R"(relan drop-in "C:\Games\Racer\racer.exe")", "Put Racer into a room at each start.");
  bool removes = false;
  arguments.flag("--remove", removes, "Take relan's files out of the game's folder again");
  const auto positional = arguments.parse(words);
  if (!positional) return 0;
  if (positional->size() != 1) throw UsageError("give the game's .exe, in quotes if its path has spaces");
  const FilePath game = launcher::find_game(positional->front());
  const FilePath relan = FilePath(os::file_of(nullptr)).parent_path();
  if (std::error_code ignored; equivalent(game.parent_path(), relan, ignored) ||
                               exists(game.parent_path() / "proxies" / "64" / "winmm.dll"))
    throw launcher::CommandError(
        "the game is in relan's own folder. Unpack relan into another folder, and run it from there.");
  if (!removes) launcher::check_game(positional->front(), game);
  try {
    write_output(removes ? remove_drop_in(game.parent_path(), relan) : install_drop_in(game, relan));
  } catch (const std::filesystem::filesystem_error& error) {
    throw launcher::CommandError("cannot change the game's folder (" +
                                 os::narrow(error.path1().filename().native()) + ": " +
                                 error.code().message() +
                                 "). Close the game, and see that all of relan is unpacked. Under Program "
                                 "Files, run this command as an administrator.");
  }
  return 0;
}

}  // namespace relan::cli
