#include "apps/launcher/windows/broker_client.h"

#include <thread>

#include "apps/launcher/common/messages.h"
#include "apps/launcher/common/steam.h"
#include "apps/launcher/windows/stray_copies.h"
#include "core/bytes/text.h"
#include "platform/os/stop_requests.h"

namespace relan::windows {
namespace {

struct ServedProcesses {
  std::mutex mutex;
  std::set<DWORD> ids;
};

ServedProcesses& served() {
  static auto* const instance = new ServedProcesses;  // never freed, because detached threads use it
  return *instance;
}

std::string file_name_of(HANDLE process) {
  const std::wstring path = os::program_of(process);
  return os::narrow(path.substr(path.rfind(L'\\') + 1));
}

bool is_in_folder(const std::wstring& path, const std::wstring& folder) {
  return lstrcmpiW(path.substr(0, folder.size()).c_str(), folder.c_str()) == 0;
}

// Creates the named control mailbox of process `control_of`, or else an anonymous mailbox.
MailboxHandles make_mailbox(std::optional<DWORD> control_of) {
  const auto named = [&](std::wstring_view part, const auto& make) {
    os::Handle made(control_of ? make(control_mailbox_name(*control_of, part).c_str()) : make(nullptr));
    if (made && control_of && GetLastError() == ERROR_ALREADY_EXISTS)
      throw std::runtime_error("another relan has it already");
    return made;
  };
  const auto event = [](const wchar_t* name) { return CreateEventW(nullptr, FALSE, FALSE, name); };
  const auto memory = [](const wchar_t* name) {
    return CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, sizeof(BrokerMailbox), name);
  };
  MailboxHandles mailbox{named(L"memory", memory), named(L"asked", event), named(L"done", event)};
  if (!mailbox.map())
    throw std::runtime_error("cannot share memory with it: " + os::describe(os::last_error()));
  mailbox.box->version = BrokerMailbox::kVersion;
  mailbox.box->socket = GetCurrentProcessId();
  return mailbox;
}

// Injects relan's DLL into a suspended child process of the game. Returns zero or SOCKET_ERROR.
int adopt_child(const BrokerRequest& request) {
  os::Handle child = request.game.duplicate_handle(request.word(0));
  // One of Windows' functions for starting a program may call another, and both are hooked.
  if (BrokerClient::is_served(GetProcessId(child.get()))) return 0;
  // A game that needs Steam runs such a command and ends. If Steam is not running yet, this process becomes
  // Steam's client, which needs the internet.
  if (const auto id = launcher::requested_steam_game(request.data.text());
      id && equals_ignoring_case(file_name_of(child.get()), "steam.exe")) {
    // If Steam has started relan for that very game, the game's launch options have relan in them.
    if (id->empty() || *id != launcher::own_variable("SteamAppId")) BrokerClient::asked_steam_to_start = true;
    os::StopRequests::wake();
    return 0;
  }
  try {
    const DllLoading loading = request.word(1) != 0 ? DllLoading::kInject : DllLoading::kInjectAndGuard;
    inherit_sockets(request.game, *BrokerClient::adopt(std::move(child), loading, &request.game));
    return 0;
  } catch (const std::runtime_error& error) {
    launcher::print_notice(
        std::string("did not let the game start a program, which would be on the real network: ") +
        error.what() + ".");
    return failure(ERROR_NOT_SUPPORTED);
  }
}

}  // namespace

int serve_process_call(const BrokerRequest& request) {
  const auto op = request.op<ProcessOp>();
  if (op == ProcessOp::kAdopt) return adopt_child(request);
  if (op == ProcessOp::kLog) launcher::print_notice(printable(request.data.text()));
  if (op == ProcessOp::kPost)
    PostMessageW(static_cast<HWND>(os::handle_from(request.word(0))), request.word(1), request.word(2),
                 request.args[3]);
  return 0;
}

BrokerClient::BrokerClient(os::Handle process, const BrokerClient* parent)
    : sockets(GetProcessId(process.get())),
      process_(std::move(process)),
      program_name_(file_name_of(process_.get())),
      family_(parent != nullptr ? parent->family_ : std::make_shared<ProcessFamily>()) {}

std::shared_ptr<BrokerClient> BrokerClient::adopt(DWORD id, DllLoading loading) {
  return adopt(os::Handle(OpenProcess(PROCESS_ALL_ACCESS, FALSE, id)), loading);
}

