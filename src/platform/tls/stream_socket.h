#pragma once

#include <algorithm>

#include "core/bytes/time.h"
#include "platform/os/socket.h"
#include "platform/tls/tls.h"

namespace relan::link {

// A connected, non-blocking socket, with or without TLS. Each call makes one system call.
class StreamSocket {
 public:
  struct Input {
    MutableBytes bytes;
    size_t on_wire = 0;  // it may be only part of a TLS record
    bool ended = false;  // after `bytes`
    int error = 0;       // the socket's, if that is why
  };

  // What the kernel has taken can no longer be overtaken or shed, so it gets little at a time. This is for
  // TCP_NOTSENT_LOWAT, and write_size() does the rest.
  static constexpr int kMaxUnsent = 8 * kKiB;

  StreamSocket() = default;
  explicit StreamSocket(os::Fd socket) : socket_(std::move(socket)) {}

  void start_tls(std::unique_ptr<TlsSession> session) { tls_ = std::move(session); }

  // `buffer` has more than TlsSession::kMaxSurplus bytes. TLS may then have something to send.
  Input receive(MutableBytes buffer) {
    const MutableBytes raw = tls_ ? buffer.last((buffer.size() - TlsSession::kMaxSurplus) / 2) : buffer;
    const ssize_t size = os::receive(fd(), raw);
    const int error = size < 0 ? os::last_error() : 0;
    if (size <= 0) return {.ended = !os::try_again(error), .error = error};
    const MutableBytes bytes = raw.first(static_cast<size_t>(size));
    if (!tls_) return {.bytes = bytes, .on_wire = bytes.size()};
    const MutableBytes plain = tls_->decrypt(bytes, buffer.first(buffer.size() - raw.size()));
    return {.bytes = plain, .on_wire = bytes.size(), .ended = tls_->state() != TlsSession::State::kOpen};
  }

  // Sends what the socket accepts from `output`, and adds the wire bytes to `total`, if given. Returns false
  // if the socket is full. An error is left for receive(), which first returns any earlier input.
  bool send(ByteQueue& output, uint64_t* total = nullptr) {
    if (tls_ && tls_->output().empty()) tls_->encrypt(output);
    ByteQueue& raw = tls_ ? tls_->output() : output;
    // The kernel exceeds kMaxUnsent if it can merge a write with the previous one, which kSendApart prevents.
    os::Send next{fd(), raw.view(), raw.size() >= kLeastWrite ? os::kSendApart : 0};
    if (!raw.empty()) os::send_one(next);
    raw.consume(next.sent);
    sent_lately_ += next.sent;
    if (total != nullptr) *total += next.sent;
    return raw.empty();
  }

  // How much to gather for one send(): what the socket has lately taken in 3 to 6 ms.
  size_t write_size(Time now) {
    constexpr Duration kHalfLife = std::chrono::milliseconds(50);
    if (now - last_halved_ >= kHalfLife) {
      sent_lately_ = now - last_halved_ < 4 * kHalfLife ? sent_lately_ / 2 : 0;
      last_halved_ = now;
    }
    return std::clamp(sent_lately_ / 16, kLeastWrite, kMostWrite);
  }

  // Says that no more is coming. Closing outright with input unread would reset the connection, and could
  // lose what was last sent.
  void finish() {
    if (tls_) tls_->close();
    ByteQueue nothing;
    send(nothing);
    shutdown(os::native(fd()), os::kNoMoreSends);
  }

  [[nodiscard]] int fd() const { return socket_.get(); }
  explicit operator bool() const { return static_cast<bool>(socket_); }
  [[nodiscard]] const TlsSession* tls() const { return tls_.get(); }
  [[nodiscard]] bool tls_failed() const { return tls_ && tls_->state() == TlsSession::State::kFailed; }
  // Bytes that send() has taken and the socket has not.
  [[nodiscard]] size_t unsent() const { return tls_ ? tls_->output().size() : 0; }

 private:
  static constexpr size_t kLeastWrite = 4 * kKiB;
  static constexpr size_t kMostWrite = 64 * kKiB;

  os::Fd socket_;
  std::unique_ptr<TlsSession> tls_;
  size_t sent_lately_ = 0;
  Time last_halved_;
};

}  // namespace relan::link
