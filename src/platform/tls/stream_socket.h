// A connected, non-blocking TCP socket with optional TLS. receive() and send() make at most one system call.
#pragma once

#include <algorithm>

#include "core/bytes/time.h"
#include "platform/os/socket.h"
#include "platform/tls/tls.h"

namespace relan::link {

class StreamSocket {
 public:
  struct Input {
    MutableBytes bytes;
    size_t wire_size = 0;  // bytes read from the socket, possibly a partial TLS record
    bool ended = false;    // the stream ends after `bytes`
    int error = 0;         // the socket error that ended the stream, if any
  };

  // The value for TCP_NOTSENT_LOWAT. Data in the kernel can no longer be reordered or dropped, so this limit
  // and write_size() keep the kernel's queue short.
  static constexpr int kMaxUnsent = 8 * kKiB;

  StreamSocket() = default;
  explicit StreamSocket(os::Fd socket) : socket_(std::move(socket)) {}

  void start_tls(std::unique_ptr<TlsSession> session) { tls_ = std::move(session); }

  // `buffer` must be larger than TlsSession::kMaxSurplus. Reading can produce TLS output for send().
  Input receive(MutableBytes buffer) {
    const MutableBytes raw = tls_ ? buffer.last((buffer.size() - TlsSession::kMaxSurplus) / 2) : buffer;
    const ssize_t size = os::receive(fd(), raw);
    const int error = size < 0 ? os::last_error() : 0;
    if (size <= 0) return {.ended = !os::try_again(error), .error = error};
    const MutableBytes bytes = raw.first(static_cast<size_t>(size));
    if (!tls_) return {.bytes = bytes, .wire_size = bytes.size()};
    const MutableBytes plain = tls_->decrypt(bytes, buffer.first(buffer.size() - raw.size()));
    return {.bytes = plain, .wire_size = bytes.size(), .ended = tls_->state() != TlsSession::State::kOpen};
  }

  // Sends what the socket accepts from `output`, and adds the wire bytes to `total`, if given. Returns false
  // if the socket is full. An error is left for receive(), which first returns any earlier input.
  bool send(ByteQueue& output, uint64_t* total = nullptr) {
    os::Send next = begin_send(output);
    if (!next.bytes.empty()) os::send_one(next);
    if (total != nullptr) *total += next.sent;
    return end_send(output, next.sent);
  }

  // The two halves of send(), for a caller that makes the system call. `output` must not change in between.
  os::Send begin_send(ByteQueue& output) {
    if (tls_ && tls_->output().empty()) tls_->encrypt(output);
    const ByteView raw = (tls_ ? tls_->output() : output).view();
    // kSendNoCoalesce stops the kernel from merging writes. A merged write would bypass the kMaxUnsent limit.
    return {fd(), raw, raw.size() >= kMinWrite ? os::kSendNoCoalesce : 0};
  }
  bool end_send(ByteQueue& output, size_t sent) {
    ByteQueue& raw = tls_ ? tls_->output() : output;
    raw.consume(sent);
    recently_sent_ += sent;
    return raw.empty();
  }

  // Returns how many bytes to batch for one send(): 3 to 6 ms of the socket's recent throughput.
  size_t write_size(Time now) {
    constexpr Duration kHalfLife = std::chrono::milliseconds(50);
    if (now - last_halved_ >= kHalfLife) {
      recently_sent_ = now - last_halved_ < 4 * kHalfLife ? recently_sent_ / 2 : 0;
      last_halved_ = now;
    }
    return std::clamp(recently_sent_ / 16, kMinWrite, kMaxWrite);
  }

  // Half-closes. A full close with unread input would reset the connection and could lose the last output.
  void finish() {
    if (tls_) tls_->close();
    ByteQueue nothing;
    send(nothing);
    shutdown(os::native(fd()), os::kShutdownWrite);
  }

  [[nodiscard]] int fd() const { return socket_.get(); }
  explicit operator bool() const { return static_cast<bool>(socket_); }
  [[nodiscard]] const TlsSession* tls() const { return tls_.get(); }
  [[nodiscard]] bool tls_failed() const { return tls_ && tls_->state() == TlsSession::State::kFailed; }
  // Encrypted bytes not yet written to the socket.
  [[nodiscard]] size_t unsent() const { return tls_ ? tls_->output().size() : 0; }

 private:
  static constexpr size_t kMinWrite = 4 * kKiB;
  static constexpr size_t kMaxWrite = 256 * kKiB;

  os::Fd socket_;
  std::unique_ptr<TlsSession> tls_;
  size_t recently_sent_ = 0;  // bytes, halved every 50 ms
  Time last_halved_;
};

}  // namespace relan::link
