// Implements the startup, last error and blocking hooks of <relan/winsock.h>, and the helpers of wsa.h.
#include "apps/librelan/wsa.h"

namespace relan::librelan {
namespace {

constexpr uint16_t kHighestVersion = 0x0202;
constexpr uint16_t kOldMaxDatagram = 65467;  // WinSock 1: UDP's 65,507, less 40 bytes for IP options
constexpr Duration kHookInterval = std::chrono::milliseconds(10);

// Returns the WinSock version to grant. The low byte is the major version.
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
             .iMaxSockets = static_cast<uint16_t>(old ? winsock::WinsockHost::kMaxSockets : 0),
             .iMaxUdpDg = static_cast<uint16_t>(old ? kOldMaxDatagram : 0)};
  }
  if ((version & 0xFF) == 0) return RELAN_WSAVERNOTSUPPORTED;
  if (data == nullptr) return RELAN_WSAEFAULT;
  const auto host = HostHandle::ensure_started();
  if (!host) return RELAN_WSASYSNOTREADY;
  ++host->startups;
  return 0;
}

}  // namespace

bool succeeds(int error) {
  if (error == 0) return true;
  scheduler().note_empty_poll();  // a game may be polling for WSAEWOULDBLOCK to end
  sys::this_thread().socket_error = error;
  return false;
}

std::shared_ptr<HostHandle> started_host() {
  auto host = HostHandle::of_this_thread();
  return host && host->startups > 0 ? host : nullptr;
}

Result<relan_SOCKET> add_socket(const std::shared_ptr<HostHandle>& host,
                                Result<std::unique_ptr<WinsockSocket>> made) {
  if (made.error != 0) return WsaError{made.error};
  const auto open = std::make_shared<SocketHandle>(host, std::move(made.value));
  open->socket->id = handles().add(open);
  if (open->socket->id == 0) return WsaError{RELAN_WSAEMFILE};
  return open->socket->id;
}

int socket_call(relan_SOCKET s, const std::function<Result<int>(SocketHandle&)>& body) {
  return wsa_call<int>(RELAN_SOCKET_ERROR, [&]() -> Result<int> {
    const auto open = handles().find<SocketHandle>(s);
    if (!open) return WsaError{started_host() ? RELAN_WSAENOTSOCK : RELAN_WSANOTINITIALISED};
    const Result<int> result = body(*open);
    sys::this_thread().socket_error = 0;
    return result;
  });
}

int plain_socket_call(relan_SOCKET s, const std::function<int(SocketHandle&)>& body) {
  return socket_call(s, [&](SocketHandle& open) -> Result<int> { return WsaError{body(open)}; });
}

int block(const Scheduler::Attempt& attempt, Time deadline) {
  ThreadObject& thread = sys::this_thread();
  if (thread.in_hook) return RELAN_WSAEINPROGRESS;
  while (true) {
    const auto hook = thread.blocking_hook;
    const auto outcome = scheduler().wait(
        attempt, hook == nullptr ? deadline : std::min(deadline, scheduler().now() + kHookInterval));
    if (outcome == Scheduler::Outcome::kDone) return 0;
    if (outcome == Scheduler::Outcome::kStuck) return RELAN_WSAEINTR;
    if (hook == nullptr || scheduler().now() >= deadline) return RELAN_WSAETIMEDOUT;
    thread.in_hook = true;
    {
      const LibraryUnlock unlocked;
      while (hook() != 0 && !thread.cancelled) {
      }
    }
    thread.in_hook = false;
    if (std::exchange(thread.cancelled, false)) return RELAN_WSAEINTR;
  }
}

int perform(SocketHandle& open, Time deadline, const std::function<int(WinsockSocket&)>& operation) {
  if (!open.socket) return RELAN_WSAEINTR;
  const ThreadObject& thread = sys::this_thread();
  if (open.socket->nonblocking || thread.never_blocks) return operation(*open.socket);
  int error = 0;
  const int interruption = block(
      [&] {
        const bool is_closed = !open.socket || (thread.is_handle_closed && thread.is_handle_closed());
        error = is_closed ? RELAN_WSAEINTR : operation(*open.socket);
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
  return host_call<int>(RELAN_SOCKET_ERROR, [](const auto& host) {
    if (--host->startups == 0) host->clean_up();
  });
}

int relan_WSAGetLastError() { return sys::this_thread().socket_error; }
void relan_WSASetLastError(int error) { sys::this_thread().socket_error = error; }

relan_blocking_hook relan_WSASetBlockingHook(relan_blocking_hook hook) {
  return host_call<relan_blocking_hook>(nullptr, [&](const auto& /*host*/) -> Result<relan_blocking_hook> {
    if (hook == nullptr) return WsaError{RELAN_WSAEFAULT};
    // Returning null would mean failure, so the initial hook is reported as a function that does nothing.
    const relan_blocking_hook idle = [] { return 0; };
    const relan_blocking_hook before =
        std::exchange(sys::this_thread().blocking_hook, hook == idle ? nullptr : hook);
    return before != nullptr ? before : idle;
  });
}

int relan_WSAUnhookBlockingHook() {
  return host_call<int>(RELAN_SOCKET_ERROR,
                        [](const auto& /*host*/) { sys::this_thread().blocking_hook = nullptr; });
}

int relan_WSAIsBlocking() { return sys::this_thread().in_hook ? 1 : 0; }

int relan_WSACancelBlockingCall() {
  return host_call<int>(RELAN_SOCKET_ERROR, [](const auto& /*host*/) -> Result<int> {
    ThreadObject& thread = sys::this_thread();
    thread.cancelled = thread.in_hook;
    return WsaError{thread.in_hook ? 0 : RELAN_WSAEINVAL};
  });
}
