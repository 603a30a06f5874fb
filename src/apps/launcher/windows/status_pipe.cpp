#include "apps/launcher/windows/status_pipe.h"

#include <array>

#include "apps/launcher/common/status_query.h"
#include "platform/os/event_loop.h"
// These must follow the other Windows headers.
#include <aclapi.h>
#include <sddl.h>
#include <tlhelp32.h>

namespace relan::launcher {
namespace {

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

std::wstring pipe_name(const std::wstring& user, DWORD process) {
  return LR"(\\.\pipe\relan-status-)" + user + L"-" + std::to_wstring(process);
}

// Returns a new instance of this process's pipe, or null. A pipe's default DACL lets everyone read, so this
// one has its own. The first instance fails if another program has taken the name.
os::Handle make_pipe(bool is_first) {
  const std::wstring user = own_sid();
  const std::wstring rules = L"O:" + user + L"D:P(A;;FA;;;" + user + L")";
  SECURITY_ATTRIBUTES security{.nLength = sizeof security};
  if (user.empty() || ConvertStringSecurityDescriptorToSecurityDescriptorW(
                          rules.c_str(), SDDL_REVISION_1, &security.lpSecurityDescriptor, nullptr) == 0)
    return {};
  const LocalMemory owned(security.lpSecurityDescriptor);
  const DWORD first_flag = is_first ? FILE_FLAG_FIRST_PIPE_INSTANCE : 0;
  return valid_or_null(CreateNamedPipeW(pipe_name(user, GetCurrentProcessId()).c_str(),
                                        PIPE_ACCESS_OUTBOUND | FILE_FLAG_OVERLAPPED | first_flag,
                                        PIPE_TYPE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS,
                                        PIPE_UNLIMITED_INSTANCES, kMaxStatusReport, 0, 0, &security));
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

// Returns the report of `process`, which is empty after a timeout. Returns nullopt if it is in no room.
std::optional<std::string> ask_process(const std::wstring& user, DWORD process) {
  const std::wstring name = pipe_name(user, process);
  const Time end = os::clock_now() + std::chrono::milliseconds(kStatusTimeoutMs);
  // With these flags, the pipe's server cannot impersonate us.
  constexpr DWORD kFlags = FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS;
  os::Handle pipe;
  while (!(pipe = valid_or_null(
               CreateFileW(name.c_str(), GENERIC_READ, 0, nullptr, OPEN_EXISTING, kFlags, nullptr)))) {
    if (GetLastError() != ERROR_PIPE_BUSY) return std::nullopt;
    if (os::clock_now() >= end) return "";
    WaitNamedPipeW(name.c_str(), kStatusTimeoutMs);
  }
  if (owner_sid(pipe.get()) != user) return std::nullopt;  // any user can make a pipe with this name
  std::string text(kMaxStatusReport, 0);
  const auto size = run_overlapped(pipe.get(), kStatusTimeoutMs, nullptr, [&](OVERLAPPED* overlapped) {
    return ReadFile(pipe.get(), text.data(), kMaxStatusReport, nullptr, overlapped);
  });
  if (size) return text.substr(0, *size);
  const bool is_open = PeekNamedPipe(pipe.get(), nullptr, 0, nullptr, nullptr, nullptr) != 0;
  return is_open ? std::optional<std::string>("") : std::nullopt;
}

}  // namespace

StatusPipe::StatusPipe(std::function<std::string()> report)
    : report_(std::move(report)), stop_(CreateEventW(nullptr, TRUE, FALSE, nullptr)) {
  if (stop_) thread_ = std::thread(&StatusPipe::serve, this, make_pipe(/*is_first=*/true));
}

StatusPipe::~StatusPipe() {
  SetEvent(stop_.get());
  if (thread_.joinable()) thread_.join();
}

// Each client gets its own instance, because closing an instance leaves the report for the client to read,
// whereas disconnecting discards the report.
void StatusPipe::serve(os::Handle pipe) {
  while (pipe) {
    // This fails at once if a client has connected already.
    run_overlapped(pipe.get(), INFINITE, stop_.get(),
                   [&](OVERLAPPED* overlapped) { return ConnectNamedPipe(pipe.get(), overlapped); });
    if (os::is_signalled(stop_.get())) return;
    const os::Handle client = std::exchange(pipe, make_pipe(/*is_first=*/false));
    const std::string text = report_();
    if (text.empty()) continue;
    run_overlapped(client.get(), kStatusTimeoutMs, stop_.get(), [&](OVERLAPPED* overlapped) {
      return WriteFile(client.get(), text.data(), static_cast<DWORD>(text.size()), nullptr, overlapped);
    });
  }
}

// Wine cannot list pipes, and relan.exe may have been renamed, so this tries the name for each process.
std::vector<StatusAnswer> ask_running_rooms() {
  std::vector<StatusAnswer> answers;
  const std::wstring user = own_sid();
  const os::Handle processes = valid_or_null(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  if (user.empty() || !processes) return answers;
  PROCESSENTRY32W entry{.dwSize = sizeof entry};
  for (BOOL more = Process32FirstW(processes.get(), &entry); more != 0;
       more = Process32NextW(processes.get(), &entry)) {
    if (auto report = ask_process(user, entry.th32ProcessID))
      answers.push_back({std::to_string(entry.th32ProcessID), std::move(*report)});
  }
  return answers;
}

}  // namespace relan::launcher
