#include "apps/launcher/windows/user_pipe.h"

#include <array>

#include "apps/launcher/common/messages.h"
#include "apps/launcher/windows/processes.h"
#include "platform/os/event_loop.h"
// These must follow the other Windows headers.
#include <aclapi.h>
#include <sddl.h>

namespace relan::launcher {
namespace {

constexpr DWORD kMaxPipeRequest = 16 * kKiB;

struct LocalFreer {
  void operator()(void* memory) const { LocalFree(memory); }
};
using LocalMemory = std::unique_ptr<void, LocalFreer>;

os::Handle valid_or_null(HANDLE handle) {
  return os::Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle);
}

std::wstring sid_text(PSID sid) {
  wchar_t* text = nullptr;
  if (ConvertSidToStringSidW(sid, &text) == 0) return {};
  const LocalMemory owned(text);
  return text;
}

// Returns the SID of this process's user, as text. The SID is the same with and without elevation.
std::wstring own_sid() {
  HANDLE opened = nullptr;
  if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened) == 0) return {};
  const os::Handle token(opened);
  struct {
    TOKEN_USER user;
    std::array<uint8_t, SECURITY_MAX_SID_SIZE> sid;
  } information{};
  DWORD size = 0;
  if (GetTokenInformation(token.get(), TokenUser, &information, sizeof information, &size) == 0) return {};
  return sid_text(information.user.User.Sid);
}

std::wstring owner_sid(HANDLE object) {
  PSID owner = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (GetSecurityInfo(object, SE_KERNEL_OBJECT, OWNER_SECURITY_INFORMATION, &owner, nullptr, nullptr, nullptr,
                      &descriptor) != ERROR_SUCCESS)
    return {};
  const LocalMemory owned(descriptor);
  return sid_text(owner);
}

std::wstring pipe_name(Pipe kind, const std::wstring& user, DWORD process) {
  return LR"(\\.\pipe\relan-)" + ((kind == Pipe::kStatus ? L"status-" : L"requests-") + user) + L"-" +
         std::to_wstring(process);
}

// Returns a new instance of this process's pipe, or null. A pipe's default DACL lets everyone read, so this
// one has its own. The first instance fails if another program has taken the name.
os::Handle make_pipe(Pipe kind, bool is_first) {
  const std::wstring user = own_sid();
  const std::wstring rules = L"O:" + user + L"D:P(A;;FA;;;" + user + L")";
  SECURITY_ATTRIBUTES security{.nLength = sizeof security};
  if (user.empty() || ConvertStringSecurityDescriptorToSecurityDescriptorW(
                          rules.c_str(), SDDL_REVISION_1, &security.lpSecurityDescriptor, nullptr) == 0)
    return {};
  const LocalMemory owned(security.lpSecurityDescriptor);
  const DWORD first_flag = is_first ? FILE_FLAG_FIRST_PIPE_INSTANCE : 0;
  const DWORD direction = kind == Pipe::kStatus ? PIPE_ACCESS_OUTBOUND : PIPE_ACCESS_DUPLEX;
  return valid_or_null(CreateNamedPipeW(
      pipe_name(kind, user, GetCurrentProcessId()).c_str(), direction | FILE_FLAG_OVERLAPPED | first_flag,
      PIPE_TYPE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, kMaxStatusReport,
      kMaxPipeRequest, 0, &security));
}

// Runs the overlapped operation that `start` begins, and returns the bytes that it moved. Returns nullopt if
// the operation fails or is cancelled: at the timeout, or when the event `stop`, which may be null, is set.
template <typename Start>
std::optional<DWORD> run_overlapped(HANDLE pipe, DWORD timeout_ms, HANDLE stop, const Start& start) {
  const os::Handle done(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  OVERLAPPED overlapped{};
  overlapped.hEvent = done.get();
  const bool is_pending = done && start(&overlapped) == 0;
  if (!done || (is_pending && GetLastError() != ERROR_IO_PENDING)) return std::nullopt;
  const std::array events{done.get(), stop};
  if (is_pending &&
      WaitForMultipleObjects(stop == nullptr ? 1 : 2, events.data(), FALSE, timeout_ms) != WAIT_OBJECT_0)
    CancelIo(pipe);
  DWORD size = 0;
  return GetOverlappedResult(pipe, &overlapped, &size, TRUE) != 0 ? std::optional(size) : std::nullopt;
}

std::optional<std::string> read_message(HANDLE pipe, DWORD limit, DWORD timeout_ms, HANDLE stop) {
  std::string text(limit, 0);
  const auto size = run_overlapped(pipe, timeout_ms, stop, [&](OVERLAPPED* overlapped) {
    return ReadFile(pipe, text.data(), limit, nullptr, overlapped);
  });
  return size ? std::optional(text.substr(0, *size)) : std::nullopt;
}

void write_message(HANDLE pipe, std::string_view text, HANDLE stop) {
  if (text.empty()) return;
  run_overlapped(pipe, kStatusTimeoutMs, stop, [&](OVERLAPPED* overlapped) {
    return WriteFile(pipe, text.data(), static_cast<DWORD>(text.size()), nullptr, overlapped);
  });
}

}  // namespace

