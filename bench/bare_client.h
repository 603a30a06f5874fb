#pragma once

#include <string>

#include "core/websocket/decoder.h"
#include "platform/os/socket.h"

namespace relan::bench {

// A blocking socket with TCP_NODELAY, or a connected UDP one. Throws std::system_error.
os::Fd connect_to(const os::SocketAddress& address, int type);
void send_all(int fd, ByteView bytes);

// The least that a member of a room can be: one blocking socket, and one system call for each message.
class BareClient {
 public:
  // Returns once it has a seat.
  explicit BareClient(const std::string& url);

  void send(ByteView payload);
  // The payload of the next DATA, valid until the next call.
  ByteView receive();

 private:
  ByteView next_message();
  MutableBytes read();

  os::Fd socket_;
  websocket::Decoder decoder_{websocket::Decoder::Role::kClient, kMiB};
  Bytes buffer_ = Bytes(256 * kKiB);
  MutableBytes input_;
  ByteQueue output_;
};

}  // namespace relan::bench
