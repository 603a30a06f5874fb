// What select() sees of a socket, and what its watcher is told.
#include "core/winsock/channels.h"
#include "core/winsock/socket.h"

namespace relan::winsock {

Socket::Readiness Socket::readiness() {
  if (!is_stream(protocol())) return {.read = has_packet(), .write = true};
  follow_connect();
  if (state_ != State::kConnected) return {.read = has_caller(), .failed = connect_error_ != 0};
  const Channel::Status status = connection_->channel().status();
  return {.read = !connection_->unread().empty() || status.peer_finished || status.error != 0,
          .write = has_send_room()};
}

void Socket::watch(Watcher watcher) {
  watcher_ = {};
  follow_connect();
  watcher_ = std::move(watcher);
  events_ = {};
  armed_ = ~0;
  if (watched()) nonblocking = true;
  note(RELAN_FD_CONNECT, state_ == State::kConnected && port_ != nullptr);
}

bool Socket::push() {
  if (state_ != State::kConnected) return false;
  if (receiving_ || connection_->unread().empty()) return connection_->push();
  // What arrives after SD_RECEIVE could never be read, and Windows says so with a reset.
  abort();
  return true;
}

void Socket::abort() {
  auto ended = make_failed_channel(RELAN_WSAECONNABORTED);
  ended->local = connection_->channel().local;
  ended->remote = connection_->channel().remote;
  adopt(std::move(ended));
}

void Socket::tell_watcher() {
  if (!watched()) return;
  follow_connect();
  if (!is_stream(protocol())) {
    note(RELAN_FD_READ, has_packet());
    note(RELAN_FD_WRITE, true);
  } else if (state_ == State::kConnected) {
    const Channel::Status status = connection_->channel().status();
    note(RELAN_FD_READ, !connection_->unread().empty());
    note(RELAN_FD_WRITE, has_send_room() && sending_ && status.error == 0);
    note(RELAN_FD_CLOSE, status.peer_finished || status.error != 0, status.peer_finished ? 0 : status.error);
  } else {
    note(RELAN_FD_ACCEPT, has_caller());
  }
}

// An event is told once, and then not until the call that Windows names for it has armed it again.
void Socket::note(int32_t event, bool holds, int error) {
  if (!holds || (event & armed_ & watcher_.events) == 0) return;
  armed_ &= ~event;
  events_.happened |= event;
  if (event == RELAN_FD_CONNECT) events_.connect_error = error;
  if (event == RELAN_FD_CLOSE) events_.close_error = error;
  watcher_.tell(*this, event, error);
}

}  // namespace relan::winsock
