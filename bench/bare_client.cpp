#include "bare_client.h"

#include <netinet/tcp.h>

#include "core/room/protocol.h"
#include "platform/link/handshake.h"

namespace relan::bench {

os::Fd connect_to(const os::SocketAddress& address, int type) {
  os::Fd fd(os::check(socket(address.family(), type, 0), "make a socket"));
  os::check(connect(fd.get(), address.get(), address.size()), "connect");
  if (type == SOCK_STREAM) os::set_option(fd.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  return fd;
}

void send_all(int fd, ByteView bytes) {
  while (!bytes.empty()) {
    bytes = bytes.subspan(static_cast<size_t>(os::check(send(fd, bytes.data(), bytes.size(), 0), "send")));
  }
}

BareClient::BareClient(const std::string& url) {
  const auto parsed = std::get<link::Url>(link::parse_url(url));
  socket_ = connect_to(os::resolve(parsed.host, parsed.port).addresses.at(0), SOCK_STREAM);
  send_all(socket_.get(), bytes_of(link::upgrade_request(parsed, link::make_websocket_key())));
  // The relay writes its whole HTTP response at once, so one read is enough.
  input_ = read();
  input_ = input_.subspan(std::get<link::ResponseHead>(link::parse_response(text_of(input_))).size);
  if (!room::parse_welcome(next_message())) throw std::runtime_error("the relay offered no seat");
}

void BareClient::send(ByteView payload) {
  constexpr websocket::Mask kMask{1, 2, 3, 4};
  Writer<websocket::kMaxHeaderSize + 1> header;
  websocket::write_header(header, websocket::Opcode::kBinary, 1 + payload.size(), true);
  header.bytes(kMask).u8(static_cast<uint8_t>(room::Type::kData) ^ kMask[0]);
  output_.clear();
  output_.append(header.view());
  websocket::copy_masked(payload, output_.extend(payload.size()).data(), kMask, 1);
  send_all(socket_.get(), output_.view());
}

ByteView BareClient::receive() {
  for (;;) {
    if (const auto data = room::parse_data(next_message(), room::Direction::kToClient)) return data->payload;
  }
}

ByteView BareClient::next_message() {
  for (;;) {
    if (const auto message = decoder_.next(input_)) return message->payload;
    input_ = read();
  }
}

MutableBytes BareClient::read() {
  const ssize_t size = os::check(recv(socket_.get(), buffer_.data(), buffer_.size(), 0), "receive");
  if (size == 0) throw std::runtime_error("the relay closed the connection");
  return {buffer_.data(), static_cast<size_t>(size)};
}

}  // namespace relan::bench
