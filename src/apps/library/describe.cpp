// Describes a program by its contents and name.
#include <algorithm>
#include <stdexcept>

#include "apps/launcher/windows_formats/image.h"
#include "apps/library/sources.h"
#include "apps/library/system.h"
#include "core/bytes/text.h"

namespace relan::library {
namespace {

// The names of programs and folders that do not say which game they belong to.
constexpr std::string_view kCommonNames =
    "apprun,bin,bin32,bin64,binaries,client,game,go,launch,launcher,linux,linux64,main,play,run,start,system,"
    "win32,win64,x64,x86,x86_64";

std::string title_of_program(const Path& program) {
  // The ".22" of "freeciv-gtk3.22" is part of a version.
  const std::string extension = lower_extension(program);
  const bool has_type = std::ranges::any_of(extension, is_letter);
  std::string name = text_of_path(has_type ? program.stem() : program.filename());
  for (Path folder = program.parent_path(); list_contains(kCommonNames, name) && folder.has_filename();
       folder = folder.parent_path())
    name = text_of_path(folder.filename());
  std::ranges::replace(name, '_', ' ');
  const std::string title = clean_title(name);
  return title.empty() ? "Game" : title;
}

}  // namespace

Game game_of_program(const Path& program, Kind kind) {
  return {.title = title_of_program(program),
          .kind = kind,
          .program = text_of_path(program),
          .folder = text_of_path(program.parent_path())};
}

void refuse_program(const Path& file, const std::string& reason) {
  throw std::runtime_error(printable(text_of_path(file.has_filename() ? file.filename() : file)) + " " +
                           reason);
}

Game describe_program(const std::filesystem::path& file) {
  if (file.empty()) throw std::runtime_error("No file is chosen. Choose the game's program.");
  const Path path = std::filesystem::absolute(file);
  if (is_folder(path)) refuse_program(path, "is a folder. Choose the game's program inside it.");
  if (!is_file(path)) refuse_program(path, "was not found. Choose the game's program.");
  const std::optional<std::string> head = read_part(path, 0, 64 * kKiB);
  if (!head) refuse_program(path, "cannot be read. Check that you have permission to open it.");
  if (head->empty()) refuse_program(path, "is empty. Install the game again.");

  switch (windows::format_of(bytes_of(*head))) {
    case windows::Format::kWindows: return game_of_program(path, kKindOfExe);
    case windows::Format::kDos: return game_of_program(path, Kind::kDos);
    case windows::Format::kDll:
      refuse_program(path, "is a DLL, which is only a part of a program. Choose the game's .exe.");
    case windows::Format::kWindows16:
      refuse_program(path,
                     "is for 16-bit Windows, which relan cannot put in a room. Choose the game's DOS or "
                     "32-bit version, if it has one.");
    case windows::Format::kOther: break;
  }
  // These two have no signature.
  if (list_contains(".com,.bat", lower_extension(path))) return game_of_program(path, Kind::kDos);
  return describe_other_program(path, *head);
}

}  // namespace relan::library
