// Implements winsock::Port for TCP on POSIX sockets.
#include "core/winsock/channels.h"
#include "platform/winsock/channel.h"
#include "platform/winsock/ports.h"

namespace relan::posix_winsock {
namespace {

using winsock::Error;

class TcpPort final : public PosixPort {
 public:
  TcpPort(PosixNetwork& network, os::Fd fd, bool shared)
      : PosixPort(network, winsock::Protocol::kTcp, endpoint_of(os::SocketAddress::local_of(fd.get()))),
        idle_(std::move(fd)),
        shared_(shared) {}

  void configure(const winsock::PortOptions& /*options*/) override {}

  void share() override {
    shared_ = true;
    if (idle_ || listener_) allow_sharing(listener_ ? listener_->get() : idle_.get());
  }

  int listen() override {
    if (!ensure_socket() || ::listen(idle_.get(), PosixNetwork::kBacklog) != 0) return to_winsock(errno);
    listener_.emplace(network_.loop, std::move(idle_));
    return 0;
  }

  std::unique_ptr<winsock::Channel> accept() override {
    while (listener_ && listener_->may_be_ready(POLLIN)) {
      os::Fd fd = os::accept_from(listener_->get());
      if (fd) {
        const Endpoint remote = endpoint_of(os::SocketAddress::peer_of(fd.get()));
        return make_channel(network_.loop, std::move(fd), remote, false);
      }
      // If descriptors have run out, the connection stays in the backlog until the next call.
      if (errno != ECONNABORTED && !os::try_again(errno)) break;
      if (errno != ECONNABORTED) listener_->await(POLLIN);
    }
    return nullptr;
  }

  winsock::Result<std::unique_ptr<winsock::Channel>> connect(Endpoint to) override {
    if (!ensure_socket()) return Error{to_winsock(errno)};
    os::Fd fd = std::move(idle_);
    if (os::connect_to(fd.get(), os::SocketAddress(to)) == 0 || errno == EINPROGRESS || errno == EINTR) {
      return make_channel(network_.loop, std::move(fd), to, true);
    }
    if (errno == ECONNREFUSED) return winsock::make_failed_channel(RELAN_WSAECONNREFUSED);
    return Error{to_winsock(errno)};
  }

 private:
  // Recreates the socket if needed: Windows can reuse a socket after a failed connect(), but POSIX cannot.
  bool ensure_socket() {
    if (!idle_) idle_ = bind_socket(SOCK_STREAM, local_, shared_);
    return static_cast<bool>(idle_);
  }

  os::Fd idle_;
  std::optional<Descriptor> listener_;
  bool shared_;
};

}  // namespace

OpenedPort open_tcp_port(PosixNetwork& network, Endpoint local, bool share) {
  os::Fd fd = bind_socket(SOCK_STREAM, local, share);
  if (!fd) return Error{to_winsock(errno)};
  return {std::make_unique<TcpPort>(network, std::move(fd), share)};
}

}  // namespace relan::posix_winsock
