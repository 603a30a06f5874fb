#include "apps/ui/running_game.h"

#include "apps/launcher/common/game_ending.h"
#include "apps/launcher/common/program_name.h"
#include "apps/ui/desktop.h"

namespace relan::ui {
namespace {

// The first applies while a game starts or stops.
constexpr Duration kQuickCheckInterval = std::chrono::milliseconds(100);
constexpr Duration kCheckInterval = std::chrono::seconds(1);

std::string last_lines(const std::filesystem::path& log) {
  constexpr uint64_t kShown = 2000;
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(log, error);
  const std::string tail = library::read_part(log, size - std::min(size, kShown), kShown).value_or("");
  std::string_view rest = tail;
  if (size > kShown) take_until(rest, '\n');
  std::string lines;
  while (!rest.empty()) lines += players::clean_text(take_until(rest, '\n'), kShown) + "\n";
  return std::string(trim(lines));
}

}  // namespace

void RunningGame::start() {
  if (plan_.dos_commands) {
    context_.room.ask({{"do", "dosbox"}},
                      [self = shared_from_this()](const auto& reply) { self->start_dosbox(reply); });
  } else if (plan_.server) {
    start_process(server_, *plan_.server);
    if (server_) next_check_ = since_ + kQuickCheckInterval;
  } else {
    start_game();
  }
}

void RunningGame::start_dosbox(const boost::json::object& reply) try {
  if (reply.contains("error")) return fail(launcher::text_in(reply, "error"));
  if (is_stopping()) return;
  set_up_dosbox(plan_, reply.at("port").to_number<uint16_t>(), context_.files);
  start_game();
} catch (const std::system_error& error) {
  fail("cannot write DOSBox's settings: " + error.code().message() + ". See that the disk has free space.");
}

void RunningGame::start_game() {
  start_process(game_, plan_.game);
  has_started_ = game_.has_value();
  if (has_started_) next_check_ = os::clock_now() + kCheckInterval;
  context_.changed();
}

std::filesystem::path RunningGame::log_of(const std::optional<ChildProcess>& process) const {
  return std::filesystem::path(context_.files) += &process == &server_ ? "-server.log" : ".log";
}

// DOSBox stays outside the room, and reaches it through the room's port on loopback.
void RunningGame::start_process(std::optional<ChildProcess>& process, ProcessSpec spec) try {
  const bool enters_room = !plan_.dos_commands;
  spec.log = log_of(process);
  spec.is_suspended = enters_room && kIsWindows;
  // Many old games request elevation, and few need it.
  if (kIsWindows) spec.environment["__COMPAT_LAYER"] = "RunAsInvoker";
  if (enters_room && !kIsWindows)
    spec.words.insert(spec.words.begin(),
                      {own_program(), "run", "--room", std::to_string(context_.room.id()), "--"});
  if (&process == &game_) spec.words.insert(spec.words.begin(), plan_.terminal.begin(), plan_.terminal.end());
  process.emplace(spec, context_.main, [this, &process](int status) { handle_exit(process, status); });
  if (!spec.is_suspended) return;
  context_.room.ask({{"do", "adopt"}, {"process", process->id()}},
                    [self = shared_from_this(), &process](const auto& reply) {
                      if (reply.contains("error"))
                        return self->fail("cannot put " + self->description_.title +
                                          " in the room: " + launcher::text_in(reply, "error") + ".");
                      if (process) process->resume();
                    });
} catch (const std::system_error& error) {
  fail("cannot start " + description_.title + ": " + error.code().message() +
       ". See that it runs without relan.");
}

// A launcher ends while its game goes on, so run() decides when the game has ended.
void RunningGame::handle_exit(std::optional<ChildProcess>& process, int status) {
  const bool is_server = &process == &server_;
  next_check_ = {};
  if (is_stopping() || status == 0) return;
  const std::string who = is_server ? "the server of " + description_.title : description_.title;
  failure_ = {launcher::describe_crash(who, status).value_or(launcher::describe_ending(who, status)) + ".",
              last_lines(log_of(process))};
  if (!has_started_) stop();
}

void RunningGame::fail(std::string text) {
  if (!is_stopping()) failure_ = Failure{std::move(text)};
  stop();
}

void RunningGame::stop() {
  if (is_stopping()) return;
  stop_by_ = os::clock_now() + kStopTimeout;
  next_check_ = {};
  for (auto* process : {&game_, &server_}) {
    if (*process) (*process)->end(/*at_once=*/false);
  }
  context_.changed();
}

void RunningGame::await_steam(const std::string& app, Time now) {
  steam_program_ = std::string(launcher::kSteamProgram) + app;
  next_check_ = now + kSteamTimeout;
}

void RunningGame::follow_steam(Time now) {
  const bool is_listed =
      std::ranges::count(launcher::texts_in(context_.room.report(), "running"), steam_program_) > 0;
  if (has_started_) return is_listed ? void() : stop();
  if (is_listed) {
    has_started_ = true;
    next_check_ = kNever;
    context_.changed();
  } else if (now >= next_check_) {
    fail("Steam has not started " + description_.title +
         " in the room. If the game is running, it is on your real network: close it, and check its launch "
         "options in Steam.");
  }
}

// "relan run" prints its warnings before the game prints anything.
void RunningGame::pass_on_warnings() {
  constexpr std::string_view kPrefix = "relan: ";
  const std::string start = library::read_part(log_of(game_), 0, 4 * kKiB).value_or("");
  std::string_view rest = start;
  for (size_t number = 1; rest.starts_with(kPrefix) && rest.find('\n') != std::string_view::npos; ++number) {
    const std::string_view line = take_until(rest, '\n').substr(kPrefix.size());
    if (number > warnings_) context_.warn(players::clean_text(line, kKiB));
    warnings_ = std::max(warnings_, number);
  }
}

void RunningGame::check(std::optional<ChildProcess>& process, Time now) {
  if (!process) return;
  if (&process == &game_) pass_on_warnings();
  if (now >= stop_by_.value_or(kNever)) process->end(/*at_once=*/true);
  std::error_code error;
  if (std::filesystem::file_size(log_of(process), error) > kMaxLog && !error)
    std::filesystem::resize_file(log_of(process), 0, error);
  if (process->has_processes()) return;
  process.reset();
  context_.changed();
}

void RunningGame::run(Time now) {
  if (uses_steam() && !is_stopping()) return follow_steam(now);
  if (now < next_check_) return;
  next_check_ = now + (has_started_ && !is_stopping() ? kCheckInterval : kQuickCheckInterval);
  check(game_, now);
  check(server_, now);
  if (has_started_ && !game_) stop();
  if (has_started_ || is_stopping()) return;
  const auto is_bound =
      server_ && plan_.server_port != 0 ? server_->is_port_bound(plan_.server_port) : std::nullopt;
  if (is_bound == true || now >= since_ + (is_bound ? kServerTimeout : kServerDelay)) start_game();
}

}  // namespace relan::ui
