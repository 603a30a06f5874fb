#include "apps/launcher/windows/client.h"

#include <thread>

#include "apps/launcher/common/messages.h"
#include "core/bytes/text.h"
#include "platform/os/stop_requests.h"

namespace relan::windows {
namespace {

constexpr DWORD kRights = PROCESS_VM_OPERATION | PROCESS_VM_READ | PROCESS_VM_WRITE |
                          PROCESS_QUERY_INFORMATION | PROCESS_DUP_HANDLE | SYNCHRONIZE;

constexpr std::chrono::microseconds kGapInARun(100);

thread_local Mailbox* current = nullptr;

// With a process's id, it is that one's door.
Slot make_slot(std::optional<DWORD> door_of) {
  const auto named = [&](std::wstring_view part, const auto& make) {
    os::Handle made(door_of ? make(door_name(*door_of, part).c_str()) : make(nullptr));
    if (made && door_of && GetLastError() == ERROR_ALREADY_EXISTS)
      throw std::runtime_error("another relan has it already");
    return made;
  };
  const auto event = [](const wchar_t* name) { return CreateEventW(nullptr, FALSE, FALSE, name); };
  const auto memory = [](const wchar_t* name) {
    return CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, sizeof(Mailbox), name);
  };
  Slot slot{named(L"memory", memory), named(L"asked", event), named(L"done", event)};
  if (!slot.map()) throw std::runtime_error("cannot share memory with it: " + os::describe(os::last_error()));
  slot.box->version = Mailbox::kVersion;
  slot.box->socket = GetCurrentProcessId();
  return slot;
}

int adopt_child(DWORD id, bool is_watched) {
  try {
    Client::adopt(id, is_watched ? Client::Hold::kInject : Client::Hold::kInjectAndBar);
    return 0;
  } catch (const std::runtime_error& error) {
    launcher::tell(std::string("did not let the game start a program, which would be on the real network: ") +
                   error.what() + ".");
    return failure(ERROR_NOT_SUPPORTED);
  }
}

int serve_own_call(const Request& request) {
  if (request.op == Op::kAdopt) return adopt_child(request.word(0), request.word(1) != 0);
  if (request.op == Op::kLog) launcher::tell(printable(request.data.text()));
  if (request.op == Op::kPost)
    PostMessageW(static_cast<HWND>(os::handle_from(request.word(0))), request.word(1), request.word(2),
                 request.numbers[3]);
  return 0;
}

// The game's own hook runs in the game. This one only sees what that has decided.
int follow_hook() {
  if (current->cancelled != 0) relan_WSACancelBlockingCall();
  return 0;
}

void serve(Client& client, Mailbox& box) {
  Request request{
      client, box.op, box.socket, box.numbers, Request::Buffer(box.name), Request::Buffer(box.data)};
  librelan::Thread& thread = librelan::platform::this_thread();
  thread.never_blocks = (box.flags & Mailbox::kNeverBlocks) != 0;
  thread.blocking_hook = (box.flags & Mailbox::kHooked) != 0 ? follow_hook : nullptr;
  thread.before_sleep = [] { current->call_blocks = 1; };
  thread.socket_error = 0;
  current = &box;
  if (request.op == Op::kStartUp || request.op == Op::kDpCreate) Client::any_used_network = true;
  if (request.op < Op::kCleanUp) {
    box.result = serve_own_call(request);
  } else if (request.op < Op::kHostName) {
    box.result = serve_socket_call(request);
  } else {
    box.result = request.op < Op::kDpCreate ? serve_name_call(request) : serve_session_call(request);
  }
  box.error = thread.socket_error;
  box.numbers = request.numbers;
  box.name.size = request.name.size;
  box.data.size = request.data.size;
}

}  // namespace

Client::Client(DWORD id) : process_(OpenProcess(kRights, FALSE, id)) {
  if (!process_) throw std::runtime_error("cannot reach its process: " + os::describe(os::last_error()));
}

