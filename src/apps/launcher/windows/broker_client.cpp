#include "apps/launcher/windows/broker_client.h"

#include <thread>

#include "apps/launcher/common/messages.h"
#include "core/bytes/text.h"
#include "platform/os/stop_requests.h"

namespace relan::windows {
namespace {

constexpr DWORD kRights = PROCESS_VM_OPERATION | PROCESS_VM_READ | PROCESS_VM_WRITE |
                          PROCESS_QUERY_INFORMATION | PROCESS_DUP_HANDLE | SYNCHRONIZE;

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
int adopt_child(BrokerClient& parent, DWORD id, bool parent_may_patch) {
  try {
    inherit_sockets(parent, *BrokerClient::adopt(
                                id, parent_may_patch ? DllLoading::kInject : DllLoading::kInjectAndGuard));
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
  if (op == ProcessOp::kAdopt) return adopt_child(request.game, request.word(0), request.word(1) != 0);
  if (op == ProcessOp::kLog) launcher::print_notice(printable(request.data.text()));
  if (op == ProcessOp::kPost)
    PostMessageW(static_cast<HWND>(os::handle_from(request.word(0))), request.word(1), request.word(2),
                 request.args[3]);
  return 0;
}

BrokerClient::BrokerClient(DWORD id) : sockets(id), process_(OpenProcess(kRights, FALSE, id)) {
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

}  // namespace relan::windows
