#include "apps/relay/server/listener.h"

#include "platform/tls/stream_socket.h"

namespace relan::server {
namespace {

constexpr int kBacklog = 4096;
// Bounded so that a burst of new connections does not delay forwarding.
constexpr int kAcceptsPerWakeUp = 32;
constexpr Duration kPause = std::chrono::milliseconds(100);

os::Fd spare_descriptor() { return os::make_socket(AF_INET, SOCK_DGRAM); }

}  // namespace

TcpListener::TcpListener(os::EventLoop& loop, const os::SocketAddress& address, Drops& drops, Handler handler)
    : loop_(loop),
      drops_(drops),
      handler_(std::move(handler)),
      socket_(os::tcp_socket(address.family())),
      watch_(loop, [this](uint32_t) { accept_some(); }) {
  const int fd = os::check(socket_.get(), "make a socket");
  os::allow_rebinding(fd);
  if (address.family() == AF_INET6) os::set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  os::set_low_latency(fd, link::StreamSocket::kMaxUnsent);
  const std::string action = "listen on " + address.to_string();
  os::check(os::bind_to(fd, address), action.c_str());
  os::check(listen(os::native(fd), kBacklog), action.c_str());
  address_ = os::SocketAddress::local_of(fd);
  spare_ = spare_descriptor();
  watch_.set(fd, POLLIN);
}

void TcpListener::close() {
  watch_.stop();
  socket_.reset();
  resume_at_ = kNever;
}

void TcpListener::handle_timeout(Time now) {
  if (now < resume_at_) return;
  resume_at_ = kNever;
  if (!spare_) spare_ = spare_descriptor();
  watch_.set(socket_.get(), POLLIN);
}

void TcpListener::accept_some() {
  for (int i = 0; i < kAcceptsPerWakeUp; ++i) {
    os::SocketAddress peer;
    if (os::Fd socket = os::accept_from(socket_.get(), &peer)) {
      handler_(std::move(socket), peer);
    } else if (!os::is_exhaustion(os::last_error())) {
      return;
    } else if (!refuse_one()) {
      watch_.stop();
      resume_at_ = loop_.now() + kPause;
      return;
    }
  }
}

// Frees the spare descriptor to accept and close one connection. Returns false if even that fails.
bool TcpListener::refuse_one() {
  spare_.reset();
  os::Fd refused = os::accept_from(socket_.get());
  const bool done = refused || os::last_error() == os::kWouldBlock;
  if (refused) drops_.add(Drop::kOutOfFiles);
  refused.reset();
  spare_ = spare_descriptor();
  return done;
}

}  // namespace relan::server
