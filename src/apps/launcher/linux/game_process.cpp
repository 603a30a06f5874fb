#include "apps/launcher/linux/game_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <tuple>

#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/processes.h"
#include "apps/launcher/linux/supervisor.h"
#include "apps/launcher/linux/user_namespace.h"

namespace relan::launcher {
namespace {

using Kind = SupervisorMessage::Kind;

// Far longer than any request takes, even to start a game from a sleeping disk.
constexpr int kReplyTimeoutMs = 60000;

bool has_children() {
  siginfo_t info{};
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace

GameProcess::GameProcess(const std::vector<std::string>& command, const JobIdentity& job, bool internet)
    : job_group_(job.group) {
  // A missing game is reported now, before the room is joined.
  if (!command.empty()) find_program(command.front());
  if (has_children()) inherited_ = descendants();
  // If the supervisor dies, relan adopts the orphans so that it can kill them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  SupervisorChannel supervisor_requests;
  SupervisorChannel supervisor_events;
  std::tie(requests_, supervisor_requests) = SupervisorChannel::make_pair();
  std::tie(events_, supervisor_events) = SupervisorChannel::make_pair();
  sigset_t all;
  sigset_t mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  supervisor_ = fork();
  if (supervisor_ == 0) {
    requests_ = {};
    events_ = {};
    run_supervisor(std::move(supervisor_requests), std::move(supervisor_events), job);
  }
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  os::check(supervisor_, "start a process");
  supervisor_requests = {};
  supervisor_events = {};

  os::Fd folder = std::move(await_reply().fds.at(0));
  try {
    map_ids(folder.get());
  } catch (const std::system_error& failure) {
    throw explain_setup_failure(failure);
  }
  std::vector<os::Fd> fds = call({.kind = Kind::kBuild, .value = internet ? 1 : 0}).fds;
  fds_ = {std::move(fds.at(0)), std::move(fds.at(1)), std::move(fds.at(2)), std::move(fds.at(3)),
          std::move(folder)};
}

GameProcess::~GameProcess() {
  if (supervisor_ == 0) return;
  if (namespaces_) namespaces_->kill_processes();
  kill_descendants(inherited_);
}

void GameProcess::finish() {
  shutdown(requests_.fd(), SHUT_RDWR);  // close() would go unnoticed if another child had a copy
  waitpid(std::exchange(supervisor_, 0), nullptr, 0);
  events_ = {};
}

const RoomNamespaces& GameProcess::namespaces() {
  if (namespaces_) return *namespaces_;
  std::vector<os::Fd> fds = call({.kind = Kind::kNamespaces}).fds;
  if (fds.size() != RoomNamespaces::kCount)
    throw CommandError("relan has too many open files. Raise 'ulimit -n'.");
  return namespaces_.emplace(std::move(fds));
}

void GameProcess::set_address(Ipv4 address) {
  if (supervisor_ == 0) return;  // no game is left to use the address
  call({.kind = Kind::kSetAddress, .value = static_cast<int>(address.value)});
}

std::error_code GameProcess::hide_socket(const std::string& path) {
  requests_.send({.kind = Kind::kHideSocket, .text = path});
  if (!requests_.ready(kReplyTimeoutMs)) return std::make_error_code(std::errc::timed_out);
  const auto reply = requests_.receive();  // read_events() reports a supervisor that has died
  return {reply ? reply->value : 0, std::generic_category()};
}

bool GameProcess::has_process(pid_t process) const {
  return (namespaces_ && namespaces_->contains(process)) ||
         std::ranges::count(descendants(inherited_), process) > 0;
}

void GameProcess::start(const std::vector<std::string>& command, int flags) {
  os::Fd file = make_memory_file();
  write_words(file.get(), command);
  start_first_process({Kind::kStart, flags}, std::move(file));
  detach_stdin_and_stdout();
}

void GameProcess::start_prompt(const std::string& program, int answer, int flags) {
  start_first_process({Kind::kPrompt, flags, program}, copy_descriptor(answer));
}

void GameProcess::start_first_process(SupervisorMessage request, os::Fd file) {
  request.fds.push_back(std::move(file));
  first_pid_ = call(request).value;
  group_ = (request.value & SupervisorMessage::kOwnGroup) != 0 ? first_pid_ : job_group_;
  stop_.reset();
  status_.reset();
  all_ended_ = false;
}

pid_t GameProcess::group() {
  if (const pid_t now = status_ ? -1 : getpgid(first_pid_); now > 0) group_ = now;
  return group_;
}

os::Fd GameProcess::open_tcp_socket(bool ipv6) {
  requests_.send({.kind = Kind::kSocket, .value = ipv6 ? 1 : 0});
  auto reply = requests_.receive();
  return reply && !reply->fds.empty() ? std::move(reply->fds.front()) : os::Fd();
}

void GameProcess::read_events() {
  while (events_.ready()) {
    const auto event = events_.receive();
    if (!event)
      throw CommandError("relan's lan-keeper process was killed, so the game was ended too. Start it again.");
    stop_ = event->kind == Kind::kStopped ? std::optional(event->value) : std::nullopt;
    if (event->kind == Kind::kExited) status_ = event->value;
    all_ended_ = event->kind == Kind::kAllEnded;
  }
}

SupervisorMessage GameProcess::call(const SupervisorMessage& request) {
  requests_.send(request);
  return await_reply();
}

SupervisorMessage GameProcess::await_reply() {
  auto reply = requests_.ready(kReplyTimeoutMs) ? requests_.receive() : std::nullopt;
  if (!reply)
    throw CommandError("relan's lan-keeper process did not answer, so the game was not started. Try again.");
  if (reply->kind == Kind::kFailed) throw CommandError(reply->text, reply->value);
  return std::move(*reply);
}

}  // namespace relan::launcher
