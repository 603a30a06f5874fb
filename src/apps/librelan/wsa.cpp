// Of <relan/winsock.h>: starting, errors and blocking.
#include "apps/librelan/wsa.h"

namespace relan::librelan {
namespace {

constexpr uint16_t kHighestVersion = 0x0202;
constexpr uint16_t kOldMaxDatagram = 65467;  // Windows leaves room for IP options
constexpr Duration kHookInterval = std::chrono::milliseconds(10);

// The low byte is the major version.
uint16_t agree_version(uint16_t wanted) {
  const int major = wanted & 0xFF;
  if (major == 0 || major > 2) return kHighestVersion;
  return static_cast<uint16_t>(std::min(wanted >> 8, major) << 8 | major);
}

int start_up(uint16_t version, relan_WSAData* data) {
  if (data != nullptr) {
    const bool old = (agree_version(version) & 0xFF) == 1;
    *data = {.wVersion = agree_version(version),
             .wHighVersion = kHighestVersion,
             .szDescription = "WinSock 2.0",
             .szSystemStatus = "Running",
             .iMaxSockets = static_cast<uint16_t>(old ? winsock::Host::kMaxSockets : 0),
             .iMaxUdpDg = static_cast<uint16_t>(old ? kOldMaxDatagram : 0)};
  }
  if ((version & 0xFF) == 0) return RELAN_WSAVERNOTSUPPORTED;
  if (data == nullptr) return RELAN_WSAEFAULT;
  const auto machine = HostHandle::bring_up();
  if (!machine) return RELAN_WSASYSNOTREADY;
  ++machine->startups;
  return 0;
}

}  // namespace

bool succeeds(int error) {
  if (error == 0) return true;
  runtime().scheduler().note_vain_poll();
  platform::this_thread().socket_error = error;
  return false;
}

std::shared_ptr<HostHandle> started_machine() {
  auto machine = HostHandle::of_this_thread();
  return machine && machine->startups > 0 ? machine : nullptr;
}

Result<std::shared_ptr<OpenSocket>> find_socket(relan_SOCKET s) {
  if (auto open = runtime().handles().find<OpenSocket>(s)) return open;
  return Error{started_machine() ? RELAN_WSAENOTSOCK : RELAN_WSANOTINITIALISED};
}

Result<relan_SOCKET> add_socket(const std::shared_ptr<HostHandle>& machine,
                                Result<std::unique_ptr<Socket>> made) {
  if (made.error != 0) return Error{made.error};
  const auto open = std::make_shared<OpenSocket>(machine, std::move(made.value));
  open->socket->id = runtime().handles().add(open);
  if (open->socket->id == 0) return Error{RELAN_WSAEMFILE};
  return open->socket->id;
}

int socket_call(relan_SOCKET s, const std::function<Result<int>(OpenSocket&)>& body) {
  return wsa_call<int>(RELAN_SOCKET_ERROR, [&]() -> Result<int> {
    const auto found = find_socket(s);
    return found.error != 0 ? Error{found.error} : body(*found.value);
  });
}

int plain_socket_call(relan_SOCKET s, const std::function<int(OpenSocket&)>& body) {
  return socket_call(s, [&](OpenSocket& open) -> Result<int> { return Error{body(open)}; });
}

int block(const Scheduler::Attempt& attempt, Time deadline) {
  Scheduler& scheduler = runtime().scheduler();
  Thread& thread = platform::this_thread();
  if (thread.in_hook) return RELAN_WSAEINPROGRESS;
  while (true) {
    const auto hook = thread.blocking_hook;
    const auto outcome = scheduler.wait(
        attempt, hook == nullptr ? deadline : std::min(deadline, scheduler.now() + kHookInterval));
    if (outcome == Scheduler::Outcome::kDone) return 0;
    if (outcome == Scheduler::Outcome::kStuck) return RELAN_WSAEINTR;
    if (hook == nullptr || scheduler.now() >= deadline) return RELAN_WSAETIMEDOUT;
    thread.in_hook = true;
    {
      const Unlocked unlocked;
      while (hook() != 0 && !thread.cancelled) {
      }
    }
    thread.in_hook = false;
    if (std::exchange(thread.cancelled, false)) return RELAN_WSAEINTR;
  }
}

int perform(OpenSocket& open, Time deadline, const std::function<int(Socket&)>& operation) {
  if (!open.socket) return RELAN_WSAEINTR;
  if (open.socket->nonblocking || platform::this_thread().never_blocks) return operation(*open.socket);
  int error = 0;
  const int interruption = block(
      [&] {
        error = open.socket ? operation(*open.socket) : RELAN_WSAEINTR;
        return error != RELAN_WSAEWOULDBLOCK;
      },
      deadline);
  return interruption != 0 ? interruption : error;
}

}  // namespace relan::librelan

using namespace relan::librelan;

int relan_WSAStartup(uint16_t version, relan_WSAData* data) {
  return call<int>(RELAN_WSASYSNOTREADY, [&] { return start_up(version, data); });
}

int relan_WSACleanup() {
  return machine_call<int>(RELAN_SOCKET_ERROR, [](const auto& machine) {
    if (--machine->startups == 0) machine->clean_up();
    return 0;
  });
}

int relan_WSAGetLastError() { return platform::this_thread().socket_error; }
void relan_WSASetLastError(int error) { platform::this_thread().socket_error = error; }

relan_blocking_hook relan_WSASetBlockingHook(relan_blocking_hook hook) {
  return machine_call<relan_blocking_hook>(
      nullptr, [&](const auto& /*machine*/) -> Result<relan_blocking_hook> {
        if (hook == nullptr) return Error{RELAN_WSAEFAULT};
        // Null would mean a failure, so the hook before the first is one that does nothing.
        const relan_blocking_hook idle = [] { return 0; };
        const relan_blocking_hook before =
            std::exchange(platform::this_thread().blocking_hook, hook == idle ? nullptr : hook);
        return before != nullptr ? before : idle;
      });
}

int relan_WSAUnhookBlockingHook() {
  return machine_call<int>(RELAN_SOCKET_ERROR, [](const auto& /*machine*/) {
    platform::this_thread().blocking_hook = nullptr;
    return 0;
  });
}

int relan_WSAIsBlocking() { return platform::this_thread().in_hook ? 1 : 0; }

int relan_WSACancelBlockingCall() {
  return machine_call<int>(RELAN_SOCKET_ERROR, [](const auto& /*machine*/) -> Result<int> {
    Thread& thread = platform::this_thread();
    thread.cancelled = thread.in_hook;
    return Error{thread.in_hook ? 0 : RELAN_WSAEINVAL};
  });
}
