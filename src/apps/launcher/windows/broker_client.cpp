#include "apps/launcher/windows/broker_client.h"

#include <thread>

#include "apps/launcher/common/messages.h"
#include "core/bytes/text.h"
#include "platform/os/stop_requests.h"

namespace relan::windows {
namespace {

constexpr DWORD kRights = PROCESS_VM_OPERATION | PROCESS_VM_READ | PROCESS_VM_WRITE |
                          PROCESS_QUERY_INFORMATION | PROCESS_DUP_HANDLE | SYNCHRONIZE;

constexpr std::chrono::microseconds kSpinTime(100);

thread_local BrokerMailbox* current = nullptr;  // the mailbox that this thread serves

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
int adopt_child(DWORD id, bool parent_may_patch) {
  try {
    BrokerClient::adopt(id, parent_may_patch ? DllLoading::kInject : DllLoading::kInjectAndGuard);
    return 0;
  } catch (const std::runtime_error& error) {
    launcher::print_notice(
        std::string("did not let the game start a program, which would be on the real network: ") +
        error.what() + ".");
    return failure(ERROR_NOT_SUPPORTED);
  }
}

int serve_broker_call(const BrokerRequest& request) {
  if (request.op == BrokerOp::kAdopt) return adopt_child(request.word(0), request.word(1) != 0);
  if (request.op == BrokerOp::kLog) launcher::print_notice(printable(request.data.text()));
  if (request.op == BrokerOp::kPost)
    PostMessageW(static_cast<HWND>(os::handle_from(request.word(0))), request.word(1), request.word(2),
                 request.args[3]);
  return 0;
}

// WinSock blocking hook of a broker thread: cancels the call once the game's own hook has set `cancelled`.
int poll_cancellation() {
  if (current->cancelled != 0) relan_WSACancelBlockingCall();
  return 0;
}

void serve(BrokerClient& game, BrokerMailbox& box) {
  BrokerRequest request(game, box);
  librelan::ThreadObject& thread = librelan::sys::this_thread();
  thread.never_blocks = (box.flags & BrokerMailbox::kNeverBlocks) != 0;
  thread.blocking_hook = (box.flags & BrokerMailbox::kHooked) != 0 ? poll_cancellation : nullptr;
  thread.before_sleep = [] { current->call_blocks = 1; };
  thread.socket_error = 0;
  current = &box;
  if (request.op == BrokerOp::kStartUp || request.op == BrokerOp::kDpCreate)
    BrokerClient::any_used_network = true;
  // BrokerOp is ordered in four groups: the broker's own calls, sockets, names and DirectPlay.
  if (request.op < BrokerOp::kCleanUp) {
    box.result = serve_broker_call(request);
  } else if (request.op < BrokerOp::kHostName) {
    box.result = serve_socket_call(request);
  } else {
    box.result = request.op < BrokerOp::kDpCreate ? serve_name_call(request) : serve_session_call(request);
  }
  box.error = thread.socket_error;
  box.args = request.args;
  box.name.size = request.name.size;
  box.data.size = request.data.size;
}

}  // namespace

BrokerClient::BrokerClient(DWORD id) : process_(OpenProcess(kRights, FALSE, id)) {
  if (!process_) throw std::runtime_error("cannot reach its process: " + os::describe(os::last_error()));
}

std::shared_ptr<BrokerClient> BrokerClient::adopt(DWORD id, DllLoading loading) {
  if (count_ >= kMaxProcesses) throw std::runtime_error("256 programs are in the room already");
  auto game = std::make_shared<BrokerClient>(id);
  if (loading != DllLoading::kAlreadyLoaded)
    game->injection_ = DllInjection(game->process(), loading == DllLoading::kInjectAndGuard);
  MailboxHandles control = make_mailbox(id);
  const bool is_child = count_++ > 0;
  std::thread([game, is_child, own = std::move(control)] {
    game->serve_control_mailbox(own, is_child);
  }).detach();
  return game;
}

os::Handle BrokerClient::duplicate_handle(uint32_t handle) const {
  HANDLE own = nullptr;
  DuplicateHandle(process(), os::handle_from(handle), GetCurrentProcess(), &own, 0, FALSE,
                  DUPLICATE_SAME_ACCESS);
  return os::Handle(own);
}

std::string BrokerClient::name() const {
  std::wstring path(32768, 0);
  auto size = static_cast<DWORD>(path.size());
  path.resize(QueryFullProcessImageNameW(process(), 0, path.data(), &size) != 0 ? size : 0);
  return os::narrow(path.substr(path.rfind(L'\\') + 1));
}

void BrokerClient::serve_control_mailbox(const MailboxHandles& control, bool is_child) {
  const std::string program = name();
  const std::array<HANDLE, 2> either{control.request_event.get(), process()};
  while (WaitForMultipleObjects(2, either.data(), FALSE, INFINITE) == WAIT_OBJECT_0) {
    if (control.box->request_pending == 0) continue;
    if (control.box->op == BrokerOp::kHello) {
      injection_.undo();
      is_hooked_ = true;
    }
    control.box->result = control.box->op == BrokerOp::kHello || open_mailbox(*control.box) ? 0 : -1;
    control.box->request_pending = 0;
    SetEvent(control.reply_event.get());
  }
  if (is_child && !is_hooked_)
    launcher::print_notice("the game started " + program + ", which ended before relan's DLL had loaded.");
  {
    const librelan::LibraryLock locked;
    exited = true;
  }
  close_sockets(*this);
  close_sessions(*this);
  --count_;
  os::StopRequests::wake();
}

bool BrokerClient::open_mailbox(BrokerMailbox& request) try {
  os::Handle thread(OpenThread(SYNCHRONIZE, FALSE, static_cast<DWORD>(request.args[0])));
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

void BrokerClient::serve_mailbox(const MailboxHandles& mailbox, HANDLE thread) {
  DWORD woken = WAIT_TIMEOUT;
  while (woken == WAIT_OBJECT_0 || (woken == WAIT_TIMEOUT && !os::is_signalled(thread))) {
    if (mailbox.box->request_pending == 0) {
      woken = WaitForSingleObject(mailbox.request_event.get(), kLivenessMs);
      continue;
    }
    mailbox.box->broker_is_awake = 1;
    serve(*this, *mailbox.box);
    mailbox.box->request_pending = 0;
    if (mailbox.box->game_is_awake == 0) SetEvent(mailbox.reply_event.get());
    spin_wait(kSpinTime, mailbox.box->broker_is_awake, [&] { return mailbox.box->request_pending != 0; });
    woken = WAIT_OBJECT_0;
  }
  --mailboxes_;
}

}  // namespace relan::windows
