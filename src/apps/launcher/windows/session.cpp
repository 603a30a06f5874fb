#include "apps/launcher/windows/session.h"

#include <filesystem>
#include <fstream>
#include <thread>

#include "apps/launcher/common/error.h"
#include "apps/launcher/common/messages.h"
#include "apps/launcher/windows/client.h"
#include "apps/launcher/windows/console.h"
#include "apps/launcher/windows_formats/command_line.h"
#include "apps/launcher/windows_formats/image.h"
#include "platform/os/random.h"

namespace relan::launcher {
namespace {

using windows::Client;

constexpr uint32_t kDrainPatienceMs = 10'000;

// As a shell would: here, and then on the PATH.
std::wstring find_game(const std::string& name) {
  std::wstring path(32768, 0);
  DWORD size = 0;
  for (const wchar_t* folders : {L".", static_cast<const wchar_t*>(nullptr)}) {
    if (size == 0)
      size = SearchPathW(folders, os::widen(name).c_str(), L".exe", static_cast<DWORD>(path.size()),
                         path.data(), nullptr);
  }
  if (size == 0)
    throw Error("cannot find '" + name + "'. Give the game's path, in quotes if it has spaces.",
                Error::kNotFound);
  path.resize(size);
  std::ifstream file(std::filesystem::path(path), std::ios::binary);
  if (!file) throw Error("cannot read '" + name + "'. Give the game's .exe.", Error::kNotExecutable);
  std::string head(64 * kKiB, 0);
  head.resize(static_cast<size_t>(file.read(head.data(), std::ssize(head)).gcount()));
  const auto image = windows::parse_image(bytes_of(head));
  if (const auto* problem = std::get_if<std::string>(&image))
    throw Error("'" + name + "' is " + *problem + ".", Error::kNotExecutable);
  return path;
}

std::string typed_game() { return std::string(windows::after_dashes(os::narrow(GetCommandLineW()))); }

std::shared_ptr<Client> start_game(const std::string& name, os::Handle& process) {
  const std::string typed = typed_game();
  std::wstring line = os::widen(typed.empty() ? name : typed);
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION made{};
  // Many old games ask to be an administrator, and few need it.
  if (GetEnvironmentVariableW(L"__COMPAT_LAYER", nullptr, 0) == 0)
    SetEnvironmentVariableW(L"__COMPAT_LAYER", L"RunAsInvoker");
  if (CreateProcessW(find_game(name).c_str(), line.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED, nullptr,
                     nullptr, &startup, &made) == 0) {
    const int error = os::last_error();
    throw Error(
        "cannot start '" + name + "': " + os::describe(error) +
            (error == os::kElevationRequired ? ". It asks to be an administrator, so start relan as one."
                                             : ". See that it runs without relan."),
        Error::kNotExecutable);
  }
  process.reset(made.hProcess);
  const os::Handle thread(made.hThread);
  try {
    auto game = Client::adopt(made.dwProcessId, Client::Hold::kInjectAndBar);
    ResumeThread(thread.get());
    return game;
  } catch (const std::runtime_error& error) {
    TerminateProcess(process.get(), Error::kFailed);
    throw Error("cannot put '" + name + "' in the room: " + error.what() + ".");
  }
}

relan_host* create_host(const LaunchOptions& options, const link::Url& url) {
  std::string aliases;
  for (const lan::Alias& alias : options.aliases)
    aliases.append(alias.host).append("=").append(alias.member).append(",");
  const std::string place = url.to_string();
  const relan_net_options net{.size = sizeof net,
                              .ca_file = options.ca_file ? options.ca_file->c_str() : nullptr};
  const relan_host_options own{
      .size = sizeof own, .url = place.c_str(), .name = options.name.c_str(), .alias = aliases.c_str()};
  relan_host* host = relan_net_configure(&net) == RELAN_OK ? relan_host_create(&own) : nullptr;
  if (host == nullptr) throw Error(relan_error());
  windows::set_session_room(place, options.hold_seconds);
  return host;
}

}  // namespace

GameSession::~GameSession() {
  const librelan::Locked locked;
  if (machine_) machine_->room()->on_run = {};
  monitor_.reset();
}

// The monitor's timers ride on the link's heartbeats and the game's traffic.
void GameSession::watch(winsock::RoomNetwork& room) {
  const auto say = [quiet = options_.quiet](std::string_view line) { return quiet || tell(line); };
  room.hold_seconds = options_.hold_seconds;
  room.on_member = [say](const lan::MemberChanged& change) { say(describe(change)); };
  room.on_link = [say](bool away) { say(describe_link(away)); };
  room.wrap_dialer = [impairment = options_.impairment](link::Dialer dialer) {
    return link::impair(std::move(dialer), impairment, os::random_number());
  };
  room.on_run = [this, say](link::RoomConnection& membership, lan::LanStack& station, Time now) {
    if (!monitor_) monitor_.emplace(membership, station, say, recorder_.intake());
    monitor_->run(now);
  };
}

void GameSession::join(const link::Url& url) {
  relan_set_log([](void* /*user*/, const char* /*line*/) {}, nullptr);  // a failure to join is ours to tell
  relan_host_set_default(create_host(options_, url));
  {
    const librelan::Locked locked;
    machine_ = librelan::HostHandle::of_this_thread();
    watch(*machine_->room());
  }
  run_blocking([] {
    relan_WSAData data{};
    relan_WSAStartup(MAKEWORD(2, 2), &data);
  });
  relan_set_log([](void* /*user*/, const char* line) { windows::Console::write(std::string(line) + "\n"); },
                nullptr);
  const librelan::Locked locked;
  const auto adapters = machine_->host().adapters();
  if (adapters.empty())
    throw Error(explain_to_player(machine_->room()->failure().value_or(link::Failure()), url));
  greeting_ = "you are " + machine_->host().name() + " (" + to_string(adapters.front().address) + ")";
}

int GameSession::play() {
  notify(greeting_);
  windows::Console::drain();
  const std::string& name = options_.command.front();
  os::Handle process;
  std::shared_ptr<Client> game;
  try {
    game = start_game(name, process);
  } catch (const Error&) {
    leave();
    throw;
  }
  // A game with a console has had the Ctrl-C too, and may have a use for it.
  for (Time again_by; !run_until([&] { return os::is_signalled(process.get()); });
       again_by = loop_.now() + std::chrono::seconds(2)) {
    terminated_ = loop_.now() < again_by;
    if (terminated_) TerminateProcess(process.get(), static_cast<UINT>(status_for(Interrupted{SIGINT})));
    if (!terminated_) tell("Ctrl-C twice ends the game.");
  }
  const auto all_gone = [] { return Client::count() == 0; };
  if (run_until(all_gone, loop_.now() + std::chrono::seconds(1)) && !all_gone() && !terminated_) {
    notify(kOutlived);
    run_until(all_gone);
  }
  leave();
  DWORD code = 0;
  GetExitCodeProcess(process.get(), &code);
  if (game->has_taken_hold() && !Client::any_used_network && !typed_game().empty())
    notify(
        "the game did not use the room. If it had Steam or another program start it anew, use the drop-in "
        "DLLs.");
  if (game->has_taken_hold()) return static_cast<int>(code);
  throw Error(
      "relan's DLL did not take hold in '" + name + "', so the game was not let run (status " +
      std::to_string(code) +
      "). See that it runs without relan, that no virus scanner is in the way, or try the drop-in DLLs.");
}

void GameSession::adopt(DWORD process) { Client::adopt(process, Client::Hold::kHasDll); }

void GameSession::serve() {
  notify(greeting_);
  run_until([] { return Client::count() == 0; });
  leave();
}

bool GameSession::run_until(const std::function<bool()>& done, Time deadline) {
  while (!done() && loop_.now() < deadline) {
    loop_.wait(std::min(deadline, beside_deadline_));
    if (beside_) beside_deadline_ = beside_();
    if (os::StopRequests::take()) return false;
  }
  return true;
}

void GameSession::notify(std::string_view line) const {
  if (!options_.quiet) tell(line);
}

void GameSession::run_blocking(std::function<void()> job) {
  const auto done = std::make_shared<std::atomic<bool>>(false);
  std::thread([done, own = std::move(job)] {
    own();
    *done = true;
    os::StopRequests::wake();
  }).detach();
  if (!run_until([&] { return done->load(); })) throw Interrupted{SIGINT};
}

// A game that writes and exits expects the system to deliver the rest.
void GameSession::leave() {
  if (const librelan::Locked locked; monitor_) monitor_->finish(os::clock_now());
  run_blocking([] {
    librelan::machine_call(0, [](const auto& machine) {
      librelan::block([&] { return !machine->host().has_unsent(); },
                      librelan::runtime().scheduler().after(kDrainPatienceMs));
      librelan::runtime().say_goodbye();
      return 0;
    });
  });
}

}  // namespace relan::launcher
