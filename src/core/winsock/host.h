// A WinSock host is one emulated machine: the state, names and switches (settings) that its sockets share.
#pragma once

#include <list>

#include "core/winsock/drops.h"
#include "core/winsock/sap.h"
#include "core/winsock/socket.h"
#include "core/winsock/switches.h"

namespace relan::winsock {

struct HostEntry {
  std::string name;
  std::vector<Ipv4> addresses;
};

// Must outlive its sockets. Call run() after the network has run, and after any call on a socket.
class WinsockHost {
 public:
  using Log = std::function<void(const std::string&)>;

  static constexpr size_t kMaxSockets = 2048;
  // A closed socket's connection is reset after this long without progress, or when too many are closing.
  static constexpr Duration kCloseTimeout = std::chrono::seconds(60);
  static constexpr size_t kMaxClosing = 256;
  static constexpr size_t kMaxTracedBytes = 2048;

  WinsockHost(Switches switches, SocketBackend& network, Drops& drops, Log log)
      : switches_(std::move(switches)), network_(network), drops_(drops), log_(std::move(log)) {}

  Result<std::unique_ptr<WinsockSocket>> open(WinsockSocket::Kind kind);
  void run(Time now);
  [[nodiscard]] Time next_deadline() const;
  // Returns whether any connection has bytes that the network has not accepted yet.
  [[nodiscard]] bool has_unsent() const;
  // Resets connections with unsent bytes, so that their peers do not mistake truncation for a clean close.
  void reset_unsent();

  // Returns the adapters as the game sees them. If RELAN_ADAPTER_IP is set, each has that address.
  std::vector<AdapterInfo> adapters();
  std::string name() { return network_.host_name(); }
  // Resolves `name` after applying aliases. Has no addresses if the name is unknown or needs the resolver.
  HostEntry look_up(std::string_view name);
  std::optional<std::string> name_of(Ipv4 address);
  void trace_lookup(std::string_view name, const HostEntry& found);

  // Advertises an IPX socket through the Service Advertising Protocol.
  int advertise(WinsockSocket& socket, uint16_t type, std::string_view name);  // returns 0 or an error

  // Called by WinsockSocket
  void add(WinsockSocket& socket) { sockets_.push_back(&socket); }
  void remove(WinsockSocket& socket);
  Result<std::unique_ptr<BoundEndpoint>> bind(const WinsockSocket& socket, WinsockSocket::Binding wanted);
  // Takes over a closed socket's connection, to finish sending and close gracefully.
  void close_gracefully(BufferedStream connection);
  // Maps the fake address of RELAN_ADAPTER_IP to loopback. Other addresses are unchanged.
  Ipv4 real_address(Ipv4 address);
  // Returns the backend's address to bind for `address`, or nullopt if `address` is not local.
  std::optional<Ipv4> own_address(Ipv4 address);
  // Like own_address(), but also takes an adapter's index, written as 0.0.0.INDEX.
  std::optional<Ipv4> multicast_adapter(Ipv4 address);
  void trace(std::string_view call, const WinsockSocket& socket, std::optional<Endpoint> other, int error,
             std::optional<ByteView> data = std::nullopt);

  [[nodiscard]] Time now() const { return now_; }
  SocketBackend& network() { return network_; }
  Drops& drops() { return drops_; }
  [[nodiscard]] const Switches& switches() const { return switches_; }

 private:
  struct Closing {
    BufferedStream connection;
    Time deadline;
  };

  [[nodiscard]] int find_conflict(const WinsockSocket& socket, const WinsockSocket::Binding& wanted) const;
  bool advance_closing(Closing& closing);

  Switches switches_;
  SocketBackend& network_;
  Drops& drops_;
  Log log_;
  Time now_;
  std::vector<WinsockSocket*> sockets_;
  std::list<Closing> closing_;
  sap::Advertiser advertiser_{network_};
};

}  // namespace relan::winsock
