#include "games/babo/server/line.h"

namespace relan::server {

BaboLine::BaboLine(os::EventLoop& loop, Arrival arrival, MutableBytes buffer)
    : loop_(loop),
      arrival_(std::move(arrival)),
      buffer_(buffer),
      watch_(loop, [this](uint32_t events) { on_ready(events); }) {
  try {
    watch_.set(arrival_.transport.fd(), POLLIN);
  } catch (const std::system_error&) {
    end();
  }
}

void BaboLine::accept(Handler handler) {
  handler_ = std::move(handler);
  output_.append(bytes_of(arrival_.response));
  take(arrival_.input);
  arrival_.input = {};
  flush();
}

void BaboLine::refuse(const std::string& response) {
  output_.append(bytes_of(response));
  closed_by_ = std::min(closed_by_, loop_.now() + kClosePatience);
  flush();
}

void BaboLine::send(const babo::Packet& packet) {
  if (!is_open()) return;
  if (output_.size() > kMaxOutput) {
    has_overflowed_ = true;
    return end();
  }
  Writer<websocket::kMaxHeaderSize + babo::Packet::kHeaderSize> head;
  websocket::write_header(head, websocket::Opcode::kBinary,
                          babo::Packet::kHeaderSize + packet.payload.size());
  output_.append({head.bytes(packet.header()).view(), packet.payload});
}

void BaboLine::close(websocket::CloseCode code) {
  if (!is_open()) return;
  websocket::append_frame(output_, websocket::Opcode::kClose, websocket::close_payload(code).view());
  closed_by_ = loop_.now() + kClosePatience;
}

void BaboLine::flush() {
  link::StreamSocket& transport = arrival_.transport;
  if (is_over() || is_blocked_) return;
  while (!is_blocked_ && (!output_.empty() || transport.unsent() > 0)) is_blocked_ = !transport.send(output_);
  watch_.set(transport.fd(), is_blocked_ ? POLLIN | POLLOUT : POLLIN);
  if (!is_open() && !is_blocked_ && !std::exchange(has_finished_, true)) transport.finish();
}

void BaboLine::on_ready(uint32_t events) {
  if ((events & POLLOUT) != 0) {
    is_blocked_ = false;
    flush();
  }
  if ((events & ~uint32_t{POLLOUT}) == 0) return;
  const link::StreamSocket::Input input = arrival_.transport.receive(buffer_);
  take(input.bytes);
  if (input.ended) end();
}

// Text is ignored.
void BaboLine::take(MutableBytes input) {
  while (is_open() && !input.empty()) {
    const auto message = decoder_.next(input);
    if (decoder_.error() != websocket::CloseCode::kNone) close(decoder_.error());
    if (!message) return;
    if (message->opcode == websocket::Opcode::kClose) close();
    if (message->opcode == websocket::Opcode::kPing && output_.size() < kMaxOutput)
      websocket::append_frame(output_, websocket::Opcode::kPong, message->payload);
    if (message->opcode != websocket::Opcode::kBinary) continue;
    const auto packet = babo::Packet::parse(message->payload);
    packet ? handler_(*packet) : close(websocket::CloseCode::kProtocolError);
  }
}

void BaboLine::end() {
  closed_by_ = Time();
  watch_.stop();
}

}  // namespace relan::server
