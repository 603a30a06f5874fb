// WinsockSocket readiness for select(), and network events for WSAEventSelect() and WSAAsyncSelect().
//
// The two differ. With an event object, Windows records each event until WSAEnumNetworkEvents() takes it,
// even an event that is not selected, and calling WSAEventSelect() again repeats nothing. A window gets only
// the selected events, and each WSAAsyncSelect() repeats those whose condition still holds, except
// FD_CONNECT.
#include "core/winsock/room_streams.h"
#include "core/winsock/socket.h"

namespace relan::winsock {
namespace {

constexpr std::array<int32_t, 3> kInputEvents{RELAN_FD_READ, RELAN_FD_OOB, RELAN_FD_ACCEPT};  // by Input

constexpr int bit_if(bool condition, int bit) { return condition ? bit : 0; }

}  // namespace

WinsockSocket::Readiness WinsockSocket::readiness() {
  poll_connect();
  if (state_ != State::kConnected) {
    const bool read = is_stream(protocol()) ? has_pending_accept() : has_packet();
    const bool write = !is_stream(protocol());
    const bool failed = connect_error_ != 0;
    return {read, write, failed,
            bit_if(read, RELAN_POLLRDNORM) | bit_if(write, RELAN_POLLWRNORM) |
                bit_if(failed, RELAN_POLLWRNORM | RELAN_POLLHUP | RELAN_POLLERR)};
  }
  const ByteStream::Status status = connection_->stream().status();
  const bool has_data = !connection_->unread().empty();
  const bool has_ended = status.peer_finished || status.error != 0;
  const bool has_urgent = options_.oob_inline == 0 && !connection_->urgent().empty();
  return {has_data || has_ended, has_send_space(), has_urgent,
          bit_if(has_data, RELAN_POLLRDNORM) | bit_if(has_send_space(), RELAN_POLLWRNORM) |
              bit_if(has_urgent, RELAN_POLLRDBAND) | bit_if(has_ended, RELAN_POLLHUP) |
              bit_if(status.error != 0, RELAN_POLLERR)};
}

void WinsockSocket::watch(Watcher watcher) {
  // The events that went to a window were never recorded, so an event object starts afresh too.
  if (watcher.posts_messages || watcher_.posts_messages) {
    armed_ |= RELAN_FD_WRITE | RELAN_FD_CLOSE;
    announced_ = {};
    events_ = {};
  }
  watcher_ = std::move(watcher);
  if (watched()) nonblocking = true;
  if (const int32_t recorded = events_.fired & watcher_.events; recorded != 0)
    watcher_.notify(*this, recorded, 0);
}

WinsockSocket::Events WinsockSocket::take_events() {
  notify_watcher();
  Events taken = events_;
  taken.fired &= watcher_.events;
  events_.fired &= ~taken.fired;
  return taken;
}

void WinsockSocket::note_failed_receive() {
  if (watcher_.posts_messages) reenable(kData);
}

bool WinsockSocket::flush() {
  if (state_ != State::kConnected) return false;
  if (receiving_ || has_overlapped_read || connection_->unread().empty()) return connection_->flush();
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
    note_input(kData, has_packet() ? 1 : 0);
    fire_once(RELAN_FD_WRITE, is_bound() || watcher_.posts_messages);
  } else if (state_ == State::kConnected) {
    const ByteStream::Status status = connection_->stream().status();
    note_input(kData, connection_->available());
    note_input(kUrgent, options_.oob_inline == 0 ? connection_->urgent().size() : 0);
    fire_once(RELAN_FD_WRITE, has_send_space() && sending_ && status.error == 0);
    // Windows reports a reset as WSAECONNABORTED here, although Microsoft documents WSAECONNRESET.
    fire_once(RELAN_FD_CLOSE, status.peer_finished || status.error != 0,
              status.peer_finished ? 0 : RELAN_WSAECONNABORTED);
  } else {
    size_t count = has_pending_accept() ? 1 : 0;
    for (const auto& endpoint : endpoints_) count += endpoint ? endpoint->backlog() : 0;
    note_input(kConnections, count);
  }
  fire_once(RELAN_FD_ADDRESS_LIST_CHANGE, has_address_changed());
}

// A window is told once until reenable(). An event object is also told each time that more arrives.
void WinsockSocket::note_input(Input input, size_t amount) {
  if (has_overlapped_read) return;
  const size_t before = std::exchange(announced_.at(input), amount);
  if (amount > before && (before == 0 || !watcher_.posts_messages)) fire_event(kInputEvents.at(input));
}

// Called by recv() and accept(). The event fires again if more is left.
void WinsockSocket::reenable(Input input) {
  announced_.at(input) = 0;
  events_.fired &= ~kInputEvents.at(input);
}

void WinsockSocket::fire_once(int32_t event, bool condition, int error) {
  if (!condition || (event & armed_) == 0) return;
  armed_ &= ~event;
  fire_event(event, error);
}

void WinsockSocket::fire_event(int32_t event, int error) {
  if (!watcher_.posts_messages) events_.fired |= event;
  if (event == RELAN_FD_CONNECT) events_.connect_error = error;
  if (event == RELAN_FD_CLOSE) events_.close_error = error;
  if ((event & watcher_.events) != 0) watcher_.notify(*this, event, error);
}

}  // namespace relan::winsock
