#include "apps/windows_dll/broker_connection.h"

#include "apps/windows_dll/broker_call.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kBrokerStartTimeoutMs = 120'000;  // longer than a join that searches the DHT
constexpr DWORD kBoxTimeoutMs = 10'000;

// Never destroyed, since the game's static destructors may call the DLL.
struct Connection {
  HMODULE module = nullptr;
  std::atomic<bool> broker_lost = false;  // the broker has exited or could not start

  RecursiveMutex mutex;
  MailboxHandles control;  // the process's mailbox, for the handshake and for opening each thread's mailbox
  os::Handle broker;
  os::Handle hooked;  // see kHookedEvent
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
  // The broker could not open the thread by its id if the game denies everyone access.
  const os::Handle thread = os::copy_handle(GetCurrentProcess(), GetCurrentThread());
  box.args = {static_cast<int32_t>(os::number_of(thread.get()))};
  return exchange(connection().control) && box.result == 0;
}

// The broker inherits a handle of this process, for the same reason, and none of the game's other handles.
os::Handle create_broker(const std::wstring& path) {
  const os::Handle own = os::copy_handle(GetCurrentProcess(), GetCurrentProcess());
  HANDLE inherited = own.get();
  SetHandleInformation(inherited, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<uint8_t> attributes(size);
  STARTUPINFOEXW startup{{.cb = sizeof startup},
                         reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data())};
  if (InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size) == 0) return {};
  std::wstring line = L"relan serve-drop-in " + std::to_wstring(os::number_of(inherited));
  PROCESS_INFORMATION info{};
  if (UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                static_cast<void*>(&inherited), sizeof inherited, nullptr, nullptr) != 0 &&
      CreateProcessW(path.c_str(), line.data(), nullptr, nullptr, TRUE,
                     DETACHED_PROCESS | EXTENDED_STARTUPINFO_PRESENT, nullptr, nullptr, &startup.StartupInfo,
                     &info) != 0)
    CloseHandle(info.hThread);
  DeleteProcThreadAttributeList(startup.lpAttributeList);
  return os::Handle(info.hProcess);
}

// The log's folder may not be writable, so a message box says the same. The box has a thread of its own,
// because the caller may hold the loader lock. The caller waits a while, since a game without a network may
// end.
void report_without_broker(const std::string& problem) {
  const std::string text =
      "relan: " + problem + ", so the game has no LAN. Run 'relan.exe drop-in' on the game again.\r\n";
  const os::Handle log(CreateFileW((os::folder_of(connection().module) + L"relan.log").c_str(), GENERIC_WRITE,
                                   0, nullptr, CREATE_ALWAYS, 0, nullptr));
  DWORD count = 0;
  WriteFile(log.get(), text.data(), static_cast<DWORD>(text.size()), &count, nullptr);
  const auto closed = std::make_shared<os::Handle>(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  start_thread([text, closed] {
    if (auto* show = reinterpret_cast<void*>(GetProcAddress(LoadLibraryW(L"user32.dll"), "MessageBoxA")))
      reinterpret_cast<decltype(&MessageBoxA)>(show)(nullptr, text.c_str(), "relan",
                                                     MB_ICONWARNING | MB_TOPMOST);
    SetEvent(closed->get());
  });
  WaitForSingleObject(closed->get(), kBoxTimeoutMs);
}

// Starts the relan.exe that was copied with this DLL, for a game that relan did not launch (drop-in DLLs).
bool start_broker() {
  const os::Handle answered(
      CreateEventW(nullptr, TRUE, FALSE, control_mailbox_name(GetCurrentProcessId(), L"answered").c_str()));
  const std::wstring folder = os::folder_of(connection().module);
  os::Handle broker = create_broker(folder + std::wstring(kBrokerFolder) + L"\\relan.exe");
  if (!broker) broker = create_broker(folder + L"relan.exe");
  if (!broker) {
    report_without_broker("cannot start relan.exe");
    return false;
  }
  const std::array<HANDLE, 2> handles{answered.get(), broker.get()};
  const DWORD woken = WaitForMultipleObjects(2, handles.data(), FALSE, kBrokerStartTimeoutMs);
  // A broker that answers reports its own failures.
  if (woken == WAIT_TIMEOUT) report_without_broker("relan.exe does not answer");
  if (woken == WAIT_OBJECT_0 + 1) report_without_broker("relan.exe has ended, or is of another version");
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
  if (open_control_mailbox() && !call_control(ProcessOp::kHello)) return false;
  connection().hooked.reset(
      CreateEventW(nullptr, TRUE, FALSE, control_mailbox_name(GetCurrentProcessId(), kHookedEvent).c_str()));
  SetEvent(connection().hooked.get());
  return true;
}

bool is_broker_lost() { return connection().broker_lost; }

bool check_broker() {
  if (WaitForSingleObject(connection().broker.get(), 0) != WAIT_TIMEOUT) connection().broker_lost = true;
  return !connection().broker_lost;
}

}  // namespace relan::windows::dll
