#include "apps/launcher/linux/supervisor_channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <cstring>

#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::launcher {
namespace {

constexpr size_t kMaxSize = 5 + SupervisorMessage::kMaxText;  // the kind, the value and the text
constexpr size_t kMaxFds = 4;

using ControlBuffer = std::array<uint8_t, CMSG_SPACE(kMaxFds * sizeof(int))>;

}  // namespace

std::pair<SupervisorChannel, SupervisorChannel> SupervisorChannel::make_pair() {
  std::array<int, 2> fds{};
  os::check(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds.data()), "make a socket pair");
  return {SupervisorChannel(os::Fd(fds[0])), SupervisorChannel(os::Fd(fds[1]))};
}

void SupervisorChannel::send(const SupervisorMessage& message) const {
  require(message.fds.size() <= kMaxFds);
  Writer<kMaxSize> writer;
  writer.u8(static_cast<uint8_t>(message.kind)).u32(static_cast<uint32_t>(message.value));
  writer.bytes(bytes_of(std::string_view(message.text).substr(0, SupervisorMessage::kMaxText)));
  iovec part{const_cast<uint8_t*>(writer.view().data()), writer.size()};
  msghdr envelope{.msg_iov = &part, .msg_iovlen = 1};
  alignas(cmsghdr) ControlBuffer control{};
  if (!message.fds.empty()) {
    envelope.msg_control = control.data();
    envelope.msg_controllen = CMSG_SPACE(message.fds.size() * sizeof(int));
    cmsghdr* header = CMSG_FIRSTHDR(&envelope);
    header->cmsg_len = CMSG_LEN(message.fds.size() * sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    for (size_t i = 0; i < message.fds.size(); ++i) {
      const int fd = message.fds[i].get();
      std::memcpy(CMSG_DATA(header) + i * sizeof fd, &fd, sizeof fd);
    }
  }
  sendmsg(fd(), &envelope, MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::optional<SupervisorMessage> SupervisorChannel::receive() const {
  std::array<uint8_t, kMaxSize> buffer{};
  iovec part{buffer.data(), buffer.size()};
  alignas(cmsghdr) ControlBuffer control{};
  msghdr envelope{
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  ssize_t size = 0;
  // ECONNRESET means that the other end closed with unread data. The messages that it sent can still be read.
  do {
    size = recvmsg(fd(), &envelope, MSG_CMSG_CLOEXEC);
  } while (size < 0 && (errno == EINTR || errno == ECONNRESET));
  if (size <= 0) return std::nullopt;

  Reader reader(ByteView(buffer).first(static_cast<size_t>(size)));
  SupervisorMessage message{.kind = static_cast<SupervisorMessage::Kind>(reader.u8()),
                            .value = static_cast<int>(reader.u32()),
                            .text = std::string(text_of(reader.rest()))};
  if (const cmsghdr* header = CMSG_FIRSTHDR(&envelope)) {
    for (size_t offset = 0; CMSG_LEN(offset) < header->cmsg_len; offset += sizeof(int)) {
      int received = -1;
      std::memcpy(&received, CMSG_DATA(header) + offset, sizeof received);
      message.fds.emplace_back(received);
    }
  }
  return message;
}

bool SupervisorChannel::ready(int timeout_ms) const {
  pollfd waiting{.fd = fd(), .events = POLLIN};
  return poll(&waiting, 1, timeout_ms) > 0;
}

}  // namespace relan::launcher
