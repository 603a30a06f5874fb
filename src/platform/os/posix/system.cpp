// POSIX implementations of this module's system-specific functions. See also windows/system.cpp.
#include <ifaddrs.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/types.h>
// macOS needs <sys/types.h> first.
#include <sys/random.h>

#include "platform/os/random.h"
#include "platform/os/shared_poll.h"
#include "platform/os/socket.h"
#include "platform/os/waker.h"

namespace relan::os {
namespace {

// For descriptors that cannot be created with these flags.
void set_cloexec_and_nonblocking(int fd) {
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  fcntl(fd, F_SETFL, O_NONBLOCK);
}

#ifndef __linux__
Fd adopt(int fd) {
  if (fd < 0) return {};
  set_cloexec_and_nonblocking(fd);
  set_option(fd, SOL_SOCKET, SO_NOSIGPIPE, 1);
  return Fd(fd);
}
#endif

}  // namespace

std::string describe(int error) { return std::generic_category().message(error); }

void fill_random(MutableBytes bytes) { check(getentropy(bytes.data(), bytes.size()), "get random numbers"); }

int poll_all(std::span<pollfd> fds, int timeout_ms) {
  return poll(fds.data(), static_cast<nfds_t>(fds.size()), timeout_ms);
}

Waker::Waker() {
  std::array<int, 2> ends{};
  check(pipe(ends.data()), "make a pipe");
  reader_.reset(ends[0]);
  writer_.reset(ends[1]);
  for (const int end : ends) set_cloexec_and_nonblocking(end);
}

// A failed write is harmless: a full pipe is already readable.
void Waker::wake() const { [[maybe_unused]] const ssize_t written = write(writer_.get(), "", 1); }

void Waker::reset() const {
  std::array<char, 256> discarded{};
  while (read(reader_.get(), discarded.data(), discarded.size()) == std::ssize(discarded)) {
  }
}

std::vector<SocketAddress> adapter_addresses() {
  std::vector<SocketAddress> addresses;
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) return addresses;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(list, freeifaddrs);
  for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
    const int family = entry->ifa_addr == nullptr ? AF_UNSPEC : entry->ifa_addr->sa_family;
    if ((entry->ifa_flags & IFF_RUNNING) != 0 && (family == AF_INET || family == AF_INET6))
      addresses.emplace_back(entry->ifa_addr, family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
  }
  return addresses;
}

Fd make_socket(int family, int type, int protocol) {
#ifdef __linux__
  return Fd(socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol));
#else
  return adopt(socket(family, type, protocol));
#endif
}

Fd accept_from(int listener, SocketAddress* peer) {
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  auto* const name = reinterpret_cast<sockaddr*>(&address);
#ifdef __linux__
  Fd accepted(accept4(listener, name, &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
#else
  Fd accepted = adopt(accept(listener, name, &size));
#endif
  if (peer != nullptr) *peer = {name, size};
  return accepted;
}

void set_low_latency(int fd, int max_unsent) {
  set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, max_unsent);
}

void allow_rebinding(int fd) { set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1); }

NextByte next_byte(int fd) {
  pollfd polled{fd, POLLIN | POLLPRI, 0};
  if (poll(&polled, 1, 0) == 0) return NextByte::kNone;
  return (polled.revents & POLLPRI) != 0 && sockatmark(fd) == 1 ? NextByte::kUrgent : NextByte::kOrdinary;
}

size_t unacknowledged(int fd) {
  int bytes = 0;
#ifdef __APPLE__
  socklen_t size = sizeof bytes;
  getsockopt(fd, SOL_SOCKET, SO_NWRITE, &bytes, &size);
#else
  ioctl(fd, TIOCOUTQ, &bytes);
#endif
  return static_cast<size_t>(bytes);
}

size_t raise_file_limit() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return SIZE_MAX;
  const rlimit raised{files.rlim_max, files.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : files.rlim_cur;
}

}  // namespace relan::os
