#include "apps/launcher/linux/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::launcher {
namespace {

constexpr size_t kMaxNote = 5 + Channel::kMaxText;

struct alignas(cmsghdr) Control {
  std::array<uint8_t, CMSG_SPACE(Channel::kMaxFds * sizeof(int))> bytes{};
};

}  // namespace

std::pair<Channel, Channel> Channel::make_pair() {
  std::array<int, 2> fds{};
  os::check(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds.data()), "make a socket pair");
  return {Channel(fds[0]), Channel(fds[1])};
}

void Channel::send(const Note& note) const {
  require(note.fds.size() <= kMaxFds);
  Writer<kMaxNote> writer;
  writer.u8(static_cast<uint8_t>(note.kind)).u32(static_cast<uint32_t>(note.value));
  writer.bytes(bytes_of(std::string_view(note.text).substr(0, kMaxText)));
  iovec part{const_cast<uint8_t*>(writer.view().data()), writer.size()};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  Control control;
  if (!note.fds.empty()) {
    message.msg_control = control.bytes.data();
    message.msg_controllen = CMSG_SPACE(note.fds.size() * sizeof(int));
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(note.fds.size() * sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    for (size_t i = 0; i < note.fds.size(); ++i) {
      const int fd = note.fds[i].get();
      std::memcpy(CMSG_DATA(header) + i * sizeof fd, &fd, sizeof fd);
    }
  }
  sendmsg(fd(), &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::optional<Note> Channel::receive() const {
  std::array<uint8_t, kMaxNote> buffer{};
  iovec part{buffer.data(), buffer.size()};
  Control control;
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.bytes.data(),
                 .msg_controllen = control.bytes.size()};
  ssize_t size = 0;
  // ECONNRESET says that the other end closed without reading everything. What it sent is still there.
  do {
    size = recvmsg(fd(), &message, MSG_CMSG_CLOEXEC);
  } while (size < 0 && (errno == EINTR || errno == ECONNRESET));
  if (size <= 0) return std::nullopt;

  Reader reader(ByteView(buffer).first(static_cast<size_t>(size)));
  Note note{.kind = static_cast<Note::Kind>(reader.u8()),
            .value = static_cast<int>(reader.u32()),
            .text = std::string(text_of(reader.rest()))};
  if (const cmsghdr* header = CMSG_FIRSTHDR(&message)) {
    for (size_t offset = 0; CMSG_LEN(offset) < header->cmsg_len; offset += sizeof(int)) {
      int received = -1;
      std::memcpy(&received, CMSG_DATA(header) + offset, sizeof received);
      note.fds.emplace_back(received);
    }
  }
  return note;
}

bool Channel::ready(int timeout_ms) const {
  pollfd waiting{.fd = fd(), .events = POLLIN};
  return poll(&waiting, 1, timeout_ms) > 0;
}

}  // namespace relan::launcher