std::optional<std::string> ask_process(Pipe kind, DWORD process, std::string_view request, DWORD timeout_ms) {
  static const std::wstring kUser = own_sid();
  const std::wstring name = pipe_name(kind, kUser, process);
  const Time end = os::clock_now() + std::chrono::milliseconds(timeout_ms);
  // With these flags, the pipe's server cannot impersonate us.
  constexpr DWORD kFlags = FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS;
  const DWORD access = kind == Pipe::kStatus ? GENERIC_READ : GENERIC_READ | GENERIC_WRITE;
  os::Handle pipe;
  while (!(
      pipe = valid_or_null(CreateFileW(name.c_str(), access, 0, nullptr, OPEN_EXISTING, kFlags, nullptr)))) {
    if (GetLastError() != ERROR_PIPE_BUSY) return std::nullopt;
    if (os::clock_now() >= end) return "";
    WaitNamedPipeW(name.c_str(), timeout_ms);
  }
  // Any user can make a pipe with this name.
  if (kUser.empty() || owner_sid(pipe.get()) != kUser) return std::nullopt;
  write_message(pipe.get(), request, nullptr);
  if (auto reply = read_message(pipe.get(), kMaxStatusReport, timeout_ms, nullptr)) return reply;
  const bool is_open = PeekNamedPipe(pipe.get(), nullptr, 0, nullptr, nullptr, nullptr) != 0;
  return is_open ? std::optional<std::string>("") : std::nullopt;
}

PipeServer::PipeServer(Pipe kind, Handler handler)
    : kind_(kind), handler_(std::move(handler)), stop_(CreateEventW(nullptr, TRUE, FALSE, nullptr)) {
  os::Handle pipe = stop_ ? make_pipe(kind, /*is_first=*/true) : nullptr;
  if (!pipe)
    print_notice(
        "warning: cannot open the room's pipe, so 'relan status' and Steam's games will not find this room. "
        "Start relan again.");
  thread_ = std::thread(&PipeServer::serve, this, std::move(pipe));
}

PipeServer::~PipeServer() {
  SetEvent(stop_.get());
  if (thread_.joinable()) thread_.join();
}

// Each client gets its own instance, because closing an instance leaves the reply for the client to read,
// whereas disconnecting discards the reply.
void PipeServer::serve(os::Handle pipe) {
  while (pipe) {
    // This fails at once if a client has connected already.
    run_overlapped(pipe.get(), INFINITE, stop_.get(),
                   [&](OVERLAPPED* overlapped) { return ConnectNamedPipe(pipe.get(), overlapped); });
    if (os::is_signalled(stop_.get())) return;
    const os::Handle client = std::exchange(pipe, make_pipe(kind_, /*is_first=*/false));
    const auto request = kind_ == Pipe::kStatus
                             ? std::optional<std::string>("")
                             : read_message(client.get(), kMaxPipeRequest, kStatusTimeoutMs, stop_.get());
    ULONG process = 0;
    GetNamedPipeClientProcessId(client.get(), &process);
    if (request) write_message(client.get(), handler_(*request, process), stop_.get());
  }
}

// Wine cannot list pipes, and relan.exe may have been renamed, so this tries the name for each process.
std::vector<StatusAnswer> ask_running_rooms() {
  std::vector<StatusAnswer> answers;
  for (const PROCESSENTRY32W& entry : windows::all_processes()) {
    if (auto report = ask_process(Pipe::kStatus, entry.th32ProcessID, {}))
      answers.push_back({std::to_string(entry.th32ProcessID), std::move(*report)});
  }
  return answers;
}

}  // namespace relan::launcher
