#include "apps/launcher/linux/processes.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <filesystem>
#include <map>
#include <thread>

#include "apps/launcher/linux/files.h"

namespace relan::launcher {
namespace {

// Predicts the errno of executing the file. Returns 0 if the file looks runnable.
int why_not_runnable(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return errno;
  if (S_ISDIR(status.st_mode)) return EISDIR;
  return access(path.c_str(), X_OK) == 0 ? 0 : errno;
}

// /proc/PID/stat is "pid (name) state parent ...", and the name may hold anything.
std::string fields_after_name(pid_t process) {
  const std::string stat = read_file("/proc/" + std::to_string(process) + "/stat");
  const size_t name_end = stat.rfind(") ");
  return name_end == std::string::npos ? "" : stat.substr(name_end + 2);
}

std::optional<pid_t> parent_of(pid_t process) {
  const std::string text = fields_after_name(process);
  std::string_view fields = text;
  take_until(fields, ' ');  // the state
  const auto parent = parse_decimal(take_until(fields, ' '), INT_MAX);
  return parent ? std::optional(static_cast<pid_t>(*parent)) : std::nullopt;
}

}  // namespace

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (const int error = why_not_runnable(name)) throw cannot_run(name, error);
    return name;
  }
  const char* variable = std::getenv("PATH");
  // The last colon keeps an empty last entry, which stands for the current folder.
  const std::string folders = std::string(variable == nullptr ? "/bin:/usr/bin" : variable) + ":";
  int worst = ENOENT;
  for (std::string_view rest = folders; !rest.empty() && !name.empty();) {
    const std::string_view folder = take_until(rest, ':');
    std::string path = std::string(folder.empty() ? "." : folder) + "/" + name;
    const int error = why_not_runnable(path);
    if (error == 0) return path;
    if (error == EACCES && access(path.c_str(), F_OK) == 0) worst = error;
  }
  throw cannot_run(name, worst);
}

void exec_game(std::string path, std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 2);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execv(path.c_str(), arguments.data());
  if (errno != ENOEXEC) return;

  std::array<char, 128> start{};
  const os::Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t size = read(file.get(), start.data(), start.size());
  errno = ENOEXEC;
  if (size < 0 || std::count(start.begin(), start.begin() + size, '\0') > 0) return;
  std::string shell = "/bin/sh";
  arguments.front() = path.data();
  arguments.insert(arguments.begin(), shell.data());
  execv(shell.c_str(), arguments.data());
}

std::string join_words(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text.append(word).push_back('\0');
  return text;
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) words.emplace_back(take_until(text, '\0'));
  return words;
}

os::Fd make_memory_file() {
  return os::Fd(os::check(memfd_create("command", MFD_CLOEXEC), "make a file in memory"));
}

void write_words(int file, const std::vector<std::string>& words) {
  const std::string text = join_words(words);
  os::check(pwrite(file, text.data(), text.size(), 0), "pass on the game's command");
}

std::vector<std::string> read_words(int file) {
  std::string text(static_cast<size_t>(os::check(lseek(file, 0, SEEK_END), "read the game's command")), 0);
  os::check(pread(file, text.data(), text.size(), 0), "read the game's command");
  return split_words(text);
}

void set_process_title(const char* title) {
  prctl(PR_SET_NAME, title);
  const std::span<char> line(program_invocation_name, read_file("/proc/self/cmdline").size());
  std::ranges::fill(line, '\0');
  if (!line.empty()) std::string_view(title).copy(line.data(), line.size() - 1);
}

