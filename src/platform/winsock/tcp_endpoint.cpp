// Implements winsock::BoundEndpoint and winsock::ByteStream for TCP on POSIX sockets.
#include <netinet/tcp.h>

#include "core/bytes/byte_queue.h"
#include "core/winsock/room_streams.h"
#include "platform/winsock/endpoints.h"

namespace relan::posix_winsock {
namespace {

using winsock::WsaError;

class TcpStream final : public winsock::ByteStream {
 public:
  static constexpr size_t kMaxUnread = 64 * kKiB;

  TcpStream(os::EventLoop& loop, os::Fd fd, Endpoint to, bool connecting)
      : winsock::ByteStream(endpoint_of(os::SocketAddress::local_of(fd.get())), to),
        socket_(loop, std::move(fd)) {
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

  void consume(size_t count) override { unread_.consume(count); }

  size_t write(ByteView data) override {
    size_t total = 0;
    while (total < data.size() && status_.error == 0 && socket_.may_be_ready(POLLOUT)) {
      const ssize_t sent = send(socket_.get(), &data[total], data.size() - total, os::kSendFlags);
      if (sent < 0) note_failure(POLLOUT);
      total += static_cast<size_t>(std::max<ssize_t>(sent, 0));
    }
    return total;
  }

  void finish() override {
    finished_ = true;
    shutdown(socket_.get(), SHUT_WR);
  }

  bool hand_close_to_os() override { return os_closes_ = true; }

  void configure(const winsock::EndpointOptions& options) override {
    os::set_option(socket_.get(), IPPROTO_TCP, TCP_NODELAY, options.no_delay);
    os::set_option(socket_.get(), SOL_SOCKET, SO_KEEPALIVE, options.keep_alive);
  }

 private:
  // Reads ahead into unread_. Data that arrived before an error is still delivered.
  void fill() {
    while (!read_ended_ && unread_.size() < kMaxUnread && socket_.may_be_ready(POLLIN)) {
      const size_t before = unread_.size();
      const MutableBytes space = unread_.extend(kMaxUnread - before);
      const ssize_t count = recv(socket_.get(), space.data(), space.size(), 0);
      if (count < 0) note_failure(POLLIN);
      unread_.keep(before + static_cast<size_t>(std::max<ssize_t>(count, 0)));
      read_ended_ = count <= 0 && (count == 0 || status_.error != 0);
      status_.peer_finished = count == 0 && status_.error == 0;
    }
  }

  void note_failure(uint32_t event) {
    if (os::try_again(errno)) return socket_.await(event);
    if (status_.error == 0) status_.error = to_winsock(errno);
  }

  Descriptor socket_;
  Status status_;
  ByteQueue unread_;
  bool read_ended_ = false;  // recv() has returned EOF or an error
  bool finished_ = false;    // we have half-closed
  bool os_closes_ = false;   // hand_close_to_os() has returned true
};

class TcpEndpoint final : public PosixEndpoint {
 public:
  TcpEndpoint(PosixNetwork& network, os::Fd fd, bool shared)
      : PosixEndpoint(network, winsock::Protocol::kTcp, endpoint_of(os::SocketAddress::local_of(fd.get()))),
        bound_fd_(std::move(fd)),
        shared_(shared) {}

  void configure(const winsock::EndpointOptions& /*options*/) override {}

  void share() override {
    shared_ = true;
    if (bound_fd_ || listener_) allow_sharing(listener_ ? listener_->get() : bound_fd_.get());
  }

  int listen() override {
    if (!ensure_socket() || ::listen(bound_fd_.get(), PosixNetwork::kBacklog) != 0) return to_winsock(errno);
    listener_.emplace(network_.loop, std::move(bound_fd_));
    return 0;
  }

  std::unique_ptr<winsock::ByteStream> accept() override {
    while (listener_ && listener_->may_be_ready(POLLIN)) {
      os::Fd fd = os::accept_from(listener_->get());
      if (fd) {
        const Endpoint remote = endpoint_of(os::SocketAddress::peer_of(fd.get()));
        return std::make_unique<TcpStream>(network_.loop, std::move(fd), remote, /*connecting=*/false);
      }
      // If descriptors have run out, the connection stays in the backlog until the next call.
      if (errno != ECONNABORTED && !os::try_again(errno)) break;
      if (errno != ECONNABORTED) listener_->await(POLLIN);
    }
    return nullptr;
  }

  winsock::Result<std::unique_ptr<winsock::ByteStream>> connect(Endpoint to) override {
    if (!ensure_socket()) return WsaError{to_winsock(errno)};
    os::Fd fd = std::move(bound_fd_);
    if (os::connect_to(fd.get(), os::SocketAddress(to)) == 0 || errno == EINPROGRESS || errno == EINTR)
      return {std::make_unique<TcpStream>(network_.loop, std::move(fd), to, /*connecting=*/true)};
    if (errno == ECONNREFUSED) return winsock::make_failed_stream(RELAN_WSAECONNREFUSED);
    return WsaError{to_winsock(errno)};
  }

 private:
  // Recreates the socket if needed: Windows can reuse a socket after a failed connect(), but POSIX cannot.
  bool ensure_socket() {
    if (!bound_fd_) bound_fd_ = bind_socket(SOCK_STREAM, local_, shared_);
    return static_cast<bool>(bound_fd_);
  }

  os::Fd bound_fd_;  // the socket until listen() or connect() takes it
  std::optional<Descriptor> listener_;
  bool shared_;
};

}  // namespace

EndpointPtr make_tcp_endpoint(PosixNetwork& network, os::Fd fd, bool share) {
  return std::make_unique<TcpEndpoint>(network, std::move(fd), share);
}

}  // namespace relan::posix_winsock
