#include "apps/windows_dll/call.h"

#include <atomic>
#include <set>

namespace relan::windows::dll {
namespace {

constexpr std::chrono::microseconds kAnswerTime(500);
constexpr DWORD kHookIntervalMs = 10;
constexpr DWORD kJoinPatienceMs = 30'000;

// It is never destroyed, since a game's own destructors may call us.
struct Process {
  DWORD thread_key = TlsAlloc();
  HMODULE own = nullptr;
  std::atomic<uint32_t> answers = 0;
  std::atomic<bool> cut_off = false;

  Lock lock;
  Slot door;
  os::Handle broker;
  std::set<std::string> lacks;
};

Process& process() {
  static auto* const instance = new Process;
  return *instance;
}

bool open_door() {
  const auto event = [](std::wstring_view part) {
    return os::Handle(
        OpenEventW(EVENT_MODIFY_STATE | SYNCHRONIZE, FALSE, door_name(GetCurrentProcessId(), part).c_str()));
  };
  Slot door{os::Handle(
                OpenFileMappingW(FILE_MAP_WRITE, FALSE, door_name(GetCurrentProcessId(), L"memory").c_str())),
            event(L"asked"), event(L"done")};
  if (!door.map()) return false;
  process().broker.reset(OpenProcess(SYNCHRONIZE, FALSE, door.box->socket));
  process().door = std::move(door);
  return true;
}

// Gives false if the broker has gone.
bool exchange(const Slot& slot, Thread* hooked = nullptr) {
  const DWORD interval = hooked != nullptr ? kHookIntervalMs : kLivenessMs;
  Mailbox& box = *slot.box;
  box.call_blocks = 0;
  box.game_is_awake = 1;
  box.is_asking = 1;
  if (box.broker_is_awake == 0) SetEvent(slot.asked.get());
  linger(kAnswerTime, box.game_is_awake, [&] { return box.is_asking == 0 || box.call_blocks != 0; });
  if (box.is_asking == 0) return true;
  while (true) {
    const DWORD woken = WaitForSingleObject(slot.done.get(), interval);
    if (box.is_asking == 0) return true;
    if (woken == WAIT_FAILED || WaitForSingleObject(process().broker.get(), 0) != WAIT_TIMEOUT) {
      process().cut_off = true;
      return false;
    }
    if (hooked == nullptr) continue;
    hooked->in_hook = true;
    while (box.cancelled == 0 && hooked->hook != nullptr && static_cast<BOOL>(hooked->hook()) != 0) {
    }
    hooked->in_hook = false;
  }
}

bool knock(Op op) {
  Mailbox& box = *process().door.box;
  if (box.version != Mailbox::kVersion) return false;
  box.op = op;
  box.numbers = {static_cast<int32_t>(GetCurrentThreadId())};
  return exchange(process().door) && box.result == 0;
}

// As a drop-in DLL, we have no broker until we start the one beside us.
bool start_broker() {
  const os::Handle answered(
      CreateEventW(nullptr, TRUE, FALSE, door_name(GetCurrentProcessId(), L"answered").c_str()));
  const std::wstring path = os::folder_of(process().own) + L"relan.exe";
  std::wstring line = L"relan drop-in " + std::to_wstring(GetCurrentProcessId());
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION made{};
  if (CreateProcessW(path.c_str(), line.data(), nullptr, nullptr, FALSE, DETACHED_PROCESS, nullptr, nullptr,
                     &startup, &made) == 0) {
    constexpr std::string_view kWhy =
        "relan: cannot start relan.exe. Copy it beside the game, with the DLLs.\r\n";
    const os::Handle log(CreateFileW((os::folder_of(process().own) + L"relan.log").c_str(), GENERIC_WRITE, 0,
                                     nullptr, CREATE_ALWAYS, 0, nullptr));
    DWORD count = 0;
    WriteFile(log.get(), kWhy.data(), kWhy.size(), &count, nullptr);
    return false;
  }
  const os::Handle broker(made.hProcess);
  CloseHandle(made.hThread);
  const std::array<HANDLE, 2> either{answered.get(), broker.get()};
  WaitForMultipleObjects(2, either.data(), FALSE, kJoinPatienceMs);
  return open_door() && knock(Op::kHello);
}

bool open_mailbox(Slot& slot) {
  const std::lock_guard held(process().lock);
  if (!process().door.box && !process().cut_off && !start_broker()) process().cut_off = true;
  if (process().cut_off || !knock(Op::kOpenMailbox)) return false;
  const auto handle = [](size_t place) {
    return os::Handle(os::handle_from(static_cast<uint32_t>(process().door.box->numbers[place])));
  };
  slot = {handle(0), handle(1), handle(2)};
  return slot.map();
}

}  // namespace

Thread& this_thread() {
  const DWORD error = GetLastError();
  auto* thread = static_cast<Thread*>(TlsGetValue(process().thread_key));
  if (thread == nullptr) {
    thread = new Thread;
    TlsSetValue(process().thread_key, thread);
  }
  SetLastError(error);
  return *thread;
}

void end_thread() {
  delete static_cast<Thread*>(TlsGetValue(process().thread_key));
  TlsSetValue(process().thread_key, nullptr);
}

bool greet_broker(HMODULE own) {
  process().own = own;
  return !open_door() || knock(Op::kHello);
}

uint32_t answers() { return process().answers; }

int Call::run() {
  const DWORD earlier = GetLastError();
  Thread& thread = this_thread();
  if (thread.in_hook) return fail(WSAEINPROGRESS);
  if (process().cut_off || (!thread.slot.box && !open_mailbox(thread.slot))) return fail(WSAENETDOWN);
  Mailbox& box = *thread.slot.box;
  const auto put = [](const Buffer& buffer, auto& blob) {
    blob.size = std::min(buffer.size, blob.kCapacity);
    blob.present = buffer.in != nullptr || buffer.out != nullptr ? 1 : 0;
    if (buffer.in != nullptr && blob.size > 0)
      std::memcpy(blob.bytes.data(), buffer.in, static_cast<size_t>(blob.size));
  };
  box.op = op_;
  box.socket = socket_ <= UINT32_MAX ? static_cast<uint32_t>(socket_) : 0;
  box.flags = (never_blocks_ ? Mailbox::kNeverBlocks : 0U) | (thread.hook != nullptr ? Mailbox::kHooked : 0U);
  box.numbers = numbers;
  box.cancelled = 0;
  put(name_, box.name);
  put(data_, box.data);
  if (!exchange(thread.slot, thread.hook != nullptr ? &thread : nullptr)) return fail(WSAENETDOWN);

  ++process().answers;
  numbers = box.numbers;
  const bool failed = box.result == SOCKET_ERROR;
  const auto take = [&](const Buffer& buffer, const auto& blob) {
    if (buffer.out == nullptr || buffer.written == nullptr || (failed && box.error != WSAEMSGSIZE)) return;
    *buffer.written = std::min(blob.size, buffer.size);
    std::memcpy(buffer.out, blob.bytes.data(), static_cast<size_t>(std::max(*buffer.written, 0)));
  };
  take(name_, box.name);
  take(data_, box.data);
  SetLastError(failed ? static_cast<DWORD>(box.error) : earlier);
  return box.result;
}

int Call::run_started() { return is_started() ? run() : SOCKET_ERROR; }

void say(std::string_view line) { Call(Op::kLog).data_in(bytes_of(line)).run(); }

void note_lack(const char* call) {
  if (const std::lock_guard held(process().lock); !process().lacks.insert(call).second) return;
  say(std::string("the game asked for ") + call + ", which relan does not offer");
}

bool start_thread(std::function<void()> body) {
  using Body = std::function<void()>;
  struct Start {
    static DWORD WINAPI run(void* argument) {
      (*std::unique_ptr<Body>(static_cast<Body*>(argument)))();
      return 0;
    }
  };
  auto* const argument = new Body(std::move(body));
  const os::Handle thread(CreateThread(nullptr, 0, Start::run, argument, 0, nullptr));
  if (!thread) delete argument;
  return thread != nullptr;
}

}  // namespace relan::windows::dll
