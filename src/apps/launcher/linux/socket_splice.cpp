#include "apps/launcher/linux/socket_splice.h"

#include <netinet/tcp.h>

#include <cstring>

#include "platform/os/socket.h"

namespace relan::launcher {
namespace {

constexpr size_t kSpliceBytes = 64 * kKiB;
constexpr size_t kSpliceFds = 253;  // the most that the kernel passes in one message

using SpliceControl = std::array<uint8_t, CMSG_SPACE(kSpliceFds * sizeof(int))>;

// A read joins earlier bytes to those that came with descriptors, and GLib would then give the descriptors to
// an earlier D-Bus message. A peek shows that descriptors are queued, but not at which byte, so the bytes are
// read singly until then.
size_t size_of_next_read(int socket) {
  uint8_t first = 0;
  iovec part{&first, 1};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  return recvmsg(socket, &message, MSG_PEEK) > 0 && (message.msg_flags & MSG_CTRUNC) != 0 ? 1 : kSpliceBytes;
}

}  // namespace

SocketSplice::End::End(SocketSplice& splice, os::EventLoop& loop, os::Fd connected)
    : socket(std::move(connected)), watch(loop, [&splice](uint32_t) { splice.run(); }), buffer(kSpliceBytes) {
  // Only TCP has the option.
  is_unix = !os::set_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  watch.set(socket.get(), POLLIN);
}

SocketSplice::SocketSplice(os::EventLoop& loop, os::Fd one, os::Fd other, std::function<void()> done)
    : one_(*this, loop, std::move(one)), other_(*this, loop, std::move(other)), done_(std::move(done)) {}

void SocketSplice::run() {
  const bool was_reset = !copy(one_, other_) || !copy(other_, one_);
  for (const auto& [end, opposite] : {std::pair{&one_, &other_}, std::pair{&other_, &one_}}) {
    if (was_reset) os::set_option(end->socket.get(), SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1});
    const uint32_t events =
        (!end->has_ended && end->unsent.empty() ? POLLIN : 0U) | (opposite->unsent.empty() ? 0U : POLLOUT);
    // A watch without events would still report a hang-up, again and again.
    events == 0 ? end->watch.stop() : end->watch.set(end->socket.get(), events);
  }
  if (was_reset || (one_.has_ended && other_.has_ended)) std::exchange(done_, {})();
}

bool SocketSplice::copy(End& from, End& to) {
  if (from.has_ended) return true;
  if (from.unsent.empty()) {
    const ssize_t size = read_from(from);
    if (size < 0) return errno == EAGAIN || errno == EINTR;
    if (size == 0) {
      from.has_ended = true;
      shutdown(to.socket.get(), SHUT_WR);
      return true;
    }
    from.unsent = ByteView(from.buffer).first(static_cast<size_t>(size));
  }
  if (const ssize_t size = write_to(to, from); size >= 0) {
    from.unsent = from.unsent.subspan(static_cast<size_t>(size));
    from.fds.clear();
  } else if (errno != EAGAIN && errno != EINTR) {
    from.unsent = {};  // `to` has closed, but what it wrote before is still copied
    from.has_ended = true;
  }
  return true;
}

ssize_t SocketSplice::read_from(End& from) {
  const int socket = from.socket.get();
  iovec part{from.buffer.data(), from.is_unix ? size_of_next_read(socket) : kSpliceBytes};
  alignas(cmsghdr) SpliceControl control{};
  msghdr message{
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const ssize_t size = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
  const cmsghdr* header = size > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (header == nullptr || header->cmsg_type != SCM_RIGHTS) return size;
  for (size_t offset = 0; CMSG_LEN(offset) < header->cmsg_len; offset += sizeof(int)) {
    int received = -1;
    std::memcpy(&received, CMSG_DATA(header) + offset, sizeof received);
    from.fds.emplace_back(received);
  }
  return size;
}

ssize_t SocketSplice::write_to(End& to, End& from) {
  iovec part{const_cast<uint8_t*>(from.unsent.data()), from.unsent.size()};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  alignas(cmsghdr) SpliceControl control{};
  if (!from.fds.empty()) {
    message.msg_control = control.data();
    message.msg_controllen = CMSG_SPACE(from.fds.size() * sizeof(int));
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(from.fds.size() * sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    for (size_t i = 0; i < from.fds.size(); ++i) {
      const int fd = from.fds[i].get();
      std::memcpy(CMSG_DATA(header) + i * sizeof fd, &fd, sizeof fd);
    }
  }
  return sendmsg(to.socket.get(), &message, os::kSendFlags);
}

}  // namespace relan::launcher