std::shared_ptr<BrokerClient> BrokerClient::adopt(os::Handle process, DllLoading loading,
                                                  const BrokerClient* parent) {
  const DWORD id = process ? GetProcessId(process.get()) : 0;
  if (id == 0) throw std::runtime_error("cannot reach its process: " + os::describe(os::last_error()));
  if (count_ >= kMaxProcesses) throw std::runtime_error("256 programs are in the room already");
  auto game = std::make_shared<BrokerClient>(std::move(process), parent);
  MailboxHandles control = make_mailbox(id);
  const bool needs_dll = loading != DllLoading::kAlreadyLoaded;
  const bool is_late = needs_dll && has_loaded_imports(game->process());
  if (needs_dll && !is_late)
    game->injection_ = DllInjection(game->process(), loading == DllLoading::kInjectAndGuard);
  {
    const std::lock_guard lock(served().mutex);
    served().ids.insert(id);
  }
  game->watch_program(parent);
  ++game->family_->running;
  ++count_;
  std::thread([game, is_child = parent != nullptr, own = std::move(control)] {
    game->serve_control_mailbox(own, is_child);
  }).detach();
  if (!is_late) return game;
  load_dll_remotely(game->process());
  if (!game->is_hooked())
    throw std::runtime_error(
        "relan's DLL did not load. Turn off overlays for the game, or use the drop-in DLLs and start the "
        "game without relan");
  return game;
}

bool BrokerClient::is_served(DWORD id) {
  const std::lock_guard lock(served().mutex);
  return served().ids.contains(id);
}

// Only the programs in the game's folder are the game's. It may also start cmd.exe, or a browser.
void BrokerClient::watch_program(const BrokerClient* parent) {
  const std::wstring program = os::program_of(process());
  std::array<wchar_t, MAX_PATH> system{};
  GetSystemWindowsDirectoryW(system.data(), MAX_PATH);
  if (parent != nullptr) game_folder_ = parent->game_folder_;
  if (program.empty() || is_in_folder(program, system.data() + std::wstring(L"\\")) ||
      program == os::file_of(nullptr))
    return;
  if (game_folder_.empty()) game_folder_ = program.substr(0, program.rfind(L'\\') + 1);
  if (is_in_folder(program, game_folder_)) watch_for_copies(program);
}

os::Handle BrokerClient::duplicate_handle(uint32_t handle) const {
  return os::copy_handle(process(), os::handle_from(handle));
}

void BrokerClient::serve_control_mailbox(const MailboxHandles& control, bool is_child) {
  const std::array<HANDLE, 2> either{control.request_event.get(), process()};
  while (WaitForMultipleObjects(2, either.data(), FALSE, INFINITE) == WAIT_OBJECT_0) {
    if (control.box->request_pending == 0) continue;
    const bool is_hello = static_cast<ProcessOp>(control.box->op) == ProcessOp::kHello;
    if (is_hello) {
      injection_.undo();
      is_hooked_ = true;
    }
    control.box->result = is_hello || open_mailbox(*control.box) ? 0 : -1;
    control.box->request_pending = 0;
    SetEvent(control.reply_event.get());
  }
  if (is_child && !is_hooked_)
    launcher::print_notice("the game started " + program_name_ +
                           ", which ended before relan's DLL had loaded.");
  {
    const librelan::LibraryLock locked;
    exited = true;
  }
  close_sockets(*this);
  close_sessions(*this);
  {
    const std::lock_guard lock(served().mutex);
    served().ids.erase(GetProcessId(process()));
  }
  --family_->running;
  --count_;
  os::StopRequests::wake();
}

bool BrokerClient::open_mailbox(BrokerMailbox& request) try {
  os::Handle thread = duplicate_handle(static_cast<uint32_t>(request.args[0]));
  if (!thread || mailboxes_ >= kMaxMailboxes) return false;
  MailboxHandles mailbox = make_mailbox(std::nullopt);
  auto* number = request.args.begin();
  for (const os::Handle* own : {&mailbox.memory, &mailbox.request_event, &mailbox.reply_event}) {
    HANDLE remote = nullptr;
    DuplicateHandle(GetCurrentProcess(), own->get(), process(), &remote, 0, FALSE, DUPLICATE_SAME_ACCESS);
    *number++ = static_cast<int32_t>(os::number_of(remote));
  }
  std::thread([self = shared_from_this(), own = std::move(mailbox), caller = std::move(thread)] {
    self->serve_mailbox(own, caller.get());
  }).detach();
  ++mailboxes_;
  return true;
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace relan::windows
