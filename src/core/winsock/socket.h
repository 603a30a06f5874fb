// A socket with Windows' semantics, on any SocketBackend.
#pragma once

#include <functional>
#include <list>

#include "core/winsock/buffered_stream.h"
#include "core/winsock/native_layouts.h"
#include "core/winsock/socket_name.h"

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
    bool ipv6 = false;  // AF_INET6. `protocol` is then kUdp or kTcp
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
    int32_t packet_info = 0;   // this and the next two select the control messages of WSARecvMsg()
    int32_t receive_ttl = 0;
    int32_t receive_tos = 0;
    int32_t oob_inline = 0;
    int32_t error = 0;  // SO_ERROR: why a non-blocking connect() failed, until one succeeds
    // These are stored but have no effect.
    int32_t spx_type = 0;
    int32_t spx_immediate_ack = 0;
    int32_t debug = 0;
    int32_t dont_route = 0;
    int32_t tos = 0;
    int32_t dont_fragment = 0;
    int32_t conditional_accept = 0;
    int32_t keep_alive_idle = 7200;
    int32_t keep_alive_count = 10;
    int32_t keep_alive_interval = 1;
    int32_t unicast_adapter = 0;
    int32_t ipv6_multicast_adapter = 0;
    int32_t protection_level = -1;
  };

  struct Received {
    int error = 0;  // with WSAEMSGSIZE, the other fields are valid too
    size_t size = 0;
    SocketName from;
    uint8_t ipx_type = 0;
    bool is_broadcast_or_multicast = false;
    SocketName to;  // of a datagram
    uint8_t ttl = 0;
  };

  struct Readiness {
    bool read = false;  // this and the next two are the sets of select()
    bool write = false;
    bool failed = false;
    int polled = 0;  // the POLL bits of WSAPoll()
  };

  // The addresses of a connection.
  struct Ends {
    SocketName local;
    SocketName remote;
  };

  // A local address that the socket is bound to. A dual-stack socket has one in each family.
  struct Binding {
    SocketName name;
    int width = 0;  // 0 for one address, 1 for the family's wildcard, and 2 for the wildcard of both families
  };

  // A WSAEventSelect() or WSAAsyncSelect() registration. Accepted sockets inherit the listener's.
  struct Watcher {
    int32_t events = 0;
    std::function<void(const WinsockSocket&, int32_t event, int error)> notify;
    bool posts_messages = false;  // WSAAsyncSelect()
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
  // A flag of receive(), for an overlapped call that began earlier and so survives shutdown().
  static constexpr int kResumed = 1 << 30;

  // Validates the arguments of socket().
  static Result<Kind> choose_kind(int family, int type, int protocol);

  WinsockSocket(WinsockHost& host, Kind kind);
  // Closes as SO_LINGER says, without waiting.
  ~WinsockSocket();

  // socket.cpp
  int bind(const SocketName& local);
  int listen();
  Result<Ends> next_connection();  // the one that accept() would take
  Result<std::unique_ptr<WinsockSocket>> accept();
  // Implements AcceptEx(). `other` keeps its own blocking mode and Watcher.
  int accept_into(WinsockSocket& other);
  // On a stream, connect() returns WSAEWOULDBLOCK, as does connect_result() until the attempt ends.
  int connect(SocketName to);
  int connect_result();
  // Takes back a failed attempt's SO_ERROR, once a blocking connect() has returned that error.
  void clear_error() { options_.error = 0; }
  int shutdown(int how);
  // Implements TF_REUSE_SOCKET: closes the connection, so that the socket can connect or accept another.
  int disconnect();
  Result<SocketName> local();
  Result<SocketName> peer();
  [[nodiscard]] std::optional<Binding> binding(bool ipv6) const;  // nullopt for an accepted socket

  // socket_io.cpp
  Result<size_t> send(ByteView data, std::optional<SocketName> to, int flags,
                      std::optional<uint8_t> ipx_type = {});
  Received receive(MutableBytes buffer, int flags);
  [[nodiscard]] PacketInfo packet_info(const Received& received) const;
  // Implements FIONREAD. Counts at most kMaxCounted datagrams, and stops at about 64 KiB.
  size_t available();
  [[nodiscard]] size_t unsent() const { return connection_ ? connection_->unsent() : 0; }

  // socket_options.cpp. get_option() also reads `value`, for IPX_ADDRESS.
  Result<size_t> get_option(int level, int name, MutableBytes value);
  int set_option(int level, int name, ByteView value);

  // socket_ioctls.cpp
  IoctlResult control(uint32_t command, ByteView input, MutableBytes output);
  Bytes own_names();  // the adapters' addresses, as a series of sockaddrs
  // Whether the adapter's address differs from what it was at the last SIO_ADDRESS_LIST_CHANGE.
  bool has_address_changed();

  // socket_events.cpp
  Readiness readiness();
  void watch(Watcher watcher);
  [[nodiscard]] bool watched() const { return watcher_.events != 0; }
  Events take_events();
  // Windows posts FD_READ again even after a recv() with a bad argument.
  void note_failed_receive();
  // Writes unsent bytes to the stream. Returns whether anything changed.
  bool flush();
  // Resets the connection.
  void abort();
  void notify_watcher();

  [[nodiscard]] WinsockHost& host() const { return host_; }
  [[nodiscard]] Protocol protocol() const { return kind_.protocol; }
  [[nodiscard]] bool keeps_boundaries() const { return kind_.type != RELAN_SOCK_STREAM; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Kind& kind() const { return kind_; }
  [[nodiscard]] Family family() const {
    return kind_.ipv6 ? Family::kIpv6 : is_ipx(protocol()) ? Family::kIpx : Family::kIpv4;
  }

  uint32_t id = 0;  // the SOCKET handle
  bool nonblocking = false;
  // An overlapped call waits for data or a connection. That call gets what arrives, and no event fires.
  bool has_overlapped_read = false;

 private:
  enum class State : uint8_t { kIdle, kListening, kConnecting, kConnected };

  // What has arrived through one of the socket's endpoints.
  template <typename Value>
  struct Arrived {
    Value value;
    bool ipv6 = false;
  };

  // An event that fires while something waits to be read: FD_READ, FD_OOB or FD_ACCEPT.
  enum Input : uint8_t { kData, kUrgent, kConnections };

  [[nodiscard]] bool is_bound() const { return endpoints_[0] || endpoints_[1]; }
  // Binds if need be, and returns the endpoint that can reach `to`.
  Result<BoundEndpoint*> endpoint_for(const SocketName& to);
  int connect_datagrams(const SocketName& to);
  void adopt(std::unique_ptr<ByteStream> stream);
  void poll_connect();
  bool has_pending_accept();
  void close_connection();

  Result<size_t> send_datagram(ByteView data, std::optional<SocketName> to, uint8_t ipx_type);
  Result<size_t> send_stream(ByteView data, bool is_urgent);
  Received receive_datagram(MutableBytes buffer, bool peek);
  Received receive_stream(MutableBytes buffer, bool peek);
  Received receive_urgent(MutableBytes buffer, bool peek);
  bool has_packet();
  bool fetch_packet();
  [[nodiscard]] bool passes_filter(const Arrived<ReceivedDatagram>& packet) const;
  [[nodiscard]] bool has_send_space() const;
  [[nodiscard]] bool may_broadcast() const { return options_.broadcast != 0 || is_ipx(protocol()); }

  [[nodiscard]] bool has_level(int level, int name) const;
  Result<int32_t> computed_option(int level, int name);
  Result<size_t> get_ipx_address(MutableBytes value);
  int set_special_option(int level, int name, ByteView value);
  int set_special_socket_option(int name, ByteView value);
  int change_group(bool join, ByteView value);
  int change_ipv6_group(bool join, ByteView value);

  IoctlResult route_query(ByteView input, MutableBytes output);
  Ipv4 adapter_address();

  void fire_event(int32_t event, int error = 0);
  void fire_once(int32_t event, bool condition, int error = 0);
  void note_input(Input input, size_t amount);
  void reenable(Input input);

  WinsockHost& host_;
  Kind kind_;
  Options options_;
  State state_ = State::kIdle;
  std::array<std::unique_ptr<BoundEndpoint>, 2> endpoints_;  // the second is for IPv6
  bool ipv6_goes_first_ = false;  // alternates, so that neither endpoint can starve the other
  std::optional<BufferedStream> connection_;
  bool is_connection_ipv6_ = false;
  Time connected_at_;
  Arrived<std::unique_ptr<ByteStream>> pending_accept_;  // the next connection to accept
  std::list<Arrived<ReceivedDatagram>> packets_;         // fetched datagrams, not yet read
  std::optional<SocketName> peer_;                       // a datagram socket's connect() address
  bool receiving_ = true;
  bool sending_ = true;
  int connect_error_ = 0;              // until the next connect()
  std::optional<Ipv4> known_address_;  // the adapter's, while SIO_ADDRESS_LIST_CHANGE waits

  Watcher watcher_;
  int32_t armed_ = RELAN_FD_WRITE | RELAN_FD_CLOSE;  // fire_once() may fire these
  std::array<size_t, 3> announced_{};                // by Input: the amount that an event has announced
  Events events_;                                    // not yet taken by WSAEnumNetworkEvents()
};

}  // namespace relan::winsock
