#include "apps/launcher/linux/game.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <tuple>

#include "apps/launcher/linux/processes.h"
#include "apps/launcher/linux/supervisor.h"
#include "apps/launcher/linux/user_namespace.h"

namespace relan::launcher {
namespace {

using Kind = Note::Kind;

// Far longer than any call takes, even to start a game from a sleeping disk.
constexpr int kAnswerTimeoutMs = 60000;

bool has_children() {
  siginfo_t info{};
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace

Game::Game(const std::vector<std::string>& command) {
  find_program(command.front());
  if (has_children()) inherited_ = descendants();
  // Should the keeper die, its orphans become ours to kill.
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  Channel their_calls;
  Channel their_news;
  std::tie(calls_, their_calls) = Channel::make_pair();
  std::tie(news_, their_news) = Channel::make_pair();
  sigset_t all;
  sigset_t mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  keeper_ = fork();
  if (keeper_ == 0) {
    calls_ = {};
    news_ = {};
    run_keeper(std::move(their_calls), std::move(their_news), command, mask);
  }
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  os::check(keeper_, "start a process");
  their_calls = {};
  their_news = {};

  try {
    map_ids(await_answer().fds.at(0).get());
  } catch (const std::system_error& failure) {
    throw explain_setup_failure(failure);
  }
  std::vector<os::Fd> fds = call({.kind = Kind::kBuild}).fds;
  plumbing_ = {std::move(fds.at(0)), std::move(fds.at(1)), std::move(fds.at(2)), std::move(fds.at(3))};
}

Game::~Game() {
  if (!all_gone_) kill_descendants(inherited_);
}

void Game::set_address(Ipv4 address) {
  call({.kind = Kind::kSetAddress, .value = static_cast<int>(address.value)});
}

void Game::start(bool own_group) {
  first_ = call({.kind = Kind::kStart, .value = own_group ? 1 : 0}).value;
  group_ = own_group ? first_ : getpgrp();
  let_go_of_input_and_output();
}

pid_t Game::group() {
  if (const pid_t now = status_ ? -1 : getpgid(first_); now > 0) group_ = now;
  return group_;
}

os::Fd Game::open_tcp_socket() {
  calls_.send({.kind = Kind::kSocket});
  auto answer = calls_.receive();
  return answer && !answer->fds.empty() ? std::move(answer->fds.front()) : os::Fd();
}

void Game::read_news() {
  while (!all_gone_ && news_.ready()) {
    const auto note = news_.receive();
    if (!note)
      throw Error("relan's lan-keeper process was killed, so the game was ended too. Start it again.");
    stop_ = note->kind == Kind::kStopped ? std::optional(note->value) : std::nullopt;
    if (note->kind == Kind::kExited) status_ = note->value;
    all_gone_ = note->kind == Kind::kAllGone;
  }
  // The keeper is on its way out.
  if (all_gone_ && keeper_ > 0) waitpid(std::exchange(keeper_, 0), nullptr, 0);
}

Note Game::call(const Note& note) {
  calls_.send(note);
  return await_answer();
}

Note Game::await_answer() {
  auto answer = calls_.ready(kAnswerTimeoutMs) ? calls_.receive() : std::nullopt;
  if (!answer)
    throw Error("relan's lan-keeper process did not answer, so the game was not started. Try again.");
  if (answer->kind == Kind::kFailed) throw Error(answer->text, answer->value);
  return std::move(*answer);
}

}  // namespace relan::launcher
