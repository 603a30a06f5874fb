#pragma once

#include "link/tls.h"
#include "os/socket.h"

namespace relan::link {

// A connected, non-blocking socket, with or without TLS. Each call makes one system call.
class Transport {
 public:
  struct Input {
    MutableBytes bytes;
    bool heard = false;  // something came, if only part of a TLS record
    bool ended = false;  // after `bytes`
    int error = 0;       // the socket's, if that is why
  };

  Transport() = default;
  explicit Transport(os::Fd socket) : socket_(std::move(socket)) {}

  void start_tls(std::unique_ptr<TlsSession> session) { tls_ = std::move(session); }

  // `buffer` has more than TlsSession::kMaxSurplus bytes. TLS may then have something to send.
  Input receive(MutableBytes buffer) {
    const MutableBytes raw = tls_ ? buffer.last((buffer.size() - TlsSession::kMaxSurplus) / 2) : buffer;
    const ssize_t size = recv(fd(), raw.data(), raw.size(), 0);
    if (size <= 0) return {.ended = size == 0 || !os::try_again(errno), .error = size == 0 ? 0 : errno};
    const MutableBytes bytes = raw.first(static_cast<size_t>(size));
    if (!tls_) return {.bytes = bytes, .heard = true};
    const MutableBytes plain = tls_->decrypt(bytes, buffer.first(buffer.size() - raw.size()));
    return {.bytes = plain, .heard = true, .ended = tls_->state() != TlsSession::State::kOpen};
  }

  // Takes what it can from `output`, and gives false if the socket is full. A failure is left for
  // receive() to find, after whatever the other end sent before it.
  bool send(ByteQueue& output) {
    if (tls_ && tls_->output().empty()) tls_->encrypt(output);
    ByteQueue& raw = tls_ ? tls_->output() : output;
    if (raw.empty()) return true;
    const ssize_t sent = ::send(fd(), raw.view().data(), raw.size(), MSG_NOSIGNAL);
    if (sent > 0) raw.consume(static_cast<size_t>(sent));
    return raw.empty();
  }

  // Says that no more is coming. Closing outright with input unread would reset the connection, and could
  // lose what was last sent.
  void finish() {
    if (tls_) tls_->close();
    ByteQueue nothing;
    send(nothing);
    shutdown(fd(), SHUT_WR);
  }

  [[nodiscard]] int fd() const { return socket_.get(); }
  explicit operator bool() const { return static_cast<bool>(socket_); }
  [[nodiscard]] const TlsSession* tls() const { return tls_.get(); }
  // Bytes that send() has taken and the socket has not.
  [[nodiscard]] size_t unsent() const { return tls_ ? tls_->output().size() : 0; }

 private:
  os::Fd socket_;
  std::unique_ptr<TlsSession> tls_;
};

}  // namespace relan::link
