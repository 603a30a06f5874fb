// Test helpers for real sockets on the loopback interface, with ports chosen by the OS.
#pragma once

#include <list>

#include "apps/relay/server/server.h"
#include "core/transport/room_connection.h"
#include "support/bytes.h"

namespace relan::test {

// Returns 127.0.0.1:0.
os::SocketAddress any_loopback_port();

// One end of a TCP connection. Records everything received.
class RawSocket {
 public:
  RawSocket(os::EventLoop& loop, os::Fd socket);

  // `bytes` must fit the socket's send buffer.
  void send(ByteView bytes);
  void send(std::string_view text) { send(bytes_of(text)); }
  void stop_reading() { watch_.stop(); }
  void close();

  [[nodiscard]] bool has_head() const { return received.find("\r\n\r\n") != std::string::npos; }
  // Returns the bytes after the HTTP head.
  [[nodiscard]] Bytes body() const;

  std::string received;
  bool ended = false;

 private:
  os::Fd socket_;
  os::Watch watch_;
};

// A room member on a real WebSocket. Records its events.
struct NativeMember {
  NativeMember(const link::Dialer& dialer, const link::Url& url, const transport::ConnectionOptions& options)
      : membership({dialer}, {url}, options, os::clock_now()) {}

  void send(room::Class message_class, room::Index to, ByteView payload);

  transport::RoomConnection membership;
  Lines news;  // "seated", "joined 1", "left 1", "unseated"
  std::vector<Bytes> payloads;
};

// One event loop that runs both ends of a test.
class Loopback {
 public:
  // Starts the real server.
  void serve(server::ServerOptions options = {.address = any_loopback_port()});
  // Starts a server that only accepts. The test answers through accepted().
  void listen();

  server::Server& server() { return *server_; }
  std::list<RawSocket>& accepted() { return accepted_; }
  os::EventLoop& loop() { return loop_; }

  // These address the server that serve() or listen() started.
  [[nodiscard]] link::Url url(std::string target = "/room") const;
  RawSocket& connect();
  // By default, the member neither resumes nor rejoins.
  NativeMember& dial(const link::Url& url,
                     const transport::ConnectionOptions& options = {.hold_seconds = 0, .rejoin = false});
  // Connects, and runs until the member has joined or failed.
  NativeMember& join(std::string target = "/room");

  // Returns false after 30 s, which is far longer than any test needs.
  [[nodiscard]] bool run_until(const std::function<bool()>& condition);

 private:
  Time run_once();

  os::EventLoop loop_;
  os::SocketAddress address_;
  std::unique_ptr<server::Server> server_;
  server::Drops listener_drops_;
  std::unique_ptr<server::TcpListener> listener_;
  std::list<RawSocket> accepted_;
  std::list<RawSocket> connected_;
  std::list<NativeMember> members_;
};

// A valid WebSocket request, with the key of RFC 6455's example.
std::string upgrade_text(std::string_view target = "/room");

}  // namespace relan::test
