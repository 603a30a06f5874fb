// Socket readiness for select(), and network events for WSAEventSelect() and WSAAsyncSelect().
#include "core/winsock/channels.h"
#include "core/winsock/socket.h"

namespace relan::winsock {

Socket::Readiness Socket::readiness() {
  if (!is_stream(protocol())) return {.read = has_packet(), .write = true};
  poll_connect();
  if (state_ != State::kConnected) return {.read = has_pending_accept(), .failed = connect_error_ != 0};
  const Channel::Status status = connection_->channel().status();
  return {.read = !connection_->unread().empty() || status.peer_finished || status.error != 0,
          .write = has_send_space()};
}

void Socket::watch(Watcher watcher) {
  watcher_ = {};
  poll_connect();
  watcher_ = std::move(watcher);
  events_ = {};
  armed_ = ~0;
  if (watched()) nonblocking = true;
  fire_event(RELAN_FD_CONNECT, state_ == State::kConnected && port_ != nullptr);
}

bool Socket::flush() {
  if (state_ != State::kConnected) return false;
  if (receiving_ || connection_->unread().empty()) return connection_->flush();
  // Data that arrives after SD_RECEIVE can never be read, so Windows resets the connection.
  abort();
  return true;
}

void Socket::abort() {
  auto ended = make_failed_channel(RELAN_WSAECONNABORTED);
  ended->local = connection_->channel().local;
  ended->remote = connection_->channel().remote;
  adopt(std::move(ended));
}

void Socket::notify_watcher() {
  if (!watched()) return;
  poll_connect();
  if (!is_stream(protocol())) {
    fire_event(RELAN_FD_READ, has_packet());
    fire_event(RELAN_FD_WRITE, true);
  } else if (state_ == State::kConnected) {
    const Channel::Status status = connection_->channel().status();
    fire_event(RELAN_FD_READ, !connection_->unread().empty());
    fire_event(RELAN_FD_WRITE, has_send_space() && sending_ && status.error == 0);
    fire_event(RELAN_FD_CLOSE, status.peer_finished || status.error != 0,
               status.peer_finished ? 0 : status.error);
  } else {
    fire_event(RELAN_FD_ACCEPT, has_pending_accept());
  }
}

// An event fires once, then not again until its re-enabling call (recv() for FD_READ, and so on).
void Socket::fire_event(int32_t event, bool condition, int error) {
  if (!condition || (event & armed_ & watcher_.events) == 0) return;
  armed_ &= ~event;
  events_.happened |= event;
  if (event == RELAN_FD_CONNECT) events_.connect_error = error;
  if (event == RELAN_FD_CLOSE) events_.close_error = error;
  watcher_.notify(*this, event, error);
}

}  // namespace relan::winsock
