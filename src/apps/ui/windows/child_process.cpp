#include "apps/ui/child_process.h"

#include <thread>

#include "apps/library/search.h"
#include "platform/os/socket.h"
#include "platform/os/win32.h"

namespace relan::ui {
namespace {

void check_call(bool done) {
  if (!done) throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
}

// Windows has no socketpair(). Any program may connect to the listener, so other connections are closed.
std::pair<os::Fd, os::Fd> connected_sockets() {
  constexpr int kAttempts = 100;
  const os::Fd listener = os::tcp_socket(AF_INET);
  os::Fd near_end = os::tcp_socket(AF_INET);
  check_call(os::bind_to(listener.get(), os::SocketAddress(Endpoint{kLoopback})) == 0 &&
             listen(os::native(listener.get()), kAttempts) == 0);
  os::connect_to(near_end.get(), os::SocketAddress::local_of(listener.get()));
  os::set_low_latency(near_end.get(), 0);
  const IpEndpoint own =
      os::SocketAddress(Endpoint{kLoopback, os::SocketAddress::local_of(near_end.get()).port()}).endpoint();
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    os::SocketAddress peer;
    os::Fd far_end = os::accept_from(listener.get(), &peer);
    if (far_end && peer.endpoint() == own) return {std::move(near_end), std::move(far_end)};
    if (!far_end) Sleep(10);
  }
  throw std::system_error(WSAETIMEDOUT, std::system_category());
}

PROCESS_INFORMATION create_suspended(const ProcessSpec& spec, HANDLE input) {
  std::wstring line = os::widen('"' + spec.words.at(0) + "\" " +
                                library::join_arguments({spec.words.begin() + 1, spec.words.end()}));
  if (line.ends_with(L' ')) line.pop_back();
  STARTUPINFOW startup{.cb = sizeof startup, .dwFlags = input == nullptr ? 0U : STARTF_USESTDHANDLES};
  startup.hStdInput = input;
  const DWORD flags = CREATE_SUSPENDED | (spec.has_channel ? CREATE_NO_WINDOW : CREATE_NEW_CONSOLE);
  const std::wstring folder = os::widen(spec.folder);
  for (const auto& [name, value] : spec.environment)
    SetEnvironmentVariableW(os::widen(name).c_str(), os::widen(value).c_str());
  PROCESS_INFORMATION made{};
  const BOOL started = CreateProcessW(os::widen(spec.words.at(0)).c_str(), line.data(), nullptr, nullptr,
                                      input == nullptr ? FALSE : TRUE, flags, nullptr,
                                      folder.empty() ? nullptr : folder.c_str(), &startup, &made);
  const DWORD error = GetLastError();
  for (const auto& [name, value] : spec.environment)
    SetEnvironmentVariableW(os::widen(name).c_str(), nullptr);
  SetLastError(error);
  check_call(started != 0);
  return made;
}

}  // namespace

struct ChildProcess::State {
  os::Handle process;
  os::Handle thread;
  os::Handle job;  // holds the program and its children
  os::Fd far_end;  // stays open, because the program opens its copy at a time that we do not learn
  OnExit on_exit;
};

// The program reads the description of its socket from standard input.
ChildProcess::ChildProcess(const ProcessSpec& spec, const std::shared_ptr<MainLoop>& main, OnExit on_exit)
    : state_(std::make_shared<State>()) {
  std::array<HANDLE, 2> pipe{};
  if (spec.has_channel) {
    std::tie(channel_, state_->far_end) = connected_sockets();
    check_call(CreatePipe(&pipe.front(), &pipe.back(), nullptr, 0) != 0);
    SetHandleInformation(pipe.front(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  }
  const os::Handle input(pipe.front());
  const os::Handle output(pipe.back());
  const PROCESS_INFORMATION made = create_suspended(spec, input.get());
  state_->process.reset(made.hProcess);
  state_->thread.reset(made.hThread);
  state_->job.reset(CreateJobObjectW(nullptr, nullptr));
  // Otherwise CreateProcess() fails for a launcher that passes CREATE_BREAKAWAY_FROM_JOB.
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{{.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK}};
  SetInformationJobObject(state_->job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  AssignProcessToJobObject(state_->job.get(), made.hProcess);
  WSAPROTOCOL_INFOW socket{};
  DWORD written = 0;
  if (spec.has_channel &&
      WSADuplicateSocketW(os::native(state_->far_end.get()), made.dwProcessId, &socket) == 0)
    WriteFile(output.get(), &socket, sizeof socket, &written, nullptr);
  if (!spec.is_suspended) resume();
  state_->on_exit = std::move(on_exit);
  std::thread([main, state = state_] {
    WaitForSingleObject(state->process.get(), INFINITE);
    main->tasks.post([state] {
      DWORD code = 0;
      GetExitCodeProcess(state->process.get(), &code);
      if (const OnExit handler = std::exchange(state->on_exit, {})) handler(static_cast<int>(code));
    });
  }).detach();
}

ChildProcess::~ChildProcess() { state_->on_exit = {}; }

uint32_t ChildProcess::id() const { return GetProcessId(state_->process.get()); }

void ChildProcess::resume() { ResumeThread(state_->thread.get()); }

void ChildProcess::end(bool /*at_once*/) {
  TerminateJobObject(state_->job.get(), 1);
  TerminateProcess(state_->process.get(), 1);
}

bool ChildProcess::has_processes() const {
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION job{};
  QueryInformationJobObject(state_->job.get(), JobObjectBasicAccountingInformation, &job, sizeof job,
                            nullptr);
  return state_->on_exit || job.ActiveProcesses > 0;
}

std::optional<bool> ChildProcess::is_port_bound(uint16_t /*port*/) const { return std::nullopt; }

os::Fd inherited_channel() {
  WSAPROTOCOL_INFOW description{};
  DWORD size = 0;
  HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  if (GetFileType(input) != FILE_TYPE_PIPE ||
      ReadFile(input, &description, sizeof description, &size, nullptr) == 0 || size != sizeof description)
    return {};
  const SOCKET socket = WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, &description,
                                   0, WSA_FLAG_OVERLAPPED);
  u_long on = 1;
  if (ioctlsocket(socket, static_cast<long>(FIONBIO), &on) != 0) return {};
  return os::Fd(static_cast<int>(socket));
}

}  // namespace relan::ui
