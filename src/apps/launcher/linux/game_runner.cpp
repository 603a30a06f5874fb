#include "apps/launcher/linux/game_runner.h"

#include <sys/wait.h>

#include <set>

#include "apps/launcher/common/game_ending.h"
#include "apps/launcher/common/messages.h"
#include "apps/launcher/common/program_name.h"
#include "apps/launcher/linux/next_game_prompt.h"
#include "apps/launcher/linux/packaged_games.h"
#include "apps/launcher/linux/processes.h"

namespace relan::launcher {
namespace {

// How often the added games and the shells' children are examined.
constexpr Duration kGameCheckInterval = std::chrono::milliseconds(500);

// A shell is no game, so it stands for the programs that it has started.
void add_programs(const RunningGame& game, std::set<std::string>& programs) {
  if (!game.is_shell) return static_cast<void>(programs.insert(game.program));
  for (const pid_t shell : game.processes) {
    for (const pid_t child : children_of(shell)) {
      if (const std::string name = program_name(command_of(child)); !name.empty()) programs.insert(name);
    }
  }
}

}  // namespace

GameRunner::GameRunner(GameSession& session, const LaunchOptions& options, JobControl& job, GameProcess& game,
                       Desktop& desktop, Handlers handlers)
    : session_(session),
      options_(options),
      job_(job),
      game_(game),
      desktop_(desktop),
      handlers_(std::move(handlers)),
      offers_next_game_(!options.once && !options.opens_shell && Terminal::is_interactive()),
      command_(options.command) {}

void GameRunner::open(pid_t pid) {
  const auto offer = [this] {
    return RoomOffer{options_.room_name ? options_.room_name() : "", handlers_.member(),
                     RoomNamespaces(game_.namespaces().copy_fds())};
  };
  const auto on_run = [this](pid_t process, const RunRequest& request) { return admit(process, request); };
  socket_.emplace(session_.loop(), pid, RequestSocket::Handlers{offer, on_run, handlers_.command});
}

std::string GameRunner::admit(pid_t process, const RunRequest& request) {
  std::string warning = wine_.prepare(request.wine_prefix);
  desktop_.prepare_for(request.variables);
  added_.add({request.program, request.is_shell, {process}});
  list_programs();
  return warning;
}

void GameRunner::run_game() {
  start_game();
  await_game();
}

void GameRunner::start_game() {
  if (const std::string warning = wine_.prepare(wine_prefix_of(command_)); !warning.empty())
    print_notice(warning);
  if (const auto hint = packaging_hint(command_)) desktop_.give_hint(*hint);
  job_.start_game(command_, /*is_last=*/!offers_next_game_);
  current_ = {program_name(command_), options_.opens_shell, {game_.first_pid()}};
  list_programs();
}

void GameRunner::await_game() {
  session_.run_until([this] { return game_.status().has_value(); });
  status_ = game_.status().value();
  // A shell's exit status is that of its last command, whose crash the shell has reported.
  if (options_.opens_shell && WIFEXITED(status_)) return;
  if (const auto crash = describe_crash(program_name(command_), status_)) print_notice(*crash);
}

bool GameRunner::may_ask() const {
  return offers_next_game_ && game_.all_ended() && !job_.terminated() && job_.is_in_foreground();
}

bool GameRunner::run_next_game() {
  if (!may_ask()) return false;
  job_.reset_terminal();
  if (added_.list().empty()) handlers_.idle();
  const std::string program = program_name(command_);
  if (!describe_crash(program, status_)) print_notice(describe_ending(program, status_));
  while (ask()) {
    try {
      start_game();
    } catch (const CommandError& error) {
      print_notice(error.what());
      continue;
    }
    await_game();
    return true;
  }
  return false;
}

bool GameRunner::ask() {
  const os::Fd answer = make_memory_file();
  job_.start_prompt(program_name(command_), answer.get());
  session_.run_until([this] { return game_.all_ended(); });
  const int status = game_.status().value();
  if (!WIFEXITED(status) || job_.terminated()) return false;
  const auto choice = static_cast<NextGame>(WEXITSTATUS(status));
  if (choice == NextGame::kOther) command_ = read_words(answer.get());
  return choice == NextGame::kSame || choice == NextGame::kOther;
}

void GameRunner::close() {
  if (!added_.list().empty()) added_.update(game_.namespaces());
  if (!added_.list().empty()) await_added_games();
  socket_.reset();
  wine_.stop();
  added_ = {};
  list_programs();
  job_.finish();
}

void GameRunner::await_added_games() {
  const auto all_ended = [this] { return added_.list().empty(); };
  if (!job_.got_sigterm()) {
    std::string names;
    for (const RunningGame& game : added_.list())
      names += (names.empty() ? "" : ", ") + printable(game.program);
    print_notice("you stay in the room until what 'relan run' started has ended: " + names +
                 ". Ctrl-C ends it now.");
    // Closing relan's terminal does not end a game that was started elsewhere.
    while (!session_.run_until(all_ended) && job_.last_interrupt() == SIGHUP && !job_.got_sigterm()) {
    }
    if (all_ended()) return;
  }
  socket_.reset();
  for (const pid_t process : game_.namespaces().processes()) {
    if (descends_from(process, {getpid()})) continue;
    for (const int signal : {SIGTERM, SIGCONT}) kill(process, signal);
  }
  session_.run_until(all_ended, session_.loop().now() + kEndTimeout);
}

void GameRunner::run_once(Time now) {
  wine_.run(now);
  if (current_ && game_.all_ended()) {
    current_.reset();
    list_programs();
  }
  if (now < next_check_) return;
  const size_t before = added_.list().size();
  if (before > 0) added_.update(game_.namespaces());
  list_programs();
  if (added_.list().size() < before && programs_.empty()) handlers_.idle();
}

void GameRunner::list_programs() {
  const bool may_change = !added_.list().empty() || (current_ && current_->is_shell);
  next_check_ = may_change ? os::clock_now() + kGameCheckInterval : kNever;
  std::set<std::string> names;
  if (current_) add_programs(*current_, names);
  for (const RunningGame& game : added_.list()) add_programs(game, names);
  std::vector<std::string> programs(names.begin(), names.end());
  programs.resize(std::min(programs.size(), kMaxListedPrograms));
  if (programs == programs_) return;
  programs_ = std::move(programs);
  handlers_.running(programs_);
}

}  // namespace relan::launcher
