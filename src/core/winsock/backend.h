// Interfaces of the network beneath WinSock sockets: a room, or the machine's own network. WinsockSocket
// adds the Windows-specific behaviour on top. No call blocks, and errors are WinSock codes.
#pragma once

#include <relan/winsock_constants.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/bytes/address.h"
#include "core/bytes/bytes.h"
#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"
#include "core/lan/ip_packet.h"

namespace relan::winsock {

// IPX uses Endpoint too: a node is two zero bytes and an IPv4 address, and an IPX socket number is a port.
// SPX is IPX's reliable protocol, and kEcho is ICMP echo (ping).
//
// So does IPv6: a machine's link-local address stands as its IPv4 address, ::1 as 127.0.0.1, and :: as
// 0.0.0.0.
enum class Protocol : uint8_t { kUdp, kTcp, kIpx, kSpx, kEcho, kUdp6, kTcp6 };

constexpr bool is_stream(Protocol protocol) {
  return protocol == Protocol::kTcp || protocol == Protocol::kSpx || protocol == Protocol::kTcp6;
}
constexpr bool is_ipx(Protocol protocol) { return protocol == Protocol::kIpx || protocol == Protocol::kSpx; }
constexpr bool is_ipv6(Protocol protocol) {
  return protocol == Protocol::kUdp6 || protocol == Protocol::kTcp6;
}

struct WsaError {
  int code = 0;
};

template <typename Value>
struct Result {
  Result(Value initial) : value(std::move(initial)) {}
  Result(WsaError failure) : error(failure.code) {}

  Value value{};
  int error = 0;
};

// A received datagram. For kEcho, `data` is the id, sequence number and payload.
struct ReceivedDatagram {
  Endpoint from;
  Bytes data;
  uint8_t ipx_type = 0;  // the IPX header's packet type
  bool is_broadcast_or_multicast = false;
  Ipv4 to;            // kAnyAddress if the backend does not know the destination
  lan::Ipv6 group{};  // the destination of an IPv6 multicast
  uint8_t ttl = 128;
};

// A multicast group, joined on one adapter.
struct MulticastGroup {
  Ipv4 address;
  Ipv4 adapter;

  friend bool operator==(MulticastGroup, MulticastGroup) = default;
};

// The socket options that a SocketBackend may need, with the values that getsockopt() returns.
struct EndpointOptions {
  int32_t share = 0;  // SO_REUSEADDR
  int32_t receive_buffer = 64 * 1024;
  int32_t no_delay = 0;
  int32_t keep_alive = 0;
  int32_t ttl = 128;
  int32_t multicast_ttl = 1;
  int32_t multicast_loop = 1;
  Ipv4 multicast_adapter;
  int32_t ipv6_only = 1;  // IPV6_V6ONLY
  std::vector<MulticastGroup> groups;
  std::vector<lan::Ipv6> ipv6_groups;
};

// One end of a byte stream. The destructor resets it, unless both ends finished or hand_close_to_os()
// returned true.
class ByteStream : NonCopyable {
 public:
  struct Status {
    bool connecting = false;
    bool peer_finished = false;  // half-close. Unread bytes may remain, as they may after an error
    int error = 0;
  };

  ByteStream(Endpoint local_end, Endpoint remote_end) : local(local_end), remote(remote_end) {}
  virtual ~ByteStream() = default;

  virtual Status status() = 0;
  virtual ByteView unread() = 0;
  virtual void consume(size_t count) = 0;
  // Returns the number of bytes accepted.
  virtual size_t write(ByteView data) = 0;
  // Writes a byte of TCP's urgent data. Returns whether the byte was accepted.
  virtual bool write_urgent(uint8_t byte) { return write({&byte, 1}) == 1; }
  // Returns the position of the first urgent byte in unread(). That byte may not have arrived yet.
  virtual std::optional<size_t> first_urgent() { return std::nullopt; }
  virtual void finish() = 0;  // half-closes
  // Call after finish(). Returns true if the OS takes over the close, so the stream may be destroyed now.
  virtual bool hand_close_to_os() { return false; }
  virtual void configure(const EndpointOptions& /*options*/) {}

  Endpoint local;
  Endpoint remote;
};

// A bound local endpoint, which carries datagrams, listens or connects.
class BoundEndpoint : NonCopyable {
 public:
  virtual ~BoundEndpoint() = default;

  [[nodiscard]] virtual Endpoint local() const = 0;
  virtual void configure(const EndpointOptions& options) = 0;

  virtual int send(Endpoint /*to*/, ByteView /*data*/, uint8_t /*ipx_type*/) { return RELAN_WSAEOPNOTSUPP; }
  virtual int send_to_ipv6_group(const lan::Ipv6& /*group*/, uint16_t /*port*/, ByteView /*data*/) {
    return RELAN_WSAEOPNOTSUPP;
  }
  virtual std::optional<ReceivedDatagram> receive() { return std::nullopt; }

  virtual int listen() { return RELAN_WSAEOPNOTSUPP; }
  // Returns null if no connection is pending.
  virtual std::unique_ptr<ByteStream> accept() { return nullptr; }
  // Returns how many connections accept() has yet to return, or zero if the backend cannot tell.
  [[nodiscard]] virtual size_t backlog() const { return 0; }
  virtual Result<std::unique_ptr<ByteStream>> connect(Endpoint /*to*/) {
    return WsaError{RELAN_WSAEOPNOTSUPP};
  }
};

struct AdapterInfo {
  [[nodiscard]] Ipv4 broadcast() const { return {address.value | ~netmask.value}; }

  std::string name;
  Ipv4 address;
  Ipv4 netmask;
  std::array<uint8_t, 6> hardware{};  // MAC address
  bool broadcasts = true;             // usually false for a VPN
};

// Returns the adapter of a virtual network: a room, or a LAN simulated on loopback.
inline AdapterInfo virtual_adapter(Ipv4 address) {
  return {.name = "relan",
          .address = address,
          .netmask = ipv4(255, 255, 255, 0),
          .hardware = {2, 0, 10, static_cast<uint8_t>(address.value >> 16), 0,
                       static_cast<uint8_t>(address.value)}};
}

// A network that sockets bind to. Must outlive the BoundEndpoints and ByteStreams that it creates.
class SocketBackend : NonCopyable {
 public:
  // Replaces listen()'s backlog argument, since connections arrive through a relay in bursts.
  static constexpr int kBacklog = 200;

  virtual ~SocketBackend() = default;

  [[nodiscard]] virtual bool carries(Protocol protocol) const {
    return !is_ipx(protocol) && !is_ipv6(protocol);
  }
  // The caller has already checked for conflicts with the application's other sockets.
  virtual Result<std::unique_ptr<BoundEndpoint>> bind(Protocol protocol, Endpoint local,
                                                      const EndpointOptions& options) = 0;
  // Returns the local address that `to` would see as the source.
  virtual Result<Ipv4> source_for(Ipv4 to) = 0;

  // Excludes loopback. The LAN adapter comes first.
  virtual const std::vector<AdapterInfo>& adapters() = 0;
  virtual std::string host_name() = 0;
  // Returns whether the system's resolver looks up other machines' names, instead of find() and name_of().
  [[nodiscard]] virtual bool uses_resolver() const { return false; }
  virtual std::optional<Ipv4> find(std::string_view /*name*/) { return std::nullopt; }
  virtual std::optional<std::string> name_of(Ipv4 /*address*/) { return std::nullopt; }
};

}  // namespace relan::winsock
