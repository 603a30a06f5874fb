#include "apps/launcher/windows/windows_session.h"

#include <thread>

#include "apps/launcher/common/error.h"
#include "apps/launcher/common/game_ending.h"
#include "apps/launcher/common/messages.h"
#include "apps/launcher/common/program_name.h"
#include "apps/launcher/common/steam.h"
#include "apps/launcher/common/windows/alerts.h"
#include "apps/launcher/common/windows/console.h"
#include "apps/launcher/windows/session_calls.h"
#include "apps/launcher/windows/stray_copies.h"
#include "apps/launcher/windows/suspended_game.h"
#include "platform/os/random.h"
// Must follow the other Windows headers.
#include <iphlpapi.h>

namespace relan::launcher {
namespace {

using windows::BrokerClient;

constexpr std::string_view kRoomUnused =
    "the game did not use the room. If another program has started it anew, it is on your real network: put "
    "relan into its launch options in Steam, or use the drop-in DLLs.";
// Steam may have to start, and to update the game.
constexpr Duration kSteamRestartTimeout = std::chrono::seconds(90);

std::shared_ptr<BrokerClient> start_game(const std::string& name, os::Handle& process) {
  const std::wstring path = find_game(name);
  check_game(name, path);
  SuspendedGame game(name, path);
  try {
    auto client = BrokerClient::adopt(os::copy_handle(GetCurrentProcess(), game.process()),
                                      windows::DllLoading::kInjectAndGuard);
    process = game.resume();
    return client;
  } catch (const std::runtime_error& error) {
    throw CommandError("cannot put '" + name + "' in the room: " + error.what() + ".");
  }
}

bool machine_listens_on(uint16_t port) {
  constexpr size_t kMaxListeners = 4096;
  std::vector<DWORD> table(1 + kMaxListeners * sizeof(MIB_TCPROW) / sizeof(DWORD));  // a count, then the rows
  auto size = static_cast<DWORD>(table.size() * sizeof(DWORD));
  if (GetExtendedTcpTable(table.data(), &size, FALSE, AF_INET, TCP_TABLE_BASIC_LISTENER, 0) != NO_ERROR)
    return false;
  return std::ranges::any_of(
      std::span(reinterpret_cast<const MIB_TCPROW*>(&table[1]), table[0]),
      [&](const MIB_TCPROW& row) { return ntohs(static_cast<u_short>(row.dwLocalPort)) == port; });
}

std::unique_ptr<winsock::SocketBackend> make_gateway(std::unique_ptr<winsock::SocketBackend> room,
                                                     winsock::Drops& drops) {
  return std::make_unique<windows::Gateway>(std::move(room), librelan::sys::real_network(drops));
}

void create_default_host(const LaunchOptions& options, const link::Invite& invite) {
  std::string aliases;
  for (const lan::Alias& alias : options.aliases)
    aliases.append(alias.host).append("=").append(alias.member).append(",");
  const std::string place = invite.to_string();
  const relan_net_options net{.size = sizeof net,
                              .ca_file = options.ca_file ? options.ca_file->c_str() : nullptr,
                              .no_direct = options.no_direct ? 1 : 0};
  const relan_host_options own{
      .size = sizeof own, .url = place.c_str(), .name = options.name.c_str(), .alias = aliases.c_str()};
  const auto create = [&] {
    return librelan::runtime().default_host = librelan::HostHandle::create(own, make_gateway);
  };
  if (relan_net_configure(&net) != RELAN_OK || librelan::call(0U, create) == 0)
    throw CommandError(relan_error());
  windows::set_session_room(place, options);
}

}  // namespace

std::unique_ptr<GameSession> GameSession::create(LaunchOptions options) {
  return std::make_unique<WindowsSession>(std::move(options));
}

WindowsSession::~WindowsSession() {
  // The threads of both pipes take the library lock.
  close_requests();
  status_.reset();
  if (const librelan::LibraryLock locked; host_) {
    gateway().observer = nullptr;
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
  create_default_host(options_, invite_);
  {
    const librelan::LibraryLock locked;
    librelan::runtime().tunnel = options_.tunnel;
    host_ = librelan::HostHandle::of_this_thread();
    gateway().observer = this;
    gateway().has_internet = options_.internet;
    gateway().allow_local(options_.local_ports);
    gateway().allow_local(steam_ports());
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
  status_.emplace(Pipe::kStatus,
                  [this](const std::string& /*request*/, DWORD /*client*/) { return answer_status_pipe(); });
  if (const librelan::LibraryLock locked; !monitor_) return;  // the join has failed
  request_pipe_.emplace(Pipe::kRequests, std::bind_front(&WindowsSession::answer_request, this));
}

windows::Gateway& WindowsSession::gateway() {
  return static_cast<windows::Gateway&>(
      host_->winsock_host().network());  // NOLINT(*-downcast): make_gateway()
}

void WindowsSession::handle_outside_address(Endpoint to, ByteView datagram) {
  drops_.add(Drop::kOutsideLan);
  if (monitor_) monitor_->observe_external(to, datagram);
}

void WindowsSession::handle_outside_name(const std::string& name) {
  if (monitor_) monitor_->observe_lookup(name);
}

// Games also try ports where nothing listens on the machine either, such as that of their own server while it
// starts. Those get no hint.
void WindowsSession::handle_closed_local_port(uint16_t port) {
  constexpr size_t kMaxClosedPorts = 64;
  if (closed_ports_.size() < kMaxClosedPorts && closed_ports_.insert(port).second && machine_listens_on(port))
    give_hint(describe_unreachable_port(port));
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

void WindowsSession::set_window_programs(lan::LanNode& node, const std::vector<std::string>& programs) {
  own_programs_ = programs;
  std::erase(own_programs_, "");
  list_programs(node);
}

void WindowsSession::list_programs(lan::LanNode& node) {
  std::vector<std::string> programs = own_programs_;
  for (const AddedGame& game : added_) programs.push_back(game.name);
  set_running(node, programs);
}

void WindowsSession::poll(Time deadline) {
  loop_.wait(deadline);
  note_steam_request();
  if (std::erase_if(added_, [](const AddedGame& game) { return game.first->has_family_ended(); }) > 0)
    with_node([this](lan::LanNode& node) { list_programs(node); });
  if (!adopted_ || BrokerClient::count() > 0) return;
  if (const auto game = std::exchange(adopted_, nullptr); !game->is_hooked()) {
    DWORD code = 0;
    GetExitCodeProcess(game->process(), &code);
    print_notice("warning: " + describe_missing_dll(game->program_name(), code));
  } else if (!BrokerClient::any_used_network) {
    print_notice("hint: " + std::string(kRoomUnused));
  }
}

// A game with the drop-in DLLs needs no launch options.
void WindowsSession::note_steam_request() {
  if (!BrokerClient::asked_steam_to_start.exchange(false) || is_drop_in_) return;
  steam_deadline_ = os::clock_now() + kSteamRestartTimeout;
  windows::warn_player(
      "the game has asked Steam to start it. Steam starts it on your real network, unless its launch "
      "options in Steam are: " +
      steam_launch_option('"' + os::narrow(os::file_of(nullptr)) + '"'));
}

// The next game is the one that Steam starts again, through "relan run".
bool WindowsSession::run_next_game() {
  constexpr Duration kCheckInterval = std::chrono::milliseconds(250);
  note_steam_request();
  if (terminated_ || !steam_deadline_) return false;
  with_node([&](lan::LanNode& /*node*/) { notify("waiting for Steam to start the game; Ctrl-C gives up"); });
  const auto has_started = [&] { return !steam_deadline_ || windows::is_copy_running(); };
  while (!has_started() && loop_.now() < steam_deadline_.value_or(Time()) &&
         run_until(has_started, loop_.now() + kCheckInterval)) {
  }
  return !std::exchange(steam_deadline_, std::nullopt);
}

std::string WindowsSession::status_json(lan::LanNode& node) {
  return answer_status(node,
                       " " + host_->drop_summary() + windows::session_drop_summary(/*only_faults=*/false),
                       os::clock_now());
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
  with_node([&](lan::LanNode& node) { set_window_programs(node, {program_name(options_.command)}); });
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
  if (!game_->is_hooked()) throw CommandError(describe_missing_dll(options_.command.front(), code));
  if (const librelan::LibraryLock locked; !BrokerClient::any_used_network && !game_command_line().empty())
    notify(kRoomUnused);
  return static_cast<int>(code);
}

void WindowsSession::serve_drop_in() {
  is_drop_in_ = true;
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
  close_requests();
  windows::check_for_copies();
  run_blocking([] {
    librelan::host_call(0, [](const auto& host) {
      librelan::block([&] { return !host->winsock_host().has_unsent(); },
                      librelan::scheduler().after(kDrainTimeout / std::chrono::milliseconds(1)));
      librelan::runtime().shut_down();
    });
  });
  using Lost = winsock::Drop;
  with_node([&](lan::LanNode& node) {
    report_drops(node,
                 summarize(host_->winsock_host().drops(), {Lost::kSocketOverflow, Lost::kBacklogFull,
                                                           Lost::kCloseAbandoned, Lost::kMessageOverflow}) +
                     windows::session_drop_summary(/*only_faults=*/true));
  });
}

}  // namespace relan::launcher
