// Implements winsock::BoundEndpoint for TCP on POSIX sockets.
#include "platform/winsock/posix/endpoints.h"

namespace relan::os_winsock {
namespace {

using winsock::WsaError;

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
        return make_accepted_stream(network_.loop, std::move(fd), remote);
      }
      // If descriptors have run out, the connection stays in the backlog until the next call.
      if (errno != ECONNABORTED && !os::try_again(errno)) break;
      if (errno != ECONNABORTED) listener_->await(POLLIN);
    }
    return nullptr;
  }

  winsock::Result<std::unique_ptr<winsock::ByteStream>> connect(Endpoint to) override {
    if (!ensure_socket()) return WsaError{to_winsock(errno)};
    return connect_stream(network_.loop, std::move(bound_fd_), to);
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

}  // namespace relan::os_winsock
