#include "support/bare_relay.h"

#include "core/bytes/text.h"

namespace relan::test {

Bytes client_frame(uint8_t first, ByteView payload) {
  ByteQueue out;
  websocket::append_frame(out, websocket::Opcode::kBinary, payload, websocket::Mask{0x37, 0xFA, 0x21, 0x3D});
  Bytes frame = copy(out.view());
  frame.front() = first;
  return frame;
}

std::string describe(const websocket::DecodedMessage& message) {
  std::string text;
  switch (message.opcode) {
    case websocket::Opcode::kText: text = "text "; break;
    case websocket::Opcode::kClose: text = "close "; break;
    case websocket::Opcode::kPing: text = "ping "; break;
    case websocket::Opcode::kPong: text = "pong "; break;
    default: break;
  }
  return std::string(trim(text.append(spaced(message.payload))));
}

Bytes BareRelay::Client::read_bytes() {
  set_blocked(false);
  owner_.relay_.refill(*this, SIZE_MAX, owner_.now_);
  Bytes bytes = copy(output().view());
  output().clear();
  return bytes;
}

Lines BareRelay::Client::read() {
  Bytes bytes = read_bytes();
  MutableBytes input = bytes;
  websocket::Decoder decoder(websocket::Decoder::Role::kClient, 2 * owner_.limits_.max_message + kKiB);
  Lines lines;
  while (const auto message = decoder.next(input)) lines.push_back(describe(*message));
  require(decoder.error() == websocket::CloseCode::kNone);
  return lines;
}

BareRelay::BareRelay(const room::RelayLimits& limits)
    : limits_(limits),
      relay_(
          limits, [this] { return ++epochs_; },
          [this](const room::Relay::Change& change) {
            std::string_view what =
                std::array{"joined", "away", "back", "left"}.at(static_cast<size_t>(change.what));
            if (change.reason) what = name(*change.reason);
            std::string& line = changes_.emplace_back(change.room);
            line.append(" ").append(std::to_string(change.index)).append(" ").append(what);
          }) {}

BareRelay::Client& BareRelay::connect(std::string_view target, const ShareKey& address) {
  Client& client = clients_.emplace_back(*this);
  relay_.open(client, room::parse_request(target), now_, address);
  return client;
}

void BareRelay::read_all() {
  for (Client& client : clients_) client.read_bytes();
}

void BareRelay::disconnect_all() {
  for (Client& client : clients_) client.disconnect();
}

void BareRelay::wait(Duration duration) {
  const Time end = now_ + duration;
  while (relay_.next_deadline() <= end) {
    now_ = std::max(now_, relay_.next_deadline());
    relay_.handle_timeout(now_);
  }
  now_ = end;
}

}  // namespace relan::test
