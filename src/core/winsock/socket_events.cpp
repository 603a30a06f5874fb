// WinsockSocket readiness for select(), and network events for WSAEventSelect() and WSAAsyncSelect().
#include "core/winsock/room_streams.h"
#include "core/winsock/socket.h"

namespace relan::winsock {

WinsockSocket::Readiness WinsockSocket::readiness() {
  if (!is_stream(protocol())) return {.read = has_packet(), .write = true};
  poll_connect();
  if (state_ != State::kConnected) return {.read = has_pending_accept(), .failed = connect_error_ != 0};
  const ByteStream::Status status = connection_->stream().status();
  return {.read = !connection_->unread().empty() || status.peer_finished || status.error != 0,
          .write = has_send_space()};
}

void WinsockSocket::watch(Watcher watcher) {
  watcher_ = {};  // so that poll_connect() does not notify the old watcher
  poll_connect();
  watcher_ = std::move(watcher);
  events_ = {};
  armed_ = ~0;
  if (watched()) nonblocking = true;
  fire_event(RELAN_FD_CONNECT, state_ == State::kConnected && endpoint_ != nullptr);
}

bool WinsockSocket::flush() {
  if (state_ != State::kConnected) return false;
  if (receiving_ || connection_->unread().empty()) return connection_->flush();
  // Data that arrives after SD_RECEIVE can never be read, so Windows resets the connection.
  abort();
  return true;
}

void WinsockSocket::abort() {
  auto ended = make_failed_stream(RELAN_WSAECONNABORTED);
  ended->local = connection_->stream().local;
  ended->remote = connection_->stream().remote;
  adopt(std::move(ended));
}

void WinsockSocket::notify_watcher() {
  if (!watched()) return;
  poll_connect();
  if (!is_stream(protocol())) {
    fire_event(RELAN_FD_READ, has_packet());
    fire_event(RELAN_FD_WRITE, true);
  } else if (state_ == State::kConnected) {
    const ByteStream::Status status = connection_->stream().status();
    fire_event(RELAN_FD_READ, !connection_->unread().empty());
    fire_event(RELAN_FD_WRITE, has_send_space() && sending_ && status.error == 0);
    fire_event(RELAN_FD_CLOSE, status.peer_finished || status.error != 0,
               status.peer_finished ? 0 : status.error);
  } else {
    fire_event(RELAN_FD_ACCEPT, has_pending_accept());
  }
}

// An event fires once, then not again until its re-enabling call (recv() for FD_READ, and so on).
void WinsockSocket::fire_event(int32_t event, bool condition, int error) {
  if (!condition || (event & armed_ & watcher_.events) == 0) return;
  armed_ &= ~event;
  events_.fired |= event;
  if (event == RELAN_FD_CONNECT) events_.connect_error = error;
  if (event == RELAN_FD_CLOSE) events_.close_error = error;
  watcher_.notify(*this, event, error);
}

}  // namespace relan::winsock
