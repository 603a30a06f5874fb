#include "apps/windows_dll/broker_connection.h"

#include "apps/windows_dll/broker_call.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kBrokerStartTimeoutMs = 30'000;

// Never destroyed, since the game's static destructors may call the DLL.
struct Connection {
  HMODULE module = nullptr;
  std::atomic<bool> broker_lost = false;  // the broker has exited or could not start

  RecursiveMutex mutex;
  MailboxHandles control;  // the process's mailbox, for the handshake and for opening each thread's mailbox
  os::Handle broker;
};

Connection& connection() {
  static auto* const instance = new Connection;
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
  connection().broker.reset(OpenProcess(SYNCHRONIZE, FALSE, control.box->socket));
  connection().control = std::move(control);
  return true;
}

bool call_control(ProcessOp op) {
  BrokerMailbox& box = *connection().control.box;
  if (box.version != BrokerMailbox::kVersion) return false;
  box.op = static_cast<uint8_t>(op);
  box.args = {static_cast<int32_t>(GetCurrentThreadId())};
  return exchange(connection().control) && box.result == 0;
}

// Starts the relan.exe in this DLL's folder, for a game that was not launched by relan (drop-in DLLs).
bool start_broker() {
  const os::Handle answered(
      CreateEventW(nullptr, TRUE, FALSE, control_mailbox_name(GetCurrentProcessId(), L"answered").c_str()));
  const std::wstring path = os::folder_of(connection().module) + L"relan.exe";
  std::wstring line = L"relan drop-in " + std::to_wstring(GetCurrentProcessId());
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION info{};
  if (CreateProcessW(path.c_str(), line.data(), nullptr, nullptr, FALSE, DETACHED_PROCESS, nullptr, nullptr,
                     &startup, &info) == 0) {
    constexpr std::string_view kMessage =
        "relan: cannot start relan.exe. Copy it beside the game, with the DLLs.\r\n";
    const os::Handle log(CreateFileW((os::folder_of(connection().module) + L"relan.log").c_str(),
                                     GENERIC_WRITE, 0, nullptr, CREATE_ALWAYS, 0, nullptr));
    DWORD count = 0;
    WriteFile(log.get(), kMessage.data(), kMessage.size(), &count, nullptr);
    return false;
  }
  const os::Handle broker(info.hProcess);
  CloseHandle(info.hThread);
  const std::array<HANDLE, 2> handles{answered.get(), broker.get()};
  WaitForMultipleObjects(2, handles.data(), FALSE, kBrokerStartTimeoutMs);
  return open_control_mailbox() && call_control(ProcessOp::kHello);
}

}  // namespace

bool open_mailbox(MailboxHandles& mailbox) {
  const std::lock_guard lock(connection().mutex);
  if (!connection().control.box && !connection().broker_lost && !start_broker())
    connection().broker_lost = true;
  if (connection().broker_lost || !call_control(ProcessOp::kOpenMailbox)) return false;
  const auto handle = [](size_t index) {
    return os::Handle(os::handle_from(static_cast<uint32_t>(connection().control.box->args[index])));
  };
  mailbox = {handle(0), handle(1), handle(2)};
  return mailbox.map();
}

bool connect_broker(HMODULE dll_module) {
  connection().module = dll_module;
  return !open_control_mailbox() || call_control(ProcessOp::kHello);
}

bool is_broker_lost() { return connection().broker_lost; }

bool check_broker() {
  if (WaitForSingleObject(connection().broker.get(), 0) != WAIT_TIMEOUT) connection().broker_lost = true;
  return !connection().broker_lost;
}

}  // namespace relan::windows::dll
