#include "apps/launcher/windows/windows_session.h"

#include <filesystem>
#include <fstream>
#include <thread>

#include "apps/launcher/common/error.h"
#include "apps/launcher/common/game_ending.h"
#include "apps/launcher/common/messages.h"
#include "apps/launcher/common/program_name.h"
#include "apps/launcher/common/windows/console.h"
#include "apps/launcher/windows_formats/command_line.h"
#include "apps/launcher/windows_formats/image.h"
#include "platform/os/random.h"

namespace relan::launcher {
namespace {

using windows::BrokerClient;

constexpr std::string_view kDllAdvice =
    "See that it runs without relan, that no virus scanner is in the way, or try the drop-in DLLs.";
constexpr std::string_view kRoomUnused =
    "the game did not use the room. If it had Steam or another program start it anew, use the drop-in DLLs.";

// Searches the current folder and then the PATH, as a shell does.
std::wstring find_game(const std::string& name) {
  std::wstring path(32768, 0);
  DWORD size = 0;
  for (const wchar_t* folders : {L".", static_cast<const wchar_t*>(nullptr)}) {
    if (size == 0)
      size = SearchPathW(folders, os::widen(name).c_str(), L".exe", static_cast<DWORD>(path.size()),
                         path.data(), nullptr);
  }
  if (size == 0)
    throw CommandError("cannot find '" + name + "'. Give the game's path, in quotes if it has spaces.",
                       CommandError::kNotFound);
  path.resize(size);
  std::ifstream file(std::filesystem::path(path), std::ios::binary);
  if (!file)
    throw CommandError("cannot read '" + name + "'. Give the game's .exe.", CommandError::kNotExecutable);
  std::string head(64 * kKiB, 0);
  head.resize(static_cast<size_t>(file.read(head.data(), std::ssize(head)).gcount()));
  const auto image = windows::parse_image(bytes_of(head));
  if (const auto* problem = std::get_if<std::string>(&image))
    throw CommandError("'" + name + "' is " + *problem + ".", CommandError::kNotExecutable);
  return path;
}

std::string game_command_line() { return std::string(windows::after_dashes(os::narrow(GetCommandLineW()))); }

std::shared_ptr<BrokerClient> start_game(const std::string& name, os::Handle& process) {
  const std::string original = game_command_line();
  std::wstring line = os::widen(original.empty() ? name : original);
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION made{};
  // Many old games request elevation, and few need it.
  if (GetEnvironmentVariableW(L"__COMPAT_LAYER", nullptr, 0) == 0)
    SetEnvironmentVariableW(L"__COMPAT_LAYER", L"RunAsInvoker");
  if (CreateProcessW(find_game(name).c_str(), line.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED, nullptr,
                     nullptr, &startup, &made) == 0) {
    const int error = os::last_error();
    throw CommandError(
        "cannot start '" + name + "': " + os::describe(error) +
            (error == os::kElevationRequired ? ". It asks to be an administrator, so start relan as one."
                                             : ". See that it runs without relan."),
        CommandError::kNotExecutable);
  }
  process.reset(made.hProcess);
  const os::Handle thread(made.hThread);
  try {
    auto game = BrokerClient::adopt(made.dwProcessId, windows::DllLoading::kInjectAndGuard);
    ResumeThread(thread.get());
    return game;
  } catch (const std::runtime_error& error) {
    TerminateProcess(process.get(), CommandError::kFailed);
    throw CommandError("cannot put '" + name + "' in the room: " + error.what() + ".");
  }
}

relan_host* create_host(const LaunchOptions& options, const link::Invite& invite) {
  std::string aliases;
  for (const lan::Alias& alias : options.aliases)
    aliases.append(alias.host).append("=").append(alias.member).append(",");
  const std::string place = invite.to_string();
  const relan_net_options net{.size = sizeof net,
                              .ca_file = options.ca_file ? options.ca_file->c_str() : nullptr,
                              .no_direct = options.no_direct ? 1 : 0};
  const relan_host_options own{
      .size = sizeof own, .url = place.c_str(), .name = options.name.c_str(), .alias = aliases.c_str()};
  relan_host* host = relan_net_configure(&net) == RELAN_OK ? relan_host_create(&own) : nullptr;
  if (host == nullptr) throw CommandError(relan_error());
  windows::set_session_room(place, options);
  return host;
}

}  // namespace

std::unique_ptr<GameSession> GameSession::create(LaunchOptions options) {
  return std::make_unique<WindowsSession>(std::move(options));
}

WindowsSession::~WindowsSession() {
  status_.reset();  // its thread takes the library lock
  if (const librelan::LibraryLock locked; host_) {
    host_->room()->on_notice = {};
    host_->room()->on_run = {};
    if (lan::LanNode* node = host_->room()->node()) {
      node->stack().set_listener(nullptr);
      node->transport().abandon();
    }
    window_.reset();
    monitor_.reset();
  }
  recorder_.reset();
}

void WindowsSession::connect() {
  relan_set_log([](void* /*user*/, const char* line) { windows::Console::write(std::string(line) + "\n"); },
                nullptr);
  relan_host_set_default(create_host(options_, invite_));
  {
    const librelan::LibraryLock locked;
    librelan::runtime().tunnel = options_.tunnel;
    host_ = librelan::HostHandle::of_this_thread();
    winsock::RoomNetwork& room = *host_->room();
    room.hold_seconds = options_.hold_seconds;
    room.make_transport = options_.make_transport;
    room.profile = options_.profile();
    room.features = lan::kPlayerMessages;
    room.wrap_network = [impairment = options_.impairment](link::Network network) {
      return link::impair(std::move(network), impairment, os::random_number());
    };
    room.on_notice = [this](const lan::Notice& notice) { report(notice); };
    // No timer is set for the monitor: heartbeats and the game's traffic trigger on_run often enough.
    room.on_run = [this](lan::LanNode& node, Time now) {
      if (!monitor_) start_monitor(node);
      monitor_.value().run(now);
    };
  }
  run_blocking([] {
    relan_WSAData data{};
    relan_WSAStartup(MAKEWORD(2, 2), &data);  // joins the room, and blocks meanwhile
  });
  status_.emplace([this] { return answer_status_pipe(); });
}

// A DirectPlay session joins the room as a member of its own.
void WindowsSession::handle_move(const link::Invite& invite, const std::shared_ptr<link::Tunnel>& tunnel) {
  GameSession::handle_move(invite, tunnel);
  librelan::runtime().tunnel = tunnel;
  windows::set_session_room(invite.to_string(), options_);
}

void WindowsSession::request_end() {
  terminated_ = true;
  static_cast<void>(std::raise(SIGTERM));
}

void WindowsSession::adopt(uint32_t process) {
  if (BrokerClient::count() == 0) BrokerClient::any_used_network = false;
  adopted_ = BrokerClient::adopt(process, windows::DllLoading::kInjectAndGuard);
}

void WindowsSession::poll(Time deadline) {
  loop_.wait(deadline);
  if (!adopted_ || BrokerClient::count() > 0) return;
  if (!std::exchange(adopted_, nullptr)->is_hooked()) {
    print_notice("warning: relan's DLL did not load in the game, so the game was not let run. " +
                 std::string(kDllAdvice));
  } else if (!BrokerClient::any_used_network) {
    print_notice("hint: " + std::string(kRoomUnused));
  }
}

std::string WindowsSession::status_json(lan::LanNode& node) {
  return answer_status(node, " " + host_->drop_summary(), os::clock_now());
}

std::string WindowsSession::answer_status_pipe() {
  return librelan::call(std::string(), [&] {
    librelan::runtime().refresh();  // so that call() sends the probes that answer_status() queues
    lan::LanNode* node = host_->room()->node();
    return node != nullptr && monitor_ ? status_json(*node) : std::string();
  });
}

void WindowsSession::with_node(const std::function<void(lan::LanNode&)>& use) {
  const librelan::LibraryLock locked;
  librelan::runtime().refresh();  // so that settle() sends what `use` queues
  lan::LanNode* node = host_->room()->node();
  if (node == nullptr) throw CommandError("cannot start WinSock. Close other programs, and try again.");
  use(*node);
  librelan::runtime().settle();
}

void WindowsSession::run_game() {
  windows::Console::drain();
  try {
    game_ = start_game(options_.command.front(), process_);
  } catch (const CommandError&) {
    leave();
    throw;
  }
  with_node([&](lan::LanNode& node) { set_running(node, {program_name(options_.command)}); });
  // A console game receives Ctrl-C too and may handle it, so only a second Ctrl-C within 2 s ends the game.
  for (Time again_by; !run_until([&] { return os::is_signalled(process_.get()); });
       again_by = loop_.now() + std::chrono::seconds(2)) {
    terminated_ = loop_.now() < again_by;
    if (terminated_)
      TerminateProcess(process_.get(), static_cast<UINT>(exit_status_for(Interrupted{SIGINT})));
    if (!terminated_) print_notice("Ctrl-C twice ends the game.");
  }
  DWORD code = 0;
  GetExitCodeProcess(process_.get(), &code);
  if (const auto crash = describe_crash(program_name(options_.command), static_cast<int>(code)))
    print_notice(*crash);
  if (terminated_)
    run_until([] { return BrokerClient::count() == 0; }, loop_.now() + std::chrono::seconds(1));
}

int WindowsSession::exit_status() {
  DWORD code = 0;
  GetExitCodeProcess(process_.get(), &code);
  if (!game_->is_hooked()) {
    throw CommandError("relan's DLL did not load in '" + options_.command.front() +
                       "', so the game was not let run (status " + std::to_string(code) + "). " +
                       std::string(kDllAdvice));
  }
  if (const librelan::LibraryLock locked; !BrokerClient::any_used_network && !game_command_line().empty())
    notify(kRoomUnused);
  return static_cast<int>(code);
}

void WindowsSession::serve_drop_in() {
  greet();
  run_until([] { return BrokerClient::count() == 0; });
  leave();
}

void WindowsSession::run_blocking(std::function<void()> job) {
  const auto done = std::make_shared<std::atomic<bool>>(false);
  std::thread([done, own = std::move(job)] {
    own();
    *done = true;
    os::StopRequests::wake();
  }).detach();
  if (!run_until([&] { return done->load(); })) throw Interrupted{SIGINT};
}

// A game that writes to a TCP socket and exits expects its unsent data to arrive, so drain before leaving.
void WindowsSession::disconnect() {
  run_blocking([] {
    librelan::host_call(0, [](const auto& host) {
      librelan::block([&] { return !host->winsock_host().has_unsent(); },
                      librelan::scheduler().after(kDrainTimeout / std::chrono::milliseconds(1)));
      librelan::runtime().shut_down();
    });
  });
}

}  // namespace relan::launcher
