#include "apps/launcher/linux/pump.h"

#include <linux/sockios.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "platform/os/socket.h"

namespace relan::launcher {
namespace {

// No event says that a socket has sent its last byte.
constexpr Duration kRecheck = std::chrono::milliseconds(50);

}  // namespace

Pump::Pump(os::EventLoop& loop, lan::Streams& streams, lan::StreamId id, os::Fd socket,
           std::function<void()> wake)
    : streams_(streams),
      id_(id),
      socket_(std::move(socket)),
      wake_(std::move(wake)),
      watch_(loop, [this](uint32_t events) { on_ready(events); }),
      last_progress_(loop.now()) {
  watch_.set(socket_.get(), EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET);
}

Pump::~Pump() {
  if (!graceful_) os::set_option(socket_.get(), SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
}

void Pump::on_ready(uint32_t events) {
  if ((events & EPOLLERR) != 0 && error_ == 0) error_ = os::take_error(socket_.get());
  // A game can accept, write and reset before we hear of any of it.
  connected_ = connected_ || error_ == 0 || error_ == ECONNRESET || error_ == EPIPE;
  hung_up_ = hung_up_ || (events & (EPOLLRDHUP | EPOLLHUP)) != 0;
  readable_ = readable_ || hung_up_ || (events & EPOLLIN) != 0;
  writable_ = writable_ || (events & EPOLLOUT) != 0;
  wake_();
}

Pump::Result Pump::run(MutableBytes buffer, Time now) {
  deadline_ = kNever;
  if (!connected_) {
    const bool nothing_to_deliver = streams_.unread(id_).empty() && !streams_.peer_finished(id_);
    return error_ != 0 || (peer_gone() && nothing_to_deliver) ? Result::kDone : Result::kWaiting;
  }
  streams_.accept(id_, now);
  write_to_game(now);
  const bool more = read_from_game(buffer, now);
  const Result result = conclude(now);
  return result == Result::kWaiting && more ? Result::kMoreToDo : result;
}

void Pump::write_to_game(Time now) {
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
    // The peer may not read the game's last words until its own write has gone through.
    if (left > 0) streams_.consume(id_, left, now);
  } else if (left == 0 && streams_.peer_finished(id_) && !std::exchange(told_end_, true)) {
    shutdown(socket_.get(), SHUT_WR);
  }
}

// Gives whether to read again without waiting.
bool Pump::read_from_game(MutableBytes buffer, Time now) {
  if (!readable_ || game_finished_) return false;
  const size_t room = peer_gone() ? buffer.size() : std::min(buffer.size(), streams_.writable(id_));
  // The end of the stream needs no room, so look for it.
  const ssize_t size =
      recv(socket_.get(), buffer.data(), std::max<size_t>(room, 1), room == 0 ? MSG_PEEK : 0);
  if (size < 0 && os::try_again(errno)) {
    readable_ = false;
  } else if (size <= 0) {
    if (size < 0) error_ = errno;
    if (error_ == 0 || error_ == EPIPE) streams_.finish(id_, now);
    game_finished_ = true;
  } else if (room > 0) {
    readable_ = hung_up_ || static_cast<size_t>(size) == room;
    wrote_after_end_ = wrote_after_end_ || told_end_ || peer_gone();
    if (!peer_gone()) {
      streams_.write(id_, buffer.first(static_cast<size_t>(size)), now);
      last_progress_ = now;
    }
    return readable_;
  }
  return false;
}

Pump::Result Pump::conclude(Time now) {
  if (error_ != 0 && (game_finished_ || peer_gone())) return Result::kDone;

  const bool peer_reset = peer_gone() && !streams_.peer_finished(id_);
  const bool wrote_in_vain = peer_gone() && wrote_after_end_;
  const bool game_reset = error_ != 0 && error_ != EPIPE;
  if (peer_reset || game_reset) {
    if (!std::exchange(resetting_, true)) last_progress_ = now;
    if ((peer_reset && all_delivered()) || now >= last_progress_ + kResetPatience) return Result::kDone;
    deadline_ = now + kRecheck;
  } else if (told_end_ && (game_finished_ || wrote_in_vain)) {
    // A peer that closed in good order has all its bytes delivered, however slowly the game reads.
    if (all_delivered()) {
      graceful_ = !wrote_in_vain;
      return Result::kDone;
    }
    deadline_ = now + kRecheck;
  }
  return Result::kWaiting;
}

bool Pump::game_has_ended() const {
  pollfd state{.fd = socket_.get(), .events = POLLRDHUP};
  return poll(&state, 1, 0) > 0;
}

// The cable loses nothing, so what was sent has arrived.
bool Pump::all_delivered() const {
  int unsent = 0;
  return streams_.unread(id_).empty() && (ioctl(socket_.get(), SIOCOUTQNSD, &unsent) != 0 || unsent == 0);
}

}  // namespace relan::launcher
