#include "apps/launcher/linux/stream_forwarder.h"

#include <linux/sockios.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "platform/os/socket.h"

namespace relan::launcher {
namespace {

// Polling interval: no epoll event reports that a socket's send queue is empty.
constexpr Duration kRecheckInterval = std::chrono::milliseconds(50);

}  // namespace

StreamForwarder::StreamForwarder(os::EventLoop& loop, lan::Streams& streams, lan::StreamId id, os::Fd socket,
                                 std::function<void()> wake)
    : streams_(streams),
      id_(id),
      socket_(std::move(socket)),
      wake_(std::move(wake)),
      watch_(loop, [this](uint32_t events) { on_ready(events); }),
      last_progress_(loop.now()) {
  watch_.set(socket_.get(), EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET);
}

StreamForwarder::~StreamForwarder() {
  // A zero linger time makes close() send a RST.
  if (!graceful_) os::set_option(socket_.get(), SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
}

void StreamForwarder::on_ready(uint32_t events) {
  if ((events & EPOLLERR) != 0 && error_ == 0) error_ = os::take_error(socket_.get());
  // The game can accept, write and reset before the first event arrives.
  connected_ = connected_ || error_ == 0 || error_ == ECONNRESET || error_ == EPIPE;
  hung_up_ = hung_up_ || (events & (EPOLLRDHUP | EPOLLHUP)) != 0;
  readable_ = readable_ || hung_up_ || (events & EPOLLIN) != 0;
  writable_ = writable_ || (events & EPOLLOUT) != 0;
  wake_();
}

StreamForwarder::Result StreamForwarder::run(MutableBytes buffer, Time now) {
  deadline_ = kNever;
  if (!connected_) {
    const bool nothing_to_deliver = streams_.unread(id_).empty() && !streams_.peer_finished(id_);
    return error_ != 0 || (stream_is_reset() && nothing_to_deliver) ? Result::kDone : Result::kWaiting;
  }
  streams_.accept(id_, now);  // the game has accepted, so an incoming stream can be too
  write_to_game(now);
  const bool more = read_from_game(buffer, now);
  const Result result = check_finished(now);
  return result == Result::kWaiting && more ? Result::kMoreToDo : result;
}

void StreamForwarder::write_to_game(Time now) {
  const ByteView unread = streams_.unread(id_);
  if (!unread.empty() && writable_ && error_ == 0) {
    const ssize_t sent = send(socket_.get(), unread.data(), unread.size(), MSG_NOSIGNAL);
    if (sent < 0 && !os::try_again(errno)) error_ = errno;
    writable_ = sent == std::ssize(unread);
    if (sent > 0) {
      streams_.consume(id_, static_cast<size_t>(sent), now);
      last_progress_ = now;
    }
  }
  const size_t left = streams_.unread(id_).size();
  if (error_ != 0) {
    // Discard the peer's data: the peer may not read the game's last bytes until its own write completes.
    if (left > 0) streams_.consume(id_, left, now);
  } else if (left == 0 && streams_.peer_finished(id_) && !std::exchange(sent_fin_, true)) {
    shutdown(socket_.get(), SHUT_WR);
  }
}

// Returns whether to read again without waiting.
bool StreamForwarder::read_from_game(MutableBytes buffer, Time now) {
  if (!readable_ || game_finished_) return false;
  const size_t space = stream_is_reset() ? buffer.size() : std::min(buffer.size(), streams_.writable(id_));
  // If flow control allows no more bytes, still peek: the game's FIN can be forwarded regardless.
  const ssize_t size =
      recv(socket_.get(), buffer.data(), std::max<size_t>(space, 1), space == 0 ? MSG_PEEK : 0);
  if (size < 0 && os::try_again(errno)) {
    readable_ = false;
  } else if (size <= 0) {
    if (size < 0) error_ = errno;
    if (error_ == 0 || error_ == EPIPE) streams_.finish(id_, now);
    game_finished_ = true;
  } else if (space > 0) {
    readable_ = hung_up_ || static_cast<size_t>(size) == space;
    // A game with a small send buffer has only one large segment in flight, and would wait for a delayed ACK.
    if (static_cast<size_t>(size) > kKiB) os::set_option(socket_.get(), IPPROTO_TCP, TCP_QUICKACK, 1);
    wrote_after_end_ = wrote_after_end_ || sent_fin_ || stream_is_reset();
    if (!stream_is_reset()) {
      streams_.write(id_, buffer.first(static_cast<size_t>(size)), now);
      last_progress_ = now;
    }
    return readable_;
  }
  return false;
}

StreamForwarder::Result StreamForwarder::check_finished(Time now) {
  if (error_ != 0 && (game_finished_ || stream_is_reset())) return Result::kDone;

  const bool peer_reset = stream_is_reset() && !streams_.peer_finished(id_);
  const bool data_was_lost = stream_is_reset() && wrote_after_end_;
  const bool game_reset = error_ != 0 && error_ != EPIPE;
  if (peer_reset || game_reset) {
    if (!std::exchange(resetting_, true)) last_progress_ = now;
    if ((peer_reset && all_delivered()) || now >= last_progress_ + kResetTimeout) return Result::kDone;
    deadline_ = now + kRecheckInterval;
  } else if (sent_fin_ && (game_finished_ || data_was_lost)) {
    // After a graceful close there is no timeout, however slowly the game reads.
    if (all_delivered()) {
      graceful_ = !data_was_lost;
      return Result::kDone;
    }
    deadline_ = now + kRecheckInterval;
  }
  return Result::kWaiting;
}

bool StreamForwarder::game_has_ended() const {
  pollfd state{.fd = socket_.get(), .events = POLLRDHUP};
  return poll(&state, 1, 0) > 0;
}

// A veth loses nothing, so data that was sent has arrived.
bool StreamForwarder::all_delivered() const {
  int unsent = 0;
  return streams_.unread(id_).empty() && (ioctl(socket_.get(), SIOCOUTQNSD, &unsent) != 0 || unsent == 0);
}

}  // namespace relan::launcher
