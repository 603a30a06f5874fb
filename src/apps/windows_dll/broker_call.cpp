#include "apps/windows_dll/broker_call.h"

#include <atomic>
#include <set>

namespace relan::windows::dll {
namespace {

constexpr std::chrono::microseconds kSpinTime(500);  // under Wine, how long to poll for a reply
constexpr DWORD kHookIntervalMs = 10;
constexpr DWORD kBrokerStartTimeoutMs = 30'000;

// Never destroyed, since the game's static destructors may call the DLL.
struct ProcessState {
  DWORD thread_key = TlsAlloc();
  HMODULE module = nullptr;
  std::atomic<uint32_t> answered_calls = 0;
  std::atomic<bool> broker_lost = false;  // the broker has exited or could not start

  RecursiveMutex mutex;
  MailboxHandles control;  // the process's mailbox, for the handshake and for opening each thread's mailbox
  os::Handle broker;
  std::set<std::string> logged_features;
};

ProcessState& process() {
  static auto* const instance = new ProcessState;
  return *instance;
}

bool open_control_mailbox() {
  const auto name = [](std::wstring_view part) { return control_mailbox_name(GetCurrentProcessId(), part); };
  const auto event = [&](std::wstring_view part) {
    return os::Handle(OpenEventW(EVENT_MODIFY_STATE | SYNCHRONIZE, FALSE, name(part).c_str()));
  };
  os::Handle memory(OpenFileMappingW(FILE_MAP_WRITE, FALSE, name(L"memory").c_str()));
  MailboxHandles control{std::move(memory), event(L"asked"), event(L"done")};
  if (!control.map()) return false;
  // In the control mailbox, `socket` holds the broker's process id.
  process().broker.reset(OpenProcess(SYNCHRONIZE, FALSE, control.box->socket));
  process().control = std::move(control);
  return true;
}

// Sends the request and waits, running the blocking hook of thread `hooked`. False if the broker has exited.
bool exchange(const MailboxHandles& mailbox, DllThreadState* hooked = nullptr) {
  const DWORD interval = hooked != nullptr ? kHookIntervalMs : kLivenessMs;
  BrokerMailbox& box = *mailbox.box;
  box.call_blocks = 0;
  box.game_is_awake = 1;
  box.request_pending = 1;
  if (box.broker_is_awake == 0) SetEvent(mailbox.request_event.get());
  spin_wait(kSpinTime, box.game_is_awake, [&] { return box.request_pending == 0 || box.call_blocks != 0; });
  if (box.request_pending == 0) return true;
  while (true) {
    const DWORD woken = WaitForSingleObject(mailbox.reply_event.get(), interval);
    if (box.request_pending == 0) return true;
    if (woken == WAIT_FAILED || WaitForSingleObject(process().broker.get(), 0) != WAIT_TIMEOUT) {
      process().broker_lost = true;
      return false;
    }
    if (hooked == nullptr) continue;
    hooked->in_hook = true;
    while (box.cancelled == 0 && hooked->blocking_hook != nullptr &&
           static_cast<BOOL>(hooked->blocking_hook()) != 0) {
    }
    hooked->in_hook = false;
  }
}

bool call_control(BrokerOp op) {
  BrokerMailbox& box = *process().control.box;
  if (box.version != BrokerMailbox::kVersion) return false;
  box.op = op;
  box.args = {static_cast<int32_t>(GetCurrentThreadId())};
  return exchange(process().control) && box.result == 0;
}

// Starts the relan.exe in this DLL's folder, for a game that was not launched by relan (drop-in DLLs).
bool start_broker() {
  const os::Handle answered(
      CreateEventW(nullptr, TRUE, FALSE, control_mailbox_name(GetCurrentProcessId(), L"answered").c_str()));
  const std::wstring path = os::folder_of(process().module) + L"relan.exe";
  std::wstring line = L"relan drop-in " + std::to_wstring(GetCurrentProcessId());
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION info{};
  if (CreateProcessW(path.c_str(), line.data(), nullptr, nullptr, FALSE, DETACHED_PROCESS, nullptr, nullptr,
                     &startup, &info) == 0) {
    constexpr std::string_view kMessage =
        "relan: cannot start relan.exe. Copy it beside the game, with the DLLs.\r\n";
    const os::Handle log(CreateFileW((os::folder_of(process().module) + L"relan.log").c_str(), GENERIC_WRITE,
                                     0, nullptr, CREATE_ALWAYS, 0, nullptr));
    DWORD count = 0;
    WriteFile(log.get(), kMessage.data(), kMessage.size(), &count, nullptr);
    return false;
  }
  const os::Handle broker(info.hProcess);
  CloseHandle(info.hThread);
  const std::array<HANDLE, 2> handles{answered.get(), broker.get()};
  WaitForMultipleObjects(2, handles.data(), FALSE, kBrokerStartTimeoutMs);
  return open_control_mailbox() && call_control(BrokerOp::kHello);
}

bool open_mailbox(MailboxHandles& mailbox) {
  const std::lock_guard lock(process().mutex);
  if (!process().control.box && !process().broker_lost && !start_broker()) process().broker_lost = true;
  if (process().broker_lost || !call_control(BrokerOp::kOpenMailbox)) return false;
  const auto handle = [](size_t index) {
    return os::Handle(os::handle_from(static_cast<uint32_t>(process().control.box->args[index])));
  };
  mailbox = {handle(0), handle(1), handle(2)};
  return mailbox.map();
}

}  // namespace

DllThreadState& this_thread() {
  const DWORD error = GetLastError();
  auto* thread = static_cast<DllThreadState*>(TlsGetValue(process().thread_key));
  if (thread == nullptr) {
    thread = new DllThreadState;
    TlsSetValue(process().thread_key, thread);
  }
  SetLastError(error);
  return *thread;
}

void end_thread() {
  delete static_cast<DllThreadState*>(TlsGetValue(process().thread_key));
  TlsSetValue(process().thread_key, nullptr);
}

bool connect_broker(HMODULE dll_module) {
  process().module = dll_module;
  return !open_control_mailbox() || call_control(BrokerOp::kHello);
}

uint32_t answered_calls() { return process().answered_calls; }

int BrokerCall::run() {
  const DWORD saved_error = GetLastError();
  DllThreadState& thread = this_thread();
  if (thread.in_hook) return fail(WSAEINPROGRESS);
  if (process().broker_lost || (!thread.mailbox.box && !open_mailbox(thread.mailbox)))
    return fail(WSAENETDOWN);
  BrokerMailbox& box = *thread.mailbox.box;
  const auto copy_in = [](const Buffer& buffer, auto& blob) {
    blob.size = std::min(buffer.size, blob.kCapacity);
    blob.present = buffer.in != nullptr || buffer.out != nullptr ? 1 : 0;
    if (buffer.in != nullptr && blob.size > 0)
      std::memcpy(blob.bytes.data(), buffer.in, static_cast<size_t>(blob.size));
  };
  box.op = op_;
  box.socket = socket_ <= UINT32_MAX ? static_cast<uint32_t>(socket_) : 0;
  box.flags = (never_blocks_ ? BrokerMailbox::kNeverBlocks : 0U) |
              (thread.blocking_hook != nullptr ? BrokerMailbox::kHooked : 0U);
  box.args = args;
  box.cancelled = 0;
  copy_in(name_, box.name);
  copy_in(data_, box.data);
  if (!exchange(thread.mailbox, thread.blocking_hook != nullptr ? &thread : nullptr))
    return fail(WSAENETDOWN);

  ++process().answered_calls;
  args = box.args;
  const bool failed = box.result == SOCKET_ERROR;
  const auto copy_out = [&](const Buffer& buffer, const auto& blob) {
    if (buffer.out == nullptr || buffer.written == nullptr || (failed && box.error != WSAEMSGSIZE)) return;
    *buffer.written = std::min(blob.size, buffer.size);
    std::memcpy(buffer.out, blob.bytes.data(), static_cast<size_t>(std::max(*buffer.written, 0)));
  };
  copy_out(name_, box.name);
  copy_out(data_, box.data);
  SetLastError(failed ? static_cast<DWORD>(box.error) : saved_error);
  return box.result;
}

int BrokerCall::run_if_started() { return is_started() ? run() : SOCKET_ERROR; }

void log_line(std::string_view line) { BrokerCall(BrokerOp::kLog).data_in(bytes_of(line)).run(); }

void log_unsupported(const char* feature) {
  if (const std::lock_guard lock(process().mutex); !process().logged_features.insert(feature).second) return;
  log_line(std::string("the game asked for ") + feature + ", which relan does not offer");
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
