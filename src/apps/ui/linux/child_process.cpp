#include "apps/ui/child_process.h"

#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/processes.h"
#include "platform/os/socket.h"
#include "platform/os/socket_table.h"

namespace relan::ui {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& added) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view rest = *entry;
    if (!added.contains(std::string(take_until(rest, '=')))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : added) entries.push_back(std::string(name).append("=").append(value));
  return entries;
}

// A session of its own keeps the signals of relan's terminal from the program.
pid_t spawn(const ProcessSpec& spec, int input) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  input >= 0 ? posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO)
             : posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, spec.log.empty() ? "/dev/null" : spec.log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  if (!spec.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, spec.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
  std::vector<std::string> words = spec.words;
  std::vector<std::string> variables = environment_with(spec.environment);
  pid_t pid = 0;
  const int error = posix_spawn(&pid, words.at(0).c_str(), &actions, &attributes, pointers_to(words).data(),
                                pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category());
  return pid;
}

}  // namespace

struct ChildProcess::State {
  pid_t pid = 0;
  OnExit on_exit;
  bool is_collected = false;
};

ChildProcess::ChildProcess(const ProcessSpec& spec, const std::shared_ptr<MainLoop>& main, OnExit on_exit) {
  std::array<int, 2> ends{-1, -1};
  if (spec.has_channel)
    os::check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()),
              "make a socket");
  channel_.reset(ends[0]);
  const os::Fd other(ends[1]);
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));  // if ignored, the exit status would be lost
  state_ = std::make_shared<State>(State{spawn(spec, other.get()), std::move(on_exit)});
  std::thread([main, state = state_] {
    siginfo_t info{};
    while (waitid(P_PID, static_cast<id_t>(state->pid), &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
    main->tasks.post([state] {
      int status = 0;
      waitpid(state->pid, &status, 0);
      state->is_collected = true;
      if (const OnExit handler = std::exchange(state->on_exit, {})) handler(status);
    });
  }).detach();
}

ChildProcess::~ChildProcess() { state_->on_exit = {}; }

uint32_t ChildProcess::id() const { return static_cast<uint32_t>(state_->pid); }

void ChildProcess::resume() {}

void ChildProcess::end(bool at_once) {
  if (has_processes()) kill(-state_->pid, at_once ? SIGKILL : SIGTERM);
}

// A group's id is not reused while the group has a member, which may be a zombie.
bool ChildProcess::has_processes() const {
  const auto is_member = [group = state_->pid](pid_t process) {
    return getpgid(process) == group && launcher::is_running(process);
  };
  return !state_->is_collected ||
         (kill(-state_->pid, 0) == 0 && std::ranges::any_of(launcher::all_processes(), is_member));
}

std::optional<bool> ChildProcess::is_port_bound(uint16_t port) const {
  std::string tables;
  for (const char* table : {"tcp", "tcp6", "udp", "udp6"})
    tables += launcher::read_file("/proc/" + std::to_string(state_->pid) + "/net/" + table) + "\n";
  return std::ranges::any_of(os::parse_socket_table(tables), [&](const os::SocketRow& row) {
    return row.local.port == port && row.remote.port == 0;
  });
}

os::Fd inherited_channel() {
  if (os::SocketAddress::local_of(STDIN_FILENO).family() != AF_UNIX) return {};
  os::Fd channel = launcher::copy_descriptor(STDIN_FILENO);
  const os::Fd nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  dup2(nothing.get(), STDIN_FILENO);
  return channel;
}

}  // namespace relan::ui
