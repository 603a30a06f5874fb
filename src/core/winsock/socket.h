#pragma once

#include <functional>
#include <list>

#include "core/bytes/non_copyable.h"
#include "core/winsock/connection.h"

namespace relan::winsock {

class Host;

// A socket as Windows has it, on any network. No call blocks: where one would, it gives WSAEWOULDBLOCK, and
// the caller may try again after the host has run. Each int is zero or a WinSock error.
class Socket : NonCopyable {
 public:
  struct Kind {
    Protocol protocol = Protocol::kUdp;
    int32_t type = 0;  // SOCK_DGRAM and so on
    uint8_t ipx_type = 0;
  };

  // Each is as getsockopt() gives it.
  struct Options : PortOptions {
    int32_t exclusive = 0;
    int32_t broadcast = 0;
    int32_t send_buffer = 64 * 1024;
    int32_t send_timeout = 0;
    int32_t receive_timeout = 0;
    int32_t linger = 0;
    int32_t linger_seconds = 0;
    int32_t ipx_type = 0;
    int32_t ipx_filter = -1;
    int32_t ipx_broadcasts = 1;
    int32_t ipx_extended = 0;
    // These are only remembered.
    int32_t spx_type = 0;
    int32_t spx_prompt_ack = 0;
    int32_t debug = 0;
    int32_t dont_route = 0;
    int32_t oob_inline = 0;
    int32_t tos = 0;
    int32_t dont_fragment = 0;
  };

  struct Received {
    int error = 0;  // with WSAEMSGSIZE the rest is set too
    size_t size = 0;
    Endpoint from;
    uint8_t ipx_type = 0;
    bool to_group = false;
  };

  // As select() means them.
  struct Readiness {
    bool read = false;
    bool write = false;
    bool failed = false;
  };

  // For WSAEventSelect() and WSAAsyncSelect(). An accepted socket inherits it.
  struct Watcher {
    int32_t events = 0;
    std::function<void(const Socket&, int32_t event, int error)> tell;
  };

  struct Events {
    int32_t happened = 0;
    int connect_error = 0;
    int close_error = 0;
  };

  static constexpr size_t kMaxDatagram = 65507;
  // One send takes no more of a stream than this.
  static constexpr size_t kMaxSend = 16 * kMiB;
  static constexpr size_t kMaxGroups = 64;
  static constexpr size_t kMaxCounted = 256;

  // By socket()'s arguments.
  static Result<Kind> choose_kind(int family, int type, int protocol);

  Socket(Host& host, Kind kind);
  // Closes as SO_LINGER says, without waiting.
  ~Socket();

  // socket.cpp
  int bind(Endpoint local);
  int listen();
  Result<std::unique_ptr<Socket>> accept();
  // A stream that has started gives WSAEWOULDBLOCK, and so does connect_result() until that is over.
  int connect(Endpoint to);
  int connect_result();
  int shutdown(int how);
  Result<Endpoint> local();
  Result<Endpoint> peer();

  // socket_io.cpp
  Result<size_t> send(ByteView data, std::optional<Endpoint> to, int flags,
                      std::optional<uint8_t> ipx_type = {});
  Received receive(MutableBytes buffer, int flags);
  // As FIONREAD. Of datagrams it counts no more than kMaxCounted, and stops at 64 KiB.
  size_t available();
  [[nodiscard]] size_t unsent() const { return connection_ ? connection_->unsent() : 0; }

  // socket_options.cpp. `value` is also the input of some options.
  Result<size_t> get_option(int level, int name, MutableBytes value);
  int set_option(int level, int name, ByteView value);

  // socket_events.cpp
  Readiness readiness();
  // Whether its connection, or the attempt at one, has ended with an error.
  [[nodiscard]] bool has_failed() {
    return connect_error_ != 0 || (connection_ && connection_->channel().status().error != 0);
  }
  void watch(Watcher watcher);
  [[nodiscard]] bool watched() const { return watcher_.events != 0; }
  Events take_events() { return std::exchange(events_, {}); }
  // Moves unsent bytes, and gives whether anything changed.
  bool push();
  // Resets its connection.
  void abort();
  void tell_watcher();

  [[nodiscard]] Host& host() const { return host_; }
  [[nodiscard]] Protocol protocol() const { return kind_.protocol; }
  [[nodiscard]] bool keeps_boundaries() const { return kind_.type != RELAN_SOCK_STREAM; }
  [[nodiscard]] const Options& options() const { return options_; }
  // Nothing for an accepted socket, which stands in nobody's way.
  [[nodiscard]] std::optional<Endpoint> bound() const {
    return port_ ? std::optional(port_->local()) : std::nullopt;
  }

  uint32_t id = 0;  // its handle
  bool nonblocking = false;

 private:
  enum class State : uint8_t { kIdle, kListening, kConnecting, kConnected };

  int bind_if_need_be();
  int connect_datagrams(Endpoint to);
  void adopt(std::unique_ptr<Channel> channel);
  void follow_connect();
  bool has_caller();

  Result<size_t> send_datagram(ByteView data, std::optional<Endpoint> to, uint8_t ipx_type);
  Result<size_t> send_stream(ByteView data);
  Received receive_datagram(MutableBytes buffer, bool peek);
  Received receive_stream(MutableBytes buffer, bool peek);
  bool has_packet();
  bool fetch_packet();
  [[nodiscard]] bool wants(const Packet& packet) const;
  [[nodiscard]] bool has_send_room() const;

  int32_t* plain_option(int level, int name, bool& is_flag);
  [[nodiscard]] bool has_level(int level) const;
  Result<int32_t> computed_option(int level, int name);
  Result<size_t> get_ipx_address(MutableBytes value);
  int set_special_option(int level, int name, ByteView value);
  int change_group(bool join, ByteView value);

  void note(int32_t event, bool holds, int error = 0);

  Host& host_;
  Kind kind_;
  Options options_;
  State state_ = State::kIdle;
  std::unique_ptr<Port> port_;
  std::optional<Connection> connection_;
  std::unique_ptr<Channel> caller_;  // the next to be accepted
  std::list<Packet> packets_;        // the next to be received
  std::optional<Endpoint> peer_;     // of datagrams
  bool receiving_ = true;
  bool sending_ = true;
  int connect_error_ = 0;  // until the next connect()
  int pending_error_ = 0;  // until SO_ERROR is read

  Watcher watcher_;
  int32_t armed_ = 0;  // the events that may be told again
  Events events_;
};

}  // namespace relan::winsock
