#include "apps/reach/service/stream_bridge.h"

#include "platform/tls/stream_socket.h"

namespace relan::reach {

StreamBridge::Connection::Connection(os::EventLoop& loop, os::Fd own, tunnel::SessionId session_id,
                                     std::optional<quic::StreamId> id)
    : socket(std::move(own)),
      watch(loop,
            [this](uint32_t events) {
              is_readable |= (events & ~uint32_t{POLLOUT}) != 0;
              is_writable |= (events & ~uint32_t{POLLIN}) != 0;
            }),
      session(session_id),
      stream(id) {}

os::Fd StreamBridge::make_socket(int family) {
  os::Fd socket = os::tcp_socket(family);
  os::set_low_latency(socket.get(), link::StreamSocket::kMaxUnsent);
  os::set_option(socket.get(), SOL_SOCKET, SO_RCVBUF, static_cast<int>(16 * kKiB));
  return socket;
}

void StreamBridge::add(os::Fd socket, tunnel::SessionId session, std::optional<quic::StreamId> stream,
                       std::shared_ptr<const void> attachment) {
  connections_.emplace_back(loop_, std::move(socket), session, stream).attachment = std::move(attachment);
}

// Sending makes space in the streams, so a flush comes first, and the passes repeat until nothing is copied.
void StreamBridge::run(tunnel::End& end, Time now) {
  end.flush(now);
  do {
    has_copied_ = false;
    connections_.remove_if([&](Connection& connection) {
      tunnel::Session* session = end.find(connection.session);
      return session == nullptr || session->has_ended(now) || !serve(connection, session->streams());
    });
    end.flush(now);
  } while (has_copied_);
}

bool StreamBridge::serve(Connection& connection, quic::Connection& streams) {
  if (!connection.stream) connection.stream = streams.open();
  if (!connection.stream) return true;
  if (!copy_to_stream(connection, streams) || !copy_to_socket(connection, streams) ||
      (connection.has_read_all && connection.has_written_all)) {
    streams.close(*connection.stream);
    return false;
  }
  const uint32_t events = (connection.is_readable || connection.has_read_all ? 0U : POLLIN) |
                          (connection.is_writable ? 0U : POLLOUT);
  events == 0 ? connection.watch.stop() : connection.watch.set(connection.socket.get(), events);
  return true;
}

bool StreamBridge::copy_to_stream(Connection& connection, quic::Connection& streams) {
  const size_t space = std::min(streams.space(*connection.stream), buffer_.size());
  if (!connection.is_readable || connection.has_read_all || space == 0) return true;
  const ssize_t size = os::receive(connection.socket.get(), MutableBytes(buffer_).first(space));
  connection.is_readable = std::cmp_equal(size, space);
  if (size < 0 && os::try_again(os::last_error())) return true;
  has_copied_ = true;
  if (size > 0) {
    streams.write(*connection.stream, ByteView(buffer_).first(static_cast<size_t>(size)));
  } else {
    connection.has_read_all = true;
    streams.finish(*connection.stream);
  }
  return size >= 0;
}

bool StreamBridge::copy_to_socket(Connection& connection, quic::Connection& streams) {
  while (connection.is_writable && !streams.peek(*connection.stream).empty()) {
    os::Send send{connection.socket.get(), streams.peek(*connection.stream)};
    os::send_one(send);
    if (send.sent == 0 && !os::try_again(os::last_error())) return false;
    connection.is_writable = send.sent == send.bytes.size();
    streams.consume(*connection.stream, send.sent);
  }
  if (connection.is_writable && streams.at_end(*connection.stream) &&
      !std::exchange(connection.has_written_all, true))
    shutdown(os::native(connection.socket.get()), os::kShutdownWrite);
  return true;
}

}  // namespace relan::reach
