#include "apps/ui/desktop.h"

#include <sys/file.h>

#include "apps/cli/arguments.h"
#include "apps/cli/machine.h"
#include "apps/launcher/linux/files.h"
#include "apps/library/linux/places.h"
#include "apps/ui/embedded.h"

namespace relan::ui {
namespace {

namespace fs = std::filesystem;

// Returns the path of the first installed program of a comma-separated list.
std::optional<std::string> first_installed(std::string_view names) {
  while (!names.empty()) {
    if (auto path = locate_program(std::string(take_until(names, ',')))) return path;
  }
  return std::nullopt;
}

bool start_helper(const std::optional<std::string>& program, std::vector<std::string> arguments,
                  const std::shared_ptr<MainLoop>& main) try {
  if (!program) return false;
  arguments.insert(arguments.begin(), *program);
  const ChildProcess started({std::move(arguments)}, main);
  return true;
} catch (const std::system_error&) {
  return false;
}

// The quotes and escapes of a desktop entry's Exec key. xdg-open misreads quotes, so a plain path gets none.
std::string exec_word(const std::string& path) {
  std::string word;
  for (const char c : path) {
    if (c == '"' || c == '`' || c == '$') word += "\\\\";
    word += c == '\\' ? R"(\\\\)" : c == '%' ? "%%" : c == '\n' ? "\\n" : std::string(1, c);
  }
  return path.find_first_of(" \t\n\"'\\<>~|&;$*?#()`") == std::string::npos ? word : '"' + word + '"';
}

}  // namespace

std::string own_program() {
  static const std::string kPath = fs::read_symlink("/proc/self/exe");
  return kPath;
}

// Not every PATH has the folders of Flatpak's apps.
std::optional<std::string> locate_program(const std::string& name) {
  if (name.empty()) return std::nullopt;
  for (const fs::path& folder :
       {fs::path(), library::data_home() / "flatpak/exports/bin", fs::path("/var/lib/flatpak/exports/bin")}) {
    if (const fs::path path = library::find_program(folder / name); !path.empty()) return fs::absolute(path);
  }
  return std::nullopt;
}

std::optional<std::string> find_dosbox() { return first_installed("dosbox-staging,dosbox,dosbox-x"); }

std::vector<std::string> find_terminal() {
  const auto path = first_installed("x-terminal-emulator,konsole,xterm,alacritty,foot");
  return path ? std::vector<std::string>{*path, "-e"} : std::vector<std::string>();
}

std::vector<fs::path> browsing_places() {
  const fs::path home = library::home_folder();
  return {home, home / "Games", home / "Downloads", home / ".wine/drive_c", "/run/media", "/media", "/"};
}

bool open_window(const std::string& url, const std::shared_ptr<MainLoop>& main) {
  constexpr std::string_view kAppBrowsers =
      "chromium,chromium-browser,google-chrome,google-chrome-stable,microsoft-edge,brave-browser,vivaldi,"
      "org.chromium.Chromium,com.google.Chrome,com.microsoft.Edge,com.brave.Browser";
  const std::string chosen = cli::environment("BROWSER");
  if (!chosen.empty() && !list_contains(kAppBrowsers, fs::path(chosen).filename().string()))
    return open_link(url, main);
  return start_helper(chosen.empty() ? first_installed(kAppBrowsers) : locate_program(chosen),
                      {"--app=" + url, "--no-first-run"}, main) ||
         open_link(url, main);
}

bool open_link(const std::string& url, const std::shared_ptr<MainLoop>& main) {
  const std::string chosen = url.starts_with("http") ? cli::environment("BROWSER") : "";
  return start_helper(locate_program(chosen), {url}, main) ||
         start_helper(first_installed(url.starts_with("http") ? "xdg-open,firefox" : "xdg-open"), {url},
                      main);
}

void show_failure(const std::string& message) {
  if (isatty(STDERR_FILENO) == 0)
    start_helper(locate_program("notify-send"), {"relan", message}, std::make_shared<MainLoop>());
}

void register_links(bool wanted, const std::shared_ptr<MainLoop>& main) try {
  const fs::path entry = library::data_home() / "applications/relan.desktop";
  const fs::path icon = library::data_home() / "icons/hicolor/scalable/apps/relan.svg";
  if (!entry.is_absolute()) return;
  if (!wanted || own_program() == "/usr/bin/relan") {  // the package has an entry
    fs::remove(entry);
    fs::remove(icon);
    return;
  }
  std::string text(embedded_text("relan.desktop"));
  constexpr std::string_view kExec = "Exec=relan";
  text.replace(text.find(kExec), kExec.size(), "Exec=" + exec_word(own_program()));
  if (launcher::read_file(entry) == text) return;
  for (const fs::path& file : {entry, icon}) fs::create_directories(file.parent_path());
  cli::replace_private_file(icon, embedded_text("/icon.svg"));
  cli::replace_private_file(entry, text);
  start_helper(locate_program("xdg-mime"),
               {"default", "relan.desktop", "x-scheme-handler/relan", "x-scheme-handler/relans"}, main);
} catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): a pasted invite still works
}

InstanceLock::InstanceLock(const fs::path& file, const std::string& address) {
  auto fd = std::make_shared<os::Fd>(
      os::check(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR), "open"));
  if (flock(fd->get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return;
  os::check(ftruncate(fd->get(), 0), "write");
  os::check(write(fd->get(), address.data(), address.size()), "write");
  handle_ = std::move(fd);
}

}  // namespace relan::ui
