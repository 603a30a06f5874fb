#include "platform/winsock/transfers.h"

#include "core/bytes/byte_queue.h"
#include "core/lan/urgent_marks.h"
#include "core/winsock/room_streams.h"

namespace relan::os_winsock {
namespace {

class TcpStream final : public winsock::ByteStream {
 public:
  static constexpr size_t kMaxUnread = 64 * kKiB;

  TcpStream(os::EventLoop& loop, os::Fd fd, Endpoint to, bool connecting)
      : winsock::ByteStream(endpoint_of(os::SocketAddress::local_of(fd.get())), to),
        socket_(loop, std::move(fd)) {
    os::set_option(socket_.get(), SOL_SOCKET, SO_OOBINLINE, 1);
    status_.connecting = connecting;
    if (connecting) socket_.await(POLLOUT);
  }

  ~TcpStream() override {
    // Close gracefully only if we have sent our FIN, and either the peer has too or hand_close_to_os() has
    // left the close to the kernel. Otherwise a zero linger time makes close() send RST.
    if (!finished_ || !(os_closes_ || status_.peer_finished))
      os::set_option(socket_.get(), SOL_SOCKET, SO_LINGER, linger{1, 0});
  }

  Status status() override {
    // After the peer's FIN, recv() no longer reports a reset, so check SO_ERROR.
    if (status_.error == 0 && (status_.connecting ? socket_.may_be_ready(POLLOUT) : status_.peer_finished)) {
      status_.connecting = false;
      status_.error = to_winsock(os::take_error(socket_.get()));
    }
    if (!status_.connecting) fill();
    return status_;
  }

  ByteView unread() override {
    if (!status_.connecting) fill();
    return unread_.view();
  }

  void consume(size_t count) override {
    unread_.consume(count);
    urgent_.consume(count);
  }

  size_t write(ByteView data) override { return write(data, 0); }
  bool write_urgent(uint8_t byte) override { return write({&byte, 1}, MSG_OOB) == 1; }
  std::optional<size_t> first_urgent() override { return urgent_.first(); }

  void finish() override {
    finished_ = true;
    shutdown(os::native(socket_.get()), os::kShutdownWrite);
  }

  bool hand_close_to_os() override { return os_closes_ = true; }

  void configure(const winsock::EndpointOptions& options) override {
    os::set_option(socket_.get(), IPPROTO_TCP, TCP_NODELAY, options.no_delay);
    os::set_option(socket_.get(), SOL_SOCKET, SO_KEEPALIVE, options.keep_alive);
  }

 private:
  size_t write(ByteView data, int flags) {
    size_t total = 0;
    while (total < data.size() && status_.error == 0 && socket_.may_be_ready(POLLOUT)) {
      os::Send send{socket_.get(), data.subspan(total), flags};
      os::send_one(send);
      if (send.sent == 0) note_failure(POLLOUT);
      total += send.sent;
    }
    return total;
  }

  // Reads ahead into unread_. Data that arrived before an error is still delivered.
  void fill() {
    while (!read_ended_ && unread_.size() < kMaxUnread && !urgent_.is_full() &&
           socket_.may_be_ready(POLLIN)) {
      const os::NextByte next = os::next_byte(socket_.get());
      if (next == os::NextByte::kNone) return socket_.await(POLLIN);
      const size_t before = unread_.size();
      if (next == os::NextByte::kUrgent) urgent_.add(before);
      const MutableBytes space = unread_.extend(kMaxUnread - before);
      const ssize_t count = os::receive(socket_.get(), space);
      if (count < 0) note_failure(POLLIN);
      unread_.keep(before + static_cast<size_t>(std::max<ssize_t>(count, 0)));
      read_ended_ = count <= 0 && (count == 0 || status_.error != 0);
      status_.peer_finished = count == 0 && status_.error == 0;
    }
  }

  void note_failure(uint32_t event) {
    const int error = os::last_error();
    if (os::try_again(error)) return socket_.await(event);
    if (status_.error == 0) status_.error = to_winsock(error);
  }

  Descriptor socket_;
  Status status_;
  ByteQueue unread_;
  lan::UrgentMarks urgent_;  // in unread_
  bool read_ended_ = false;  // recv() has returned EOF or an error
  bool finished_ = false;    // we have half-closed
  bool os_closes_ = false;   // hand_close_to_os() has returned true
};

}  // namespace

std::optional<winsock::ReceivedDatagram> receive_from(Descriptor& socket, Bytes& scratch) {
  if (!socket.may_be_ready(POLLIN)) return std::nullopt;
  os::SocketAddress from;
  const ssize_t count = os::receive(socket.get(), scratch, 0, &from);
  if (count >= 0)
    return winsock::ReceivedDatagram{endpoint_of(from), Bytes(scratch.begin(), scratch.begin() + count)};
  socket.await(POLLIN);
  return std::nullopt;
}

int send_to(int fd, Endpoint to, ByteView data, winsock::Drops& drops) {
  if (os::send_to(fd, data, os::SocketAddress(to)) >= 0) return 0;
  const int error = os::last_error();
  if (error == EINVAL) return RELAN_WSAENETUNREACH;  // from loopback to another machine
  if (!os::try_again(error) && !os::is_exhaustion(error)) return to_winsock(error);
  drops.add(winsock::Drop::kSocketOverflow);
  return 0;
}

winsock::Result<std::unique_ptr<winsock::ByteStream>> connect_stream(os::EventLoop& loop, os::Fd fd,
                                                                     Endpoint to) {
  const int error = os::connect_to(fd.get(), os::SocketAddress(to)) == 0 ? 0 : os::last_error();
  if (error == 0 || error == os::kConnecting || error == EINTR)
    return {std::make_unique<TcpStream>(loop, std::move(fd), to, /*connecting=*/true)};
  if (to_winsock(error) == RELAN_WSAECONNREFUSED) return winsock::make_failed_stream(RELAN_WSAECONNREFUSED);
  return winsock::WsaError{to_winsock(error)};
}

std::unique_ptr<winsock::ByteStream> make_accepted_stream(os::EventLoop& loop, os::Fd fd, Endpoint from) {
  return std::make_unique<TcpStream>(loop, std::move(fd), from, /*connecting=*/false);
}

}  // namespace relan::os_winsock
