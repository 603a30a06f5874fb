// What a host's sockets run on: a room, or the machine's own network. All that Windows does differently from
// other systems is above this, in Socket. No call blocks, and errors are WinSock's codes.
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

namespace relan::winsock {

// An IPX node is two zero bytes and an IPv4 address, and its socket is a port.
enum class Protocol : uint8_t { kUdp, kTcp, kIpx, kSpx, kEcho };

constexpr bool is_stream(Protocol protocol) {
  return protocol == Protocol::kTcp || protocol == Protocol::kSpx;
}
constexpr bool is_ipx(Protocol protocol) { return protocol == Protocol::kIpx || protocol == Protocol::kSpx; }

struct Error {
  int code = 0;
};

template <typename Value>
struct Result {
  Result(Value given) : value(std::move(given)) {}
  Result(Error failure) : error(failure.code) {}

  Value value{};
  int error = 0;
};

// For echo, `data` is an id, a sequence number and the payload.
struct Packet {
  Endpoint from;
  Bytes data;
  uint8_t ipx_type = 0;
  bool to_group = false;
};

struct Group {
  Ipv4 address;
  Ipv4 adapter;

  friend bool operator==(Group, Group) = default;
};

// The options that a network may have a use for. Each is as getsockopt() gives it.
struct PortOptions {
  int32_t share = 0;
  int32_t receive_buffer = 64 * 1024;
  int32_t no_delay = 0;
  int32_t keep_alive = 0;
  int32_t ttl = 128;
  int32_t multicast_ttl = 1;
  int32_t multicast_loop = 1;
  Ipv4 multicast_adapter;
  std::vector<Group> groups;
};

// A connection. Destroying it resets it, unless both ends have finished or hand_over() gave true.
class Channel : NonCopyable {
 public:
  struct Status {
    bool connecting = false;
    bool peer_finished = false;  // there may still be bytes to read, as there may after an error
    int error = 0;
  };

  Channel(Endpoint local_end, Endpoint remote_end) : local(local_end), remote(remote_end) {}
  virtual ~Channel() = default;

  virtual Status status() = 0;
  virtual ByteView unread() = 0;
  virtual void consume(size_t count) = 0;
  // Gives how much it took.
  virtual size_t write(ByteView data) = 0;
  virtual void finish() = 0;
  // After finish(): whether the system will see the close through by itself.
  virtual bool hand_over() { return false; }
  virtual void configure(const PortOptions& /*options*/) {}

  Endpoint local;
  Endpoint remote;
};

// A bound address. It is used for datagrams, or to listen, or to connect.
class Port : NonCopyable {
 public:
  virtual ~Port() = default;

  [[nodiscard]] virtual Endpoint local() const = 0;
  virtual void configure(const PortOptions& options) = 0;

  virtual int send(Endpoint /*to*/, ByteView /*data*/, uint8_t /*ipx_type*/) { return RELAN_WSAEOPNOTSUPP; }
  virtual std::optional<Packet> receive() { return std::nullopt; }

  virtual int listen() { return RELAN_WSAEOPNOTSUPP; }
  // Null if none waits.
  virtual std::unique_ptr<Channel> accept() { return nullptr; }
  virtual Result<std::unique_ptr<Channel>> connect(Endpoint /*to*/) { return Error{RELAN_WSAEOPNOTSUPP}; }
};

struct Adapter {
  [[nodiscard]] Ipv4 broadcast() const { return {address.value | ~netmask.value}; }

  std::string name;
  Ipv4 address;
  Ipv4 netmask;
  std::array<uint8_t, 6> hardware{};
  bool broadcasts = true;  // a VPN's usually does not
};

// For a network that we make up.
inline Adapter virtual_adapter(Ipv4 address) {
  return {.name = "relan",
          .address = address,
          .netmask = ipv4(255, 255, 255, 0),
          .hardware = {2, 0, 10, static_cast<uint8_t>(address.value >> 16), 0,
                       static_cast<uint8_t>(address.value)}};
}

// It outlives its ports and channels.
class Network : NonCopyable {
 public:
  // Connections that wait for accept(), whatever listen() asked for: through a relay they come in bursts.
  static constexpr int kBacklog = 200;

  virtual ~Network() = default;

  [[nodiscard]] virtual bool carries(Protocol protocol) const { return !is_ipx(protocol); }
  // The host has already found that none of its own sockets stands in the way.
  virtual Result<std::unique_ptr<Port>> bind(Protocol protocol, Endpoint local,
                                             const PortOptions& options) = 0;
  // Our address, as `to` would see it.
  virtual Result<Ipv4> source_for(Ipv4 to) = 0;

  // Without loopback, and the LAN first.
  virtual const std::vector<Adapter>& adapters() = 0;
  virtual std::string host_name() = 0;
  // Whether names other than ours are for the system's resolver, rather than for find() and name_of().
  [[nodiscard]] virtual bool uses_resolver() const { return false; }
  virtual std::optional<Ipv4> find(std::string_view /*name*/) { return std::nullopt; }
  virtual std::optional<std::string> name_of(Ipv4 /*address*/) { return std::nullopt; }
};

}  // namespace relan::winsock
