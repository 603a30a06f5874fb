#pragma once

#include "apps/relay/server/main_thread.h"
#include "apps/relay/server/shared_state.h"
#include "core/websocket/decoder.h"
#include "games/babo/rules/messages.h"

namespace relan::babo {

// One client's WebSocket, which carries packets of baboNet, the game's network library. Call flush() to send
// the queued output, and destroy the socket once is_over().
class ClientSocket {
 public:
  // A client with more unsent output than this is disconnected.
  static constexpr size_t kMaxOutput = 512 * kKiB;
  // Pings go unanswered while this much output is unsent.
  static constexpr size_t kMaxOutputForPong = 16 * kKiB;
  static constexpr Duration kCloseTimeout = std::chrono::seconds(2);

  using Handler = std::function<void(const NetFrame&)>;

  // `buffer` is the read buffer of all sockets, and must outlive them.
  ClientSocket(server::MainThread& thread, server::PendingUpgrade pending, MutableBytes buffer);

  // Call accept() or refuse() before any other method, to complete or to reject the WebSocket upgrade.
  void accept(Handler handler);
  void refuse(const std::string& response);

  void send(const NetFrame& packet);
  void close(websocket::CloseCode code = websocket::CloseCode::kNormal);
  void flush();

  [[nodiscard]] bool is_open() const { return close_deadline_ == kNever; }
  [[nodiscard]] bool is_over() const { return loop_.now() >= close_deadline_; }
  [[nodiscard]] bool has_overflowed() const { return has_overflowed_; }
  [[nodiscard]] const os::SocketAddress& address() const { return pending_.address; }

  bool hears_broadcasts = false;  // set by the game that has admitted the client

 private:
  void on_ready(uint32_t events);
  void take(MutableBytes input);
  void end();  // closes at once, without a close frame

  os::EventLoop& loop_;
  server::PendingUpgrade pending_;
  MutableBytes buffer_;
  Handler handler_;
  server::TimeShares::Watch watch_;
  websocket::Decoder decoder_{websocket::Decoder::Role::kServer,
                              NetFrame::kHeaderSize + NetFrame::kMaxPayload};
  ByteQueue output_;
  Time close_deadline_ = kNever;  // when to close the socket; kNever while the WebSocket is open
  bool is_blocked_ = false;       // the kernel's send buffer is full
  bool is_half_closed_ = false;   // reading continues, because an RST could discard the output
  bool has_overflowed_ = false;
};

}  // namespace relan::babo
