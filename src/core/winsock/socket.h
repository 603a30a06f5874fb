// A socket with Windows' semantics, on any SocketBackend.
#pragma once

#include <functional>
#include <list>

#include "core/winsock/buffered_stream.h"

namespace relan::winsock {

class WinsockHost;  // the emulated machine that a socket belongs to

// A call that would block returns WSAEWOULDBLOCK, and the caller may retry after WinsockHost::run(). Each
// function that returns int returns zero on success, or else a WinSock error code.
class WinsockSocket : NonCopyable {
 public:
  struct Kind {
    Protocol protocol = Protocol::kUdp;
    int32_t type = 0;  // SOCK_DGRAM and so on
    uint8_t ipx_type = 0;
  };

  // Values are as getsockopt() returns them.
  struct Options : EndpointOptions {
    int32_t exclusive = 0;  // SO_EXCLUSIVEADDRUSE
    int32_t broadcast = 0;
    int32_t send_buffer = 64 * 1024;
    int32_t send_timeout = 0;
    int32_t receive_timeout = 0;
    int32_t linger = 0;
    int32_t linger_seconds = 0;
    int32_t ipx_type = 0;
    int32_t ipx_filter = -1;  // the only IPX packet type to receive, or -1 for all
    int32_t ipx_broadcasts = 1;
    int32_t ipx_extended = 0;  // IPX_EXTENDED_ADDRESS: addresses also carry the packet type
    // These are stored but have no effect.
    int32_t spx_type = 0;
    int32_t spx_immediate_ack = 0;
    int32_t debug = 0;
    int32_t dont_route = 0;
    int32_t oob_inline = 0;
    int32_t tos = 0;
    int32_t dont_fragment = 0;
  };

  struct Received {
    int error = 0;  // with WSAEMSGSIZE, the other fields are valid too
    size_t size = 0;
    Endpoint from;
    uint8_t ipx_type = 0;
    bool is_broadcast_or_multicast = false;
  };

  // The three sets of select().
  struct Readiness {
    bool read = false;
    bool write = false;
    bool failed = false;
  };

  // A WSAEventSelect() or WSAAsyncSelect() registration. Accepted sockets inherit the listener's.
  struct Watcher {
    int32_t events = 0;
    std::function<void(const WinsockSocket&, int32_t event, int error)> notify;
  };

  struct Events {
    int32_t fired = 0;  // FD_ event bits
    int connect_error = 0;
    int close_error = 0;
  };

  static constexpr size_t kMaxDatagram = 65507;
  // Most bytes that one send() on a stream accepts.
  static constexpr size_t kMaxSend = 16 * kMiB;
  static constexpr size_t kMaxGroups = 64;    // multicast groups
  static constexpr size_t kMaxCounted = 256;  // datagrams that available() counts

  // Validates the arguments of socket().
  static Result<Kind> choose_kind(int family, int type, int protocol);

  WinsockSocket(WinsockHost& host, Kind kind);
  // Closes as SO_LINGER says, without waiting.
  ~WinsockSocket();

  // socket.cpp
  int bind(Endpoint local);
  int listen();
  Result<std::unique_ptr<WinsockSocket>> accept();
  // On a stream, connect() returns WSAEWOULDBLOCK, as does connect_result() until the attempt ends.
  int connect(Endpoint to);
  int connect_result();
  int shutdown(int how);
  Result<Endpoint> local();
  Result<Endpoint> peer();

  // socket_io.cpp
  Result<size_t> send(ByteView data, std::optional<Endpoint> to, int flags,
                      std::optional<uint8_t> ipx_type = {});
  Received receive(MutableBytes buffer, int flags);
  // Implements FIONREAD. Counts at most kMaxCounted datagrams, and stops at about 64 KiB.
  size_t available();
  [[nodiscard]] size_t unsent() const { return connection_ ? connection_->unsent() : 0; }

  // socket_options.cpp. get_option() also reads `value`, for IPX_ADDRESS.
  Result<size_t> get_option(int level, int name, MutableBytes value);
  int set_option(int level, int name, ByteView value);

  // socket_events.cpp
  Readiness readiness();
  // Returns whether the connection or the connection attempt has failed.
  [[nodiscard]] bool has_failed() {
    return connect_error_ != 0 || (connection_ && connection_->stream().status().error != 0);
  }
  void watch(Watcher watcher);
  [[nodiscard]] bool watched() const { return watcher_.events != 0; }
  Events take_events() { return std::exchange(events_, {}); }
  // Writes unsent bytes to the stream. Returns whether anything changed.
  bool flush();
  // Resets the connection.
  void abort();
  void notify_watcher();

  [[nodiscard]] WinsockHost& host() const { return host_; }
  [[nodiscard]] Protocol protocol() const { return kind_.protocol; }
  [[nodiscard]] bool keeps_boundaries() const { return kind_.type != RELAN_SOCK_STREAM; }
  [[nodiscard]] const Options& options() const { return options_; }
  // Returns nullopt if unbound. An accepted socket counts as unbound, because it never conflicts with a bind.
  [[nodiscard]] std::optional<Endpoint> bound() const {
    return endpoint_ ? std::optional(endpoint_->local()) : std::nullopt;
  }

  uint32_t id = 0;  // the SOCKET handle
  bool nonblocking = false;

 private:
  enum class State : uint8_t { kIdle, kListening, kConnecting, kConnected };

  int ensure_bound();
  int connect_datagrams(Endpoint to);
  void adopt(std::unique_ptr<ByteStream> stream);
  void poll_connect();
  bool has_pending_accept();

  Result<size_t> send_datagram(ByteView data, std::optional<Endpoint> to, uint8_t ipx_type);
  Result<size_t> send_stream(ByteView data);
  Received receive_datagram(MutableBytes buffer, bool peek);
  Received receive_stream(MutableBytes buffer, bool peek);
  bool has_packet();
  bool fetch_packet();
  [[nodiscard]] bool passes_filter(const ReceivedDatagram& packet) const;
  [[nodiscard]] bool has_send_space() const;

  [[nodiscard]] bool has_level(int level) const;
  Result<int32_t> computed_option(int level, int name);
  Result<size_t> get_ipx_address(MutableBytes value);
  int set_special_option(int level, int name, ByteView value);
  int change_group(bool join, ByteView value);

  void fire_event(int32_t event, bool condition, int error = 0);

  WinsockHost& host_;
  Kind kind_;
  Options options_;
  State state_ = State::kIdle;
  std::unique_ptr<BoundEndpoint> endpoint_;
  std::optional<BufferedStream> connection_;
  std::unique_ptr<ByteStream> pending_accept_;  // the next connection to accept
  std::list<ReceivedDatagram> packets_;         // fetched datagrams, not yet read
  std::optional<Endpoint> peer_;                // a datagram socket's connect() address
  bool receiving_ = true;
  bool sending_ = true;
  int connect_error_ = 0;  // until the next connect()
  int pending_error_ = 0;  // until SO_ERROR is read

  Watcher watcher_;
  int32_t armed_ = 0;  // the FD_ events that may fire again
  Events events_;
};

}  // namespace relan::winsock
