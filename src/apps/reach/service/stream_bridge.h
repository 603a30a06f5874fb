#pragma once

#include <list>
#include <memory>

#include "apps/reach/tunnel/end.h"
#include "platform/os/event_loop.h"
#include "platform/os/socket.h"

namespace relan::reach {

// Copies between local TCP connections and the streams of tunnels. At a guest the connections come from
// links, and at the host they lead to the relay, so neither needs to know of the tunnel.
class StreamBridge : NonCopyable {
 public:
  explicit StreamBridge(os::EventLoop& loop) : loop_(loop), buffer_(64 * kKiB) {}

  // Bytes in the kernel can no longer be reordered, so the buffers are small. Call before connect() or
  // listen().
  static os::Fd make_socket(int family);

  // `socket` may still be connecting. Without `stream`, a new one is opened when the session allows that.
  // `attachment` is released just before the socket is closed.
  void add(os::Fd socket, tunnel::SessionId session, std::optional<quic::StreamId> stream,
           std::shared_ptr<const void> attachment = nullptr);
  // Copies what it can, and flushes `end`. Closes the connections of sessions that have ended.
  void run(tunnel::End& end, Time now);

  [[nodiscard]] size_t size() const { return connections_.size(); }

 private:
  struct Connection {
    Connection(os::EventLoop& loop, os::Fd own, tunnel::SessionId session_id,
               std::optional<quic::StreamId> id);

    os::Fd socket;
    std::shared_ptr<const void> attachment;
    os::Watch watch;
    tunnel::SessionId session;
    std::optional<quic::StreamId> stream;
    bool is_readable = false;
    bool is_writable = false;
    bool has_read_all = false;
    bool has_written_all = false;
  };

  // Each returns false if the connection is to be closed.
  bool serve(Connection& connection, quic::Connection& streams);
  bool copy_to_stream(Connection& connection, quic::Connection& streams);
  static bool copy_to_socket(Connection& connection, quic::Connection& streams);

  os::EventLoop& loop_;
  std::list<Connection> connections_;
  Bytes buffer_;
  bool has_copied_ = false;  // into a stream, in this pass
};

}  // namespace relan::reach
