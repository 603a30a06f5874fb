#pragma once

#include "apps/relay/server/common.h"
#include "core/websocket/decoder.h"
#include "games/babo/rules/messages.h"
#include "platform/os/event_loop.h"

namespace relan::babo {

// One client's WebSocket, which carries baboNet's packets. Call flush() when there may be something to send,
// and destroy it once is_over().
class ClientSocket {
 public:
  // A client that is this far behind is dropped.
  static constexpr size_t kMaxOutput = 512 * kKiB;
  static constexpr Duration kClosePatience = std::chrono::seconds(2);

  using Handler = std::function<void(const Packet&)>;

  // `buffer` is shared by all lines, and outlives them.
  ClientSocket(os::EventLoop& loop, server::Arrival arrival, MutableBytes buffer);

  // Either of these comes first.
  void accept(Handler handler);
  void refuse(const std::string& response);

  void send(const Packet& packet);
  void close(websocket::CloseCode code = websocket::CloseCode::kNormal);
  void flush();

  [[nodiscard]] bool is_open() const { return closed_by_ == kNever; }
  [[nodiscard]] bool is_over() const { return loop_.now() >= closed_by_; }
  [[nodiscard]] bool has_overflowed() const { return has_overflowed_; }
  [[nodiscard]] const os::SocketAddress& client() const { return arrival_.client; }

 private:
  void on_ready(uint32_t events);
  void take(MutableBytes input);
  void end();

  os::EventLoop& loop_;
  server::Arrival arrival_;
  MutableBytes buffer_;
  Handler handler_;
  os::Watch watch_;
  websocket::Decoder decoder_{websocket::Decoder::Role::kServer, Packet::kHeaderSize + Packet::kMaxPayload};
  ByteQueue output_;
  Time closed_by_ = kNever;
  bool is_blocked_ = false;
  bool has_finished_ = false;  // we have sent everything, and read only to let the client hear it
  bool has_overflowed_ = false;
};

}  // namespace relan::babo
