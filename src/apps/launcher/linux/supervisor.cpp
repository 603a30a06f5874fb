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

using Kind = Note::Kind;

class Keeper {
 public:
  Keeper(Channel calls, Channel news, std::vector<std::string> command, const sigset_t& mask)
      : calls_(std::move(calls)), news_(std::move(news)), command_(std::move(command)), game_mask_(mask) {
    retitle("lan-keeper");  // so that "pkill -9 -f relan" spares it
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  }

  // Returns when relan has gone, or the last process on the LAN has.
  void run() {
    answer([](Note& note) {
      os::check(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET), "make the namespaces");
      note.fds.emplace_back(os::check(open("/proc/self", O_PATH | O_CLOEXEC), "open /proc/self"));
    });
    const os::SignalReader children(std::array{SIGCHLD});
    std::array<pollfd, 3> waiting{{{calls_.fd(), POLLIN}, {news_.fd(), POLLIN}, {children.fd(), POLLIN}}};
    while (poll(waiting.data(), waiting.size(), -1) >= 0 || errno == EINTR) {
      if (children.next() && !reap()) return news_.send({.kind = Kind::kAllGone});
      for (const Channel* channel : {&calls_, &news_}) {
        if (!channel->ready()) continue;
        const auto note = channel->receive();
        if (!note) return;
        handle(*note);
      }
    }
  }

 private:
  template <typename Action>
  void answer(Action action) {
    const auto fail = [&](const Error& error) {
      calls_.send({Kind::kFailed, error.exit_code(), error.what()});
    };
    try {
      Note note;
      action(note);
      calls_.send(note);
    } catch (const std::system_error& failure) {
      fail(explain_setup_failure(failure));
    } catch (const Error& error) {
      fail(error);
    }
  }

  void handle(const Note& call) {
    if (call.kind == Kind::kSignal) return pass_on(call.value);
    if (call.kind == Kind::kJobSignal) return pass_on_outside_job(call.value);
    answer([&](Note& note) {
      if (call.kind == Kind::kBuild) note.fds = build();
      if (call.kind == Kind::kSetAddress) network_.value().set_address({static_cast<uint32_t>(call.value)});
      if (call.kind == Kind::kStart) note.value = start(call.value != 0);
      if (call.kind != Kind::kSocket) return;
      if (os::Fd socket = NamespaceNetwork::open_tcp_socket()) note.fds.push_back(std::move(socket));
    });
  }

  // In the order of NamespaceFds's fields.
  std::vector<os::Fd> build() {
    std::vector<os::Fd> fds;
    fds.push_back(mount_private_files());
    const NamespaceNetwork& network = network_.emplace();
    fds.push_back(NamespaceNetwork::open_control_tap());
    fds.push_back(NamespaceNetwork::open_datagram_tap());
    fds.emplace_back(os::check(fcntl(network.game_namespace(), F_DUPFD_CLOEXEC, 0), "copy a descriptor"));
    return fds;
  }

  pid_t start(bool own_group) {
    const std::string path = find_program(command_.front());
    auto [ours, theirs] = Channel::make_pair();
    game_ = os::check(fork(), "start a process");
    if (game_ == 0) {
      become_game(path, own_group);
      theirs.send({.kind = Kind::kFailed, .value = errno});
      _exit(Error::kNotFound);
    }
    setpgid(0, 0);  // killing relan's job must not kill us
    theirs = {};
    if (const auto failure = ours.receive()) {
      Terminal().pass(game_, job_);
      throw cannot_run(command_.front(), failure->value);
    }
    let_go_of_input_and_output();
    return game_;
  }

  // Returns only on failure, with errno set.
  void become_game(const std::string& path, bool own_group) {
    if (setns(network_.value().game_namespace(), CLONE_NEWNET) != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (own_group && setpgid(0, 0) == 0) Terminal().pass(job_, getpid());
    static_cast<void>(std::signal(SIGCHLD, game_child_action_));
    pthread_sigmask(SIG_SETMASK, &game_mask_, nullptr);
    run_program(path, command_);
  }

  void pass_on_outside_job(int signal) const {
    if (game_ > 0) {
      if (const pid_t group = getpgid(game_); group > 1 && group != job_) kill(-group, signal);
      return;
    }
    for (const pid_t process : descendants()) {
      if (getpgid(process) != job_) kill(process, signal);
    }
  }

  // Once a launcher has exited, what it started is the game.
  void pass_on(int signal) const {
    if (game_ > 0) {
      kill(game_, signal);
    } else {
      for (const pid_t process : descendants()) kill(process, signal);
    }
  }

  // Gives whether any child is left.
  bool reap() {
    for (;;) {
      int status = 0;
      const pid_t child = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL);
      if (child <= 0) return child == 0 || !exited_;
      if (child != game_) continue;
      if (WIFSTOPPED(status)) {
        news_.send({.kind = Kind::kStopped, .value = WSTOPSIG(status)});
      } else if (WIFCONTINUED(status)) {
        news_.send({.kind = Kind::kResumed});
        // relan stops when the game does, and whoever continued the game may not know of it.
        if (is_stopped(getppid())) kill(getppid(), SIGCONT);
      } else {
        news_.send({.kind = Kind::kExited, .value = status});
        game_ = 0;
        exited_ = true;
      }
    }
  }

  Channel calls_;
  Channel news_;
  std::vector<std::string> command_;
  sigset_t game_mask_;
  // If SIGCHLD were ignored, the game's exit status would be lost.
  sighandler_t game_child_action_ = std::signal(SIGCHLD, SIG_DFL);
  std::optional<NamespaceNetwork> network_;
  pid_t job_ = getpgrp();  // relan's process group
  pid_t game_ = 0;
  bool exited_ = false;
};

}  // namespace

void run_keeper(Channel calls, Channel news, std::vector<std::string> command, const sigset_t& mask) {
  int status = 0;
  try {
    Keeper(std::move(calls), std::move(news), std::move(command), mask).run();
  } catch (const std::exception&) {
    status = 1;  // relan sees the channels close, and says so
  }
  if (waitpid(-1, nullptr, WNOHANG | __WALL) >= 0) kill_descendants();
  _exit(status);
}

}  // namespace relan::launcher