std::shared_ptr<Client> Client::adopt(DWORD id, Hold hold) {
  if (count_ >= kMaxClients) throw std::runtime_error("256 programs are in the room already");
  auto client = std::make_shared<Client>(id);
  if (hold != Hold::kHasDll) client->injection_ = Injection(client->process(), hold == Hold::kInjectAndBar);
  Slot door = make_slot(id);
  const bool is_child = count_++ > 0;
  std::thread([client, is_child, own = std::move(door)] { client->keep_door(own, is_child); }).detach();
  return client;
}

os::Handle Client::borrow(uint32_t handle) const {
  HANDLE own = nullptr;
  DuplicateHandle(process(), os::handle_from(handle), GetCurrentProcess(), &own, 0, FALSE,
                  DUPLICATE_SAME_ACCESS);
  return os::Handle(own);
}

std::string Client::name() const {
  std::wstring path(32768, 0);
  auto size = static_cast<DWORD>(path.size());
  path.resize(QueryFullProcessImageNameW(process(), 0, path.data(), &size) != 0 ? size : 0);
  return os::narrow(path.substr(path.rfind(L'\\') + 1));
}

void Client::keep_door(const Slot& door, bool is_child) {
  const std::string program = name();
  const std::array<HANDLE, 2> either{door.asked.get(), process()};
  while (WaitForMultipleObjects(2, either.data(), FALSE, INFINITE) == WAIT_OBJECT_0) {
    if (door.box->is_asking == 0) continue;
    if (door.box->op == Op::kHello) {
      injection_.undo();
      has_taken_hold_ = true;
    }
    door.box->result = door.box->op == Op::kHello || open_mailbox(*door.box) ? 0 : -1;
    door.box->is_asking = 0;
    SetEvent(door.done.get());
  }
  if (is_child && !has_taken_hold_)
    launcher::tell("the game started " + program + ", which ended before relan's DLL had taken hold.");
  {
    const librelan::Locked locked;
    gone = true;
  }
  close_sockets(*this);
  close_sessions(*this);
  --count_;
  os::StopRequests::wake();
}

bool Client::open_mailbox(Mailbox& request) try {
  os::Handle thread(OpenThread(SYNCHRONIZE, FALSE, static_cast<DWORD>(request.numbers[0])));
  if (!thread || mailboxes_ >= kMaxMailboxes) return false;
  Slot slot = make_slot(std::nullopt);
  auto* number = request.numbers.begin();
  for (const os::Handle* own : {&slot.memory, &slot.asked, &slot.done}) {
    HANDLE theirs = nullptr;
    DuplicateHandle(GetCurrentProcess(), own->get(), process(), &theirs, 0, FALSE, DUPLICATE_SAME_ACCESS);
    *number++ = static_cast<int32_t>(os::number_of(theirs));
  }
  std::thread([self = shared_from_this(), own = std::move(slot), caller = std::move(thread)] {
    self->keep_mailbox(own, caller.get());
  }).detach();
  ++mailboxes_;
  return true;
} catch (const std::runtime_error&) {
  return false;
}

void Client::keep_mailbox(const Slot& slot, HANDLE thread) {
  DWORD woken = WAIT_TIMEOUT;
  while (woken == WAIT_OBJECT_0 || (woken == WAIT_TIMEOUT && !os::is_signalled(thread))) {
    if (slot.box->is_asking == 0) {
      woken = WaitForSingleObject(slot.asked.get(), kLivenessMs);
      continue;
    }
    slot.box->broker_is_awake = 1;
    serve(*this, *slot.box);
    slot.box->is_asking = 0;
    if (slot.box->game_is_awake == 0) SetEvent(slot.done.get());
    linger(kGapInARun, slot.box->broker_is_awake, [&] { return slot.box->is_asking != 0; });
    woken = WAIT_OBJECT_0;
  }
  --mailboxes_;
}

}  // namespace relan::windows