CommandError cannot_run(const std::string& name, int error) {
  const std::string shown = printable(name);
  const bool is_path = name.find('/') != std::string::npos;
  if (error == EISDIR)
    return CommandError("the game '" + shown + "' is a folder. Name the program in it.",
                        CommandError::kNotExecutable);
  if (error != ENOENT && error != ENOTDIR) {
    return CommandError(
        "cannot run the game '" + shown + "': " + os::describe(error) +
            ". Make it executable (chmod +x), or put the program that runs it first, such as wine.",
        CommandError::kNotExecutable);
  }
  std::string remedy = is_path ? "Check the path." : "Install it, or give its full path.";
  if (access(name.c_str(), F_OK) == 0) {
    remedy = is_path ? "The file is there, but its interpreter or loader is not; a 32-bit game needs the "
                       "32-bit C library."
                     : "To run the one in this folder, write ./" + shown;
  } else if (!is_path && why_not_runnable("/usr/games/" + name) == 0) {
    remedy = "It is not on your PATH: write /usr/games/" + shown;
  }
  return CommandError("game not found: '" + shown + "'. " + remedy, CommandError::kNotFound);
}

bool is_stopped(pid_t process) { return fields_after_name(process).starts_with('T'); }

bool is_running(pid_t process) {
  constexpr int kFieldsBeforeThreadCount = 17;
  const std::string text = fields_after_name(process);
  if (!text.starts_with('Z')) return !text.empty() && !text.starts_with('X');
  // The state is that of the first thread, which the others may outlive.
  std::string_view fields = text;
  for (int field = 0; field < kFieldsBeforeThreadCount; ++field) take_until(fields, ' ');
  return parse_decimal(take_until(fields, ' '), INT_MAX).value_or(0) > 1;
}

bool descends_from(pid_t process, const std::vector<pid_t>& ancestors) {
  constexpr int kMaxGenerations = 1000;  // a pid that is reused during the walk could form a cycle
  for (int generation = 0; generation < kMaxGenerations && process > 0; ++generation) {
    if (std::ranges::find(ancestors, process) != ancestors.end()) return true;
    process = parent_of(process).value_or(0);
  }
  return false;
}

std::vector<pid_t> children_of(pid_t process) {
  const std::string id = std::to_string(process);
  const std::string text = read_file("/proc/" + id + "/task/" + id + "/children", 4 * kKiB);
  std::vector<pid_t> children;
  for (std::string_view rest = text; !rest.empty();) {
    if (const auto child = parse_decimal(take_until(rest, ' '), INT_MAX))
      children.push_back(static_cast<pid_t>(*child));
  }
  return children;
}

std::vector<std::string> command_of(pid_t process) {
  return split_words(read_file("/proc/" + std::to_string(process) + "/cmdline", 4 * kKiB));
}

std::vector<pid_t> all_processes() {
  std::vector<pid_t> found;
  std::error_code error;
  for (std::filesystem::directory_iterator next("/proc", error), end; next != end; next.increment(error)) {
    if (const auto id = parse_decimal(next->path().filename().string(), INT_MAX))
      found.push_back(static_cast<pid_t>(*id));
  }
  return found;
}

std::vector<pid_t> descendants(const std::vector<pid_t>& spared) {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t process : all_processes()) {
    if (std::ranges::find(spared, process) != spared.end()) continue;
    if (const auto parent = parent_of(process)) children.emplace(*parent, process);
  }
  std::vector<pid_t> found{getpid()};
  for (size_t next = 0; next < found.size(); ++next) {
    while (const auto child = children.extract(found[next])) found.push_back(child.mapped());
  }
  found.erase(found.begin());
  return found;
}

void kill_descendants(const std::vector<pid_t>& spared) {
  // The wait is bounded: a process in uninterruptible sleep dies as soon as it wakes.
  for (int round = 0; round < 500; ++round) {
    const std::vector<pid_t> left = descendants(spared);
    if (left.empty()) return;
    for (const pid_t process : left) kill(process, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    for (const pid_t process : left) waitpid(process, nullptr, WNOHANG);
  }
}

void detach_stdin_and_stdout() {
  const os::Fd null(open("/dev/null", O_RDWR | O_CLOEXEC));
  if (!null) return;
  dup2(null.get(), STDIN_FILENO);
  dup2(null.get(), STDOUT_FILENO);
}

}  // namespace relan::launcher
