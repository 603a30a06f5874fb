#include "apps/windows_dll/broker_call.h"

#include <atomic>
#include <set>

#include "apps/windows_dll/broker_connection.h"
#include "apps/windows_dll/game_memory.h"

namespace relan::windows::dll {
namespace {

constexpr std::chrono::microseconds kSpinTime(500);  // under Wine, how long to poll for a reply
constexpr DWORD kHookIntervalMs = 10;
constexpr size_t kMaxNestedCalls = 16;
constexpr size_t kMaxLoggedFeatures = 256;

// Never destroyed, since the game's static destructors may call the DLL.
struct ProcessState {
  DWORD thread_key = TlsAlloc();
  std::atomic<uint32_t> answered_calls = 0;

  RecursiveMutex mutex;
  std::set<std::string> logged_features;
};

ProcessState& process() {
  static auto* const instance = new ProcessState;
  return *instance;
}

// Returns the mailbox for the thread's next call. On failure, returns null and sets the last error.
const MailboxHandles* free_mailbox(DllThreadState& thread) {
  if (thread.in_hook) return fail(WSAEINPROGRESS, nullptr);
  if (thread.calls == kMaxNestedCalls) return fail(WSAENOBUFS, nullptr);
  if (thread.mailboxes.size() == thread.calls) thread.mailboxes.emplace_back();
  MailboxHandles& mailbox = thread.mailboxes[thread.calls];
  if (is_broker_lost() || (!mailbox.box && !open_mailbox(mailbox))) return fail(WSAENETDOWN, nullptr);
  return &mailbox;
}

}  // namespace

bool exchange(const MailboxHandles& mailbox, DllThreadState* hooked) {
  const DWORD interval = hooked != nullptr ? kHookIntervalMs : kLivenessMs;
  BrokerMailbox& box = *mailbox.box;
  box.call_blocks = 0;
  box.game_is_awake = 1;
  box.request_pending = 1;
  if (box.broker_is_awake == 0) SetEvent(mailbox.request_event.get());
  spin_wait(kSpinTime, box.game_is_awake, [&] { return box.request_pending == 0 || box.call_blocks != 0; });
  // As on Windows, a socket call runs the thread's APCs if it blocks, and only then.
  const auto runs_apcs = [&] { return box.service == Service::kSocket && box.call_blocks != 0; };
  for (bool is_alertable = false; true;) {
    if (box.request_pending == 0) {
      if (runs_apcs() && !is_alertable) SleepEx(0, TRUE);
      return true;
    }
    is_alertable = runs_apcs();
    const DWORD woken = WaitForSingleObjectEx(
        mailbox.reply_event.get(), is_alertable ? interval : kHookIntervalMs, is_alertable ? TRUE : FALSE);
    if (box.request_pending == 0) continue;
    if (woken == WAIT_FAILED || !check_broker()) return false;
    if (hooked == nullptr) continue;
    hooked->in_hook = true;
    while (box.cancelled == 0 && hooked->blocking_hook != nullptr &&
           static_cast<BOOL>(hooked->blocking_hook()) != 0) {
    }
    hooked->in_hook = false;
  }
}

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

uint32_t answered_calls() { return process().answered_calls; }

BrokerCall::Buffer BrokerCall::output(void* in, void* out, int* size) {
  return can_write(size) ? Buffer{in, out, *size, size} : Buffer{in, out, -1};
}

int BrokerCall::run() {
  const DWORD saved_error = GetLastError();
  DllThreadState& thread = this_thread();
  const MailboxHandles* const mailbox = free_mailbox(thread);
  if (mailbox == nullptr) return SOCKET_ERROR;
  BrokerMailbox& box = *mailbox->box;
  const auto copy_in = [](Buffer& buffer, auto& blob) {
    blob.size = std::min(buffer.size, blob.kCapacity);
    const auto size = static_cast<size_t>(std::max(blob.size, 0));
    if (buffer.out != nullptr ? !can_write(buffer.out, size) : !can_read(buffer.in, size)) buffer = {};
    blob.present = buffer.in != nullptr || buffer.out != nullptr ? 1 : 0;
    if (buffer.in != nullptr) std::memcpy(blob.bytes.data(), buffer.in, size);
  };
  box.service = service_;
  box.op = op_;
  box.socket = socket_ <= UINT32_MAX ? static_cast<uint32_t>(socket_) : 0;
  box.flags = (never_blocks_ ? BrokerMailbox::kNeverBlocks : 0U) |
              (thread.blocking_hook != nullptr ? BrokerMailbox::kHooked : 0U);
  box.args = args;
  box.error = static_cast<int32_t>(saved_error);
  box.cancelled = 0;
  copy_in(name_, box.name);
  copy_in(data_, box.data);
  ++thread.calls;
  const bool is_answered = exchange(*mailbox, thread.blocking_hook != nullptr ? &thread : nullptr);
  --thread.calls;
  if (!is_answered) return fail(WSAENETDOWN);

  ++process().answered_calls;
  args = box.args;
  const bool failed = box.result == SOCKET_ERROR;
  const auto copy_out = [&](const Buffer& buffer, const auto& blob) {
    if (buffer.out == nullptr || buffer.written == nullptr) return;
    if (failed && box.error != WSAEMSGSIZE && !replies_on_failure_) return;
    *buffer.written = std::min(blob.size, buffer.size);
    std::memcpy(buffer.out, blob.bytes.data(), static_cast<size_t>(std::max(*buffer.written, 0)));
  };
  copy_out(name_, box.name);
  copy_out(data_, box.data);
  SetLastError(failed || service_ == Service::kSocket ? static_cast<DWORD>(box.error) : saved_error);
  return box.result;
}

int BrokerCall::run_if_started() { return is_started() ? run() : SOCKET_ERROR; }

void log_line(std::string_view line) { BrokerCall(ProcessOp::kLog).data_in(bytes_of(line)).run(); }

void log_unsupported(const std::string& feature) {
  std::set<std::string>& logged = process().logged_features;
  if (const std::lock_guard lock(process().mutex);
      logged.size() >= kMaxLoggedFeatures || !logged.insert(feature).second)
    return;
  log_line("the game asked for " + feature + ", which relan does not offer");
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
