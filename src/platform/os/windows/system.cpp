// Windows implementations of this module's system-specific functions. See also posix/system.cpp.
#include <algorithm>

#include "core/bytes/text.h"
#include "platform/os/event_loop.h"
#include "platform/os/random.h"
#include "platform/os/shared_poll.h"
#include "platform/os/socket.h"
#include "platform/os/waker.h"
#include "platform/os/win32.h"
// These must follow the other Windows headers.
#include <bcrypt.h>
#include <iphlpapi.h>

namespace relan::os {
namespace {

const struct WinsockStartup {
  WinsockStartup() noexcept {
    // WinSock finds its providers through this variable, which a game or its launcher may have removed.
    if (std::array<wchar_t, MAX_PATH> folder{}; GetEnvironmentVariableW(L"SystemRoot", nullptr, 0) <= 1 &&
                                                GetSystemWindowsDirectoryW(folder.data(), MAX_PATH) != 0)
      SetEnvironmentVariableW(L"SystemRoot", folder.data());
    WSADATA data;
    WSAStartup(MAKEWORD(2, 2), &data);
  }
} kWinsockStartup;

// Makes the socket non-blocking and non-inheritable, so that a child process cannot keep the port open.
Fd adopt(SOCKET made) {
  if (made == INVALID_SOCKET) return {};
  u_long on = 1;
  ioctlsocket(made, static_cast<long>(FIONBIO), &on);
  SetHandleInformation(handle_from(made), HANDLE_FLAG_INHERIT, 0);
  return Fd(static_cast<int>(made));
}

// An fd_set of any length: the count, and then the sockets.
struct SocketSet {
  fd_set* get() {
    items.front() = items.size() - 1;
    return reinterpret_cast<fd_set*>(items.data());
  }
  [[nodiscard]] bool has(SOCKET s) const {
    return std::ranges::count(std::span(items).subspan(1, static_cast<u_int>(items.front())), s) > 0;
  }

  std::vector<SOCKET> items{0};
};

}  // namespace

std::string describe(int error) {
  std::array<wchar_t, 300> text{};
  const DWORD flags =
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  FormatMessageW(flags, nullptr, static_cast<DWORD>(error), 0, text.data(), static_cast<DWORD>(text.size()),
                 nullptr);
  std::string message(trim(narrow(text.data())));
  if (message.ends_with('.')) message.pop_back();
  return message.empty() ? "error " + std::to_string(static_cast<DWORD>(error)) : message;
}

void fill_random(MutableBytes bytes) {
  require(BCryptGenRandom(nullptr, bytes.data(), static_cast<ULONG>(bytes.size()),
                          BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0);
}

// Uses select(), because WSAPoll() does not report a refused connection before Windows 10 version 2004.
int poll_all(std::span<pollfd> fds, int timeout_ms) {
  SocketSet read;
  SocketSet write;
  for (const pollfd& entry : fds) {
    if ((entry.events & POLLIN) != 0) read.items.push_back(entry.fd);
    if ((entry.events & POLLOUT) != 0) write.items.push_back(entry.fd);
  }
  SocketSet failed = write;
  timeval timeout{timeout_ms / 1000, timeout_ms % 1000 * 1000};
  const int count = select(0, read.get(), write.get(), failed.get(), &timeout);
  for (pollfd& entry : fds) {
    const int found = (read.has(entry.fd) ? POLLIN : 0) | (write.has(entry.fd) ? POLLOUT : 0) |
                      (failed.has(entry.fd) ? POLLERR : 0);
    entry.revents = static_cast<short>(count > 0 ? found : 0);
  }
  return count;
}

EventLoop::EventLoop() : EventLoop(std::make_unique<SharedPoll>(SharedPoll::kSingleThread)) {}

// Uses a UDP socket connected to itself, which therefore accepts no other sender's datagrams.
Waker::Waker() : reader_(make_socket(AF_INET, SOCK_DGRAM)) {
  check(bind_to(fd(), SocketAddress(Endpoint{kLoopback})), "open a port on loopback");
  check(connect_to(fd(), SocketAddress::local_of(fd())), "open a port on loopback");
}

void Waker::wake() const { send(native(fd()), "", 1, 0); }

void Waker::reset() const {
  for (std::array<uint8_t, 1> discarded{}; receive(fd(), discarded) > 0;) {
  }
}

std::vector<SocketAddress> adapter_addresses() {
  // Large enough for about fifty adapters.
  std::vector<IP_ADAPTER_ADDRESSES> list(128 * kKiB / sizeof(IP_ADAPTER_ADDRESSES));
  auto size = static_cast<ULONG>(list.size() * sizeof list.front());
  const ULONG flags = GAA_FLAG_SKIP_ANYCAST | GAA_FLAG_SKIP_MULTICAST | GAA_FLAG_SKIP_DNS_SERVER;
  std::vector<SocketAddress> addresses;
  if (GetAdaptersAddresses(AF_UNSPEC, flags, nullptr, list.data(), &size) != NO_ERROR) return addresses;
  for (const auto* adapter = list.data(); adapter != nullptr; adapter = adapter->Next) {
    if (adapter->OperStatus != IfOperStatusUp) continue;
    for (const auto* entry = adapter->FirstUnicastAddress; entry != nullptr; entry = entry->Next)
      addresses.emplace_back(entry->Address.lpSockaddr, entry->Address.iSockaddrLength);
  }
  return addresses;
}

Fd make_socket(int family, int type, int protocol) { return adopt(socket(family, type, protocol)); }

Fd accept_from(int listener, SocketAddress* peer) {
  sockaddr_in6 address{};
  int size = sizeof address;
  auto* const name = reinterpret_cast<sockaddr*>(&address);
  Fd accepted = adopt(accept(native(listener), name, &size));
  if (accepted) set_low_latency(accepted.get(), 0);  // Windows may not copy the listener's TCP_NODELAY
  if (peer != nullptr) *peer = {name, size};
  return accepted;
}

void set_low_latency(int fd, int /*max_unsent*/) { set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1); }
void allow_rebinding(int /*fd*/) {}              // on Windows, TIME_WAIT does not block bind()
size_t unacknowledged(int /*fd*/) { return 0; }  // WinSock has no equivalent of SIOCOUTQ
NextByte next_byte(int /*fd*/) { return NextByte::kOrdinary; }

}  // namespace relan::os
