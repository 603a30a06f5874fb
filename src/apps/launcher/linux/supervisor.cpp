#include "apps/launcher/linux/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "apps/launcher/linux/network.h"
#include "apps/launcher/linux/private_files.h"
#include "apps/launcher/linux/processes.h"
#include "apps/launcher/linux/terminal.h"
#include "apps/launcher/linux/user_namespace.h"
#include "platform/os/signals.h"

namespace relan::launcher {
namespace {

using Kind = SupervisorMessage::Kind;

class Supervisor {
 public:
  Supervisor(SupervisorChannel requests, SupervisorChannel events, std::vector<std::string> command,
             const JobIdentity& job)
      : requests_(std::move(requests)), events_(std::move(events)), command_(std::move(command)), job_(job) {
    set_process_title("lan-keeper");  // so that "pkill -9 -f relan" spares the supervisor
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  }

  // Returns when relan has exited, or the game's last process has.
  void run() {
    reply_with([](SupervisorMessage& reply) {
      os::check(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET), "make the namespaces");
      reply.fds.emplace_back(os::check(open("/proc/self", O_PATH | O_CLOEXEC), "open /proc/self"));
    });
    const os::SignalReader children(std::array{SIGCHLD});
    std::array<pollfd, 4> waiting{
        {{requests_.fd(), POLLIN}, {events_.fd(), POLLIN}, {children.fd(), POLLIN}, {-1, POLLPRI}}};
    while (poll(waiting.data(), waiting.size(), files_.timeout_ms()) >= 0 || errno == EINTR) {
      if (waiting.back().revents != 0 || files_.timeout_ms() >= 0) files_.restore();
      if (children.next() && !reap()) return events_.send({.kind = Kind::kAllEnded});
      for (const SupervisorChannel* channel : {&requests_, &events_}) {
        if (!channel->ready()) continue;
        const auto message = channel->receive();
        if (!message) return;
        handle(*message);
      }
      waiting.back().fd = files_.fd();
    }
  }

 private:
  // Runs `action`, which fills in the reply, and sends that reply or the error.
  template <typename Action>
  void reply_with(Action action) {
    const auto fail = [&](const CommandError& error) {
      requests_.send({Kind::kFailed, error.exit_code(), error.what()});
    };
    try {
      SupervisorMessage reply;
      action(reply);
      requests_.send(reply);
    } catch (const std::system_error& failure) {
      fail(explain_setup_failure(failure));
    } catch (const CommandError& error) {
      fail(error);
    }
  }

  void handle(const SupervisorMessage& request) {
    if (request.kind == Kind::kSignal) return forward_signal(request.value);
    if (request.kind == Kind::kJobSignal) return forward_job_signal(request.value);
    if (request.kind == Kind::kResume)
      return has_own_group() ? forward_job_signal(SIGCONT) : forward_signal(SIGCONT);
    reply_with([&](SupervisorMessage& reply) {
      if (request.kind == Kind::kBuild) reply.fds = build();
      if (request.kind == Kind::kSetAddress)
        network_.value().set_address({static_cast<uint32_t>(request.value)});
      if (request.kind == Kind::kHideSocket) reply.value = hide_socket(request.text);
      if (request.kind == Kind::kStart) reply.value = start(request.value != 0);
      if (request.kind != Kind::kSocket) return;
      if (os::Fd socket = NamespaceNetwork::open_tcp_socket()) reply.fds.push_back(std::move(socket));
    });
  }

  // Builds the game's network and files. Returns descriptors in the order of NamespaceFds (game_process.h).
  std::vector<os::Fd> build() {
    std::vector<os::Fd> fds;
    fds.push_back(files_.mount_all());
    const NamespaceNetwork& network = network_.emplace();
    fds.push_back(NamespaceNetwork::open_control_socket());
    fds.push_back(NamespaceNetwork::open_datagram_socket());
    fds.emplace_back(os::check(fcntl(network.game_namespace(), F_DUPFD_CLOEXEC, 0), "copy a descriptor"));
    return fds;
  }

  pid_t start(bool own_group) {
    const std::string path = find_program(command_.front());
    auto [parent_end, child_end] = SupervisorChannel::make_pair();
    game_ = os::check(fork(), "start a process");
    if (game_ == 0) {
      become_game(path, own_group);
      child_end.send({.kind = Kind::kFailed, .value = errno});
      _exit(CommandError::kNotFound);
    }
    setpgid(0, 0);  // killing relan's job must not kill the supervisor
    child_end = {};
    if (const auto failure = parent_end.receive()) {  // a successful exec closes child_end instead
      Terminal().hand_over(game_, job_.group);
      throw cannot_run(command_.front(), failure->value);
    }
    detach_stdin_and_stdout();
    return game_;
  }

  // Returns only on failure, with errno set.
  void become_game(const std::string& path, bool own_group) {
    if (setns(network_.value().game_namespace(), CLONE_NEWNET) != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (own_group && setpgid(0, 0) == 0) Terminal().hand_over(job_.group, getpid());
    static_cast<void>(std::signal(SIGCHLD, game_child_action_));
    pthread_sigmask(SIG_SETMASK, &job_.mask, nullptr);
    run_program(path, command_);
  }

  // Whether the game's first process is running outside the process group of relan's job.
  [[nodiscard]] bool has_own_group() const { return game_ > 0 && getpgid(game_) != job_.group; }

  void forward_job_signal(int signal) const {
    if (game_ > 0) {
      if (const pid_t group = getpgid(game_); group > 1 && group != job_.group) kill(-group, signal);
      return;
    }
    for (const pid_t process : descendants()) {
      if (getpgid(process) != job_.group) kill(process, signal);
    }
  }

  // Signals the game's first process. If that has exited, as a launcher script does, signals all descendants.
  void forward_signal(int signal) const {
    for (const pid_t process : game_ > 0 ? std::vector{game_} : descendants()) kill(process, signal);
  }

  // Returns whether any child is left.
  bool reap() {
    for (;;) {
      int status = 0;
      const pid_t child = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL);
      if (child <= 0) return child == 0 || !exited_;
      if (child != game_) continue;
      if (WIFSTOPPED(status)) {
        events_.send({.kind = Kind::kStopped, .value = WSTOPSIG(status)});
      } else if (WIFCONTINUED(status)) {
        events_.send({.kind = Kind::kResumed});
        // relan stopped along with the game, and the sender of SIGCONT may have continued only the game.
        if (is_stopped(job_.pid)) kill(job_.pid, SIGCONT);
      } else {
        events_.send({.kind = Kind::kExited, .value = status});
        game_ = 0;
        exited_ = true;
      }
    }
  }

  SupervisorChannel requests_;
  SupervisorChannel events_;
  std::vector<std::string> command_;
  JobIdentity job_;
  // Saves SIGCHLD's action for the game, and resets it: if ignored, the game's exit status would be lost.
  sighandler_t game_child_action_ = std::signal(SIGCHLD, SIG_DFL);
  PrivateFiles files_;
  std::optional<NamespaceNetwork> network_;
  pid_t game_ = 0;  // the game's first process, or zero while that is not running
  bool exited_ = false;
};

}  // namespace

void run_supervisor(SupervisorChannel requests, SupervisorChannel events, std::vector<std::string> command,
                    const JobIdentity& job) {
  int status = 0;
  try {
    Supervisor(std::move(requests), std::move(events), std::move(command), job).run();
  } catch (const std::exception&) {
    status = 1;  // relan sees the channels close, and reports the failure
  }
  if (waitpid(-1, nullptr, WNOHANG | __WALL) >= 0) kill_descendants();
  _exit(status);
}

}  // namespace relan::launcher
