#include "games/babo/server/client_socket.h"

namespace relan::babo {

ClientSocket::ClientSocket(server::MainThread& thread, server::PendingUpgrade pending, MutableBytes buffer)
    : loop_(thread.loop),
      pending_(std::move(pending)),
      buffer_(buffer),
      watch_(thread.time_shares, server::share_key(pending_.address),
             [this](uint32_t events) { on_ready(events); }) {
  pending_.claim->on_revoked(thread.tasks, [this] { end(); });
  try {
    watch_.set(pending_.transport.fd(), POLLIN);
  } catch (const std::system_error&) {
    end();
  }
}

void ClientSocket::accept(Handler handler) {
  handler_ = std::move(handler);
  output_.append(bytes_of(pending_.response));
  take(pending_.input);
  pending_.input = {};
  flush();
}

void ClientSocket::refuse(const std::string& response) {
  output_.append(bytes_of(response));
  close_deadline_ = std::min(close_deadline_, loop_.now() + kCloseTimeout);
  flush();
}

void ClientSocket::send(const NetFrame& packet) {
  if (!is_open()) return;
  if (output_.size() > kMaxOutput) {
    has_overflowed_ = true;
    return end();
  }
  Writer<websocket::kMaxHeaderSize + NetFrame::kHeaderSize> head;
  websocket::write_header(head, websocket::Opcode::kBinary, NetFrame::kHeaderSize + packet.payload.size());
  output_.append({head.bytes(packet.header()).view(), packet.payload});
}

void ClientSocket::close(websocket::CloseCode code) {
  if (!is_open()) return;
  websocket::append_frame(output_, websocket::Opcode::kClose, websocket::close_payload(code).view());
  close_deadline_ = loop_.now() + kCloseTimeout;
}

void ClientSocket::flush() {
  link::StreamSocket& transport = pending_.transport;
  if (is_over() || is_blocked_) return;
  while (!is_blocked_ && (!output_.empty() || transport.unsent() > 0)) is_blocked_ = !transport.send(output_);
  watch_.set(transport.fd(), is_blocked_ ? POLLIN | POLLOUT : POLLIN);
  if (!is_open() && !is_blocked_ && !std::exchange(is_half_closed_, true)) transport.finish();
}

void ClientSocket::on_ready(uint32_t events) {
  if ((events & POLLOUT) != 0) {
    is_blocked_ = false;
    flush();
  }
  if ((events & ~uint32_t{POLLOUT}) == 0) return;
  const link::StreamSocket::Input input = pending_.transport.receive(buffer_);
  take(input.bytes);
  if (input.ended) end();
}

// Decodes WebSocket frames. Text messages are ignored.
void ClientSocket::take(MutableBytes input) {
  while (is_open() && !input.empty()) {
    const auto message = decoder_.next(input);
    if (decoder_.error() != websocket::CloseCode::kNone) close(decoder_.error());
    if (!message) return;
    if (message->opcode == websocket::Opcode::kClose) close();
    if (message->opcode == websocket::Opcode::kPing && output_.size() < kMaxOutputForPong)
      websocket::append_frame(output_, websocket::Opcode::kPong, message->payload);
    if (message->opcode != websocket::Opcode::kBinary) continue;
    const auto packet = NetFrame::parse(message->payload);
    packet ? handler_(*packet) : close(websocket::CloseCode::kProtocolError);
  }
}

void ClientSocket::end() {
  close_deadline_ = Time();
  watch_.stop();
}

}  // namespace relan::babo
