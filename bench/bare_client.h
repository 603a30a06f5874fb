// A minimal blocking client of the room protocol, and socket helpers for the benchmarks.
#pragma once

#include <string>

#include "core/websocket/decoder.h"
#include "platform/os/socket.h"

namespace relan::bench {

// Returns a connected, blocking socket. A TCP socket has TCP_NODELAY set. Throws std::system_error.
os::Fd connect_to(const os::SocketAddress& address, int type);
void send_all(int fd, ByteView bytes);

// The cheapest possible room member, used as a yardstick: one blocking socket, one system call per message.
class BareClient {
 public:
  // Connects, and returns when the relay's WELCOME has arrived.
  explicit BareClient(const std::string& url);

  void send(ByteView payload);
  // Blocks until the next DATA message and returns its payload, which is valid until the next call.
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
