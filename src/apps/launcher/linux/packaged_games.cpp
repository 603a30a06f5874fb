#include "apps/launcher/linux/packaged_games.h"

#include <sys/mount.h>
#include <sys/stat.h>

#include <filesystem>

#include "apps/launcher/linux/desktop_services.h"
#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/helper_process.h"
#include "apps/launcher/linux/listening_sockets.h"
#include "apps/launcher/linux/processes.h"

namespace relan::launcher {
namespace {

// Returns an empty path if there is no such program.
std::filesystem::path installed_program(const std::string& name) {
  try {
    return find_program(name);
  } catch (const CommandError&) {
    return {};
  }
}

// An AppImage is an ELF file that has "AI" and its format's number at offset 8.
bool is_first_format_appimage(const std::filesystem::path& program) {
  const std::string start = read_file(program, 1);
  return start.starts_with("\177ELF") && start.find("AI\1") == 8;
}

}  // namespace

// flatpak-session-helper, which runs outside the room, keeps copies of the machine's files in a folder. Each
// app gets that folder, with links to it in /etc. The helper replaces the copies, which would remove a mount
// on one of them, so the whole folder is covered.
void share_names_with_flatpak() {
  const char* runtime = std::getenv("XDG_RUNTIME_DIR");
  if (runtime == nullptr || *runtime != '/' || installed_program("flatpak").empty()) return;
  const std::string helper = std::string(runtime) + "/.flatpak-helper";
  const std::string folder = helper + "/monitor/";
  mkdir(helper.c_str(), 0755);  // the helper starts only with the first app
  mkdir(folder.c_str(), 0755);
  if (!cover_folder(folder)) return;
  for (const char* name : {"hosts", "resolv.conf", "host.conf", "gai.conf", "localtime", "timezone"}) {
    const std::string source = std::string("/etc/") + name;
    if (access(source.c_str(), F_OK) != 0) continue;
    create_file(folder + name, "");
    os::check(mount(source.c_str(), (folder + name).c_str(), nullptr, MS_BIND, nullptr), "mount a file");
  }
}

std::optional<std::string> packaging_hint(const std::vector<std::string>& command) {
  const std::filesystem::path program = installed_program(command.at(0));
  std::error_code ignored;
  // Each command of a snap is a link to the program "snap".
  if (std::filesystem::canonical(program, ignored).filename() == "snap") {
    return "this game is a snap. A snap needs root's rights to start, which no program has in the room. "
           "Install the game in another way, such as from your distribution or from Flatpak.";
  }
  if (is_first_format_appimage(program)) {
    return "this AppImage has the old format, which cannot mount itself in the room. Unpack it with "
           "'bsdtar -xf FILE', and start its AppRun instead.";
  }
  if (program.filename() == "steam" && machine_listens_on(kSteamPort)) {
    return "Steam is already running outside the room, and will start the game there. Put 'relan run -- "
           "%command%' into the game's launch options in Steam instead.";
  }
  return std::nullopt;
}

}  // namespace relan::launcher
