#include "apps/launcher/linux/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/host_name.h"
#include "apps/launcher/linux/network.h"
#include "apps/launcher/linux/next_game_prompt.h"
#include "apps/launcher/linux/private_files.h"
#include "apps/launcher/linux/processes.h"
#include "apps/launcher/linux/room_namespaces.h"
#include "apps/launcher/linux/terminal.h"
#include "apps/launcher/linux/user_namespace.h"
#include "platform/os/signals.h"

namespace relan::launcher {
namespace {

using Kind = SupervisorMessage::Kind;

class Supervisor : NonCopyable {
 public:
  Supervisor(SupervisorChannel requests, SupervisorChannel events, const JobIdentity& job)
      : requests_(std::move(requests)), events_(std::move(events)), job_(job) {
    set_process_title("lan-keeper");  // so that "pkill -9 -f relan" spares the supervisor
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  }

  ~Supervisor() {
    if (namespaces_) namespaces_->kill_processes();
  }

  // Returns when relan has closed its channels.
  void run() {
    reply_with([](SupervisorMessage& reply) {
      os::check(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET), "make the namespaces");
      // If this is refused, so is sethostname(), and the game keeps the machine's name.
      unshare(CLONE_NEWUTS);
      reply.fds.emplace_back(os::check(open("/proc/self", O_PATH | O_CLOEXEC), "open /proc/self"));
    });
    const os::SignalReader children(std::array{SIGCHLD});
    std::array<pollfd, 4> waiting{
        {{requests_.fd(), POLLIN}, {events_.fd(), POLLIN}, {children.fd(), POLLIN}, {-1, POLLPRI}}};
    while (poll(waiting.data(), waiting.size(), files_.timeout_ms()) >= 0 || errno == EINTR) {
      if (waiting.back().revents != 0 || files_.timeout_ms() >= 0) files_.restore();
      if (children.next() && !reap() && std::exchange(exited_, false))
        events_.send({.kind = Kind::kAllEnded});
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
    if (request.kind == Kind::kSetHostName) {
      if (change_host_name(request.text)) files_.write_host_name(request.text);
      return;
    }
    reply_with([&](SupervisorMessage& reply) {
      if (request.kind == Kind::kBuild) reply.fds = build(request.value != 0);
      if (request.kind == Kind::kSetAddress)
        network_.value().set_address({static_cast<uint32_t>(request.value)});
      if (request.kind == Kind::kHideSocket) reply.value = hide_socket(request.text);
      if (request.kind == Kind::kStart) reply.value = start_game(request);
      if (request.kind == Kind::kPrompt) reply.value = start_prompt(request);
      if (request.kind == Kind::kNamespaces)
        reply.fds =
            namespaces_.emplace(RoomNamespaces::of_supervisor(network_.value().game_namespace())).copy_fds();
      if (request.kind != Kind::kSocket) return;
      if (os::Fd socket = NamespaceNetwork::open_tcp_socket(request.value != 0))
        reply.fds.push_back(std::move(socket));
    });
  }

  // Builds the game's network and files. Returns descriptors in the order of NamespaceFds (game_process.h).
  std::vector<os::Fd> build(bool internet) {
    std::vector<os::Fd> fds;
    fds.push_back(files_.mount_all(internet));
    const NamespaceNetwork& network = network_.emplace();
    fds.push_back(NamespaceNetwork::open_control_socket());
    fds.push_back(NamespaceNetwork::open_datagram_socket());
    fds.push_back(copy_descriptor(network.game_namespace()));
    return fds;
  }

  pid_t start_game(const SupervisorMessage& request) {
    const std::vector<std::string> command = read_words(request.fds.at(0).get());
    const std::string path = find_program(command.at(0));
    auto [parent_end, child_end] = SupervisorChannel::make_pair();
    game_ = os::check(fork(), "start a process");
    if (game_ == 0) {
      if (become_first_process(request)) exec_game(path, command);
      child_end.send({.kind = Kind::kFailed, .value = errno});
      _exit(CommandError::kNotFound);
    }
    setpgid(0, 0);  // killing relan's job must not kill the supervisor
    child_end = {};
    if (const auto failure = parent_end.receive()) {  // a successful exec closes child_end instead
      Terminal().hand_over(game_, job_.group);
      waitpid(std::exchange(game_, 0), nullptr, 0);
      throw cannot_run(command.front(), failure->value);
    }
    if ((request.value & SupervisorMessage::kIsLast) != 0) detach_stdin_and_stdout();
    return game_;
  }

  pid_t start_prompt(const SupervisorMessage& request) {
    auto [parent_end, child_end] = SupervisorChannel::make_pair();
    game_ = os::check(fork(), "start a process");
    if (game_ == 0) {
      set_process_title("lan-prompt");
      prctl(PR_SET_DUMPABLE, 0);  // SIGQUIT leaves no core dump
      for (const int signal : {SIGUSR1, SIGUSR2, SIGALRM}) static_cast<void>(std::signal(signal, SIG_IGN));
      if (!become_first_process(request)) _exit(CommandError::kFailed);
      child_end = {};
      _exit(static_cast<int>(ask_for_next_game(request.text, request.fds.at(0).get())));
    }
    child_end = {};
    static_cast<void>(parent_end.receive());  // returns once the child is in its process group
    return game_;
  }

  // Gives a new child the game's network, process group and signals. On failure, sets errno.
  bool become_first_process(const SupervisorMessage& request) {
    if (setns(network_.value().game_namespace(), CLONE_NEWNET) != 0) return false;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if ((request.value & SupervisorMessage::kOwnGroup) == 0) {
      if (getpgrp() != job_.group)
        setpgid(0, job_.group);  // the supervisor left that group at the first start
    } else if (setpgid(0, 0) == 0) {
      Terminal().hand_over(job_.group, getpid());
    }
    static_cast<void>(std::signal(SIGCHLD, game_child_action_));
    pthread_sigmask(SIG_SETMASK, &job_.mask, nullptr);
    return true;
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
      if (child <= 0) return child == 0;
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
  JobIdentity job_;
  // Saves SIGCHLD's action for the game, and resets it: if ignored, the game's exit status would be lost.
  sighandler_t game_child_action_ = std::signal(SIGCHLD, SIG_DFL);
  PrivateFiles files_;
  std::optional<NamespaceNetwork> network_;
  std::optional<RoomNamespaces> namespaces_;  // set once "relan run" may have added a game
  pid_t game_ = 0;                            // the game's first process, or zero while that is not running
  bool exited_ = false;                       // the first process has exited, and kAllEnded is not yet sent
};

}  // namespace

void run_supervisor(SupervisorChannel requests, SupervisorChannel events, const JobIdentity& job) {
  int status = 0;
  try {
    Supervisor(std::move(requests), std::move(events), job).run();
  } catch (const std::exception&) {
    status = 1;  // relan sees the channels close, and reports the failure
  }
  if (waitpid(-1, nullptr, WNOHANG | __WALL) >= 0) kill_descendants();
  _exit(status);
}

}  // namespace relan::launcher
