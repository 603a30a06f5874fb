// A WinSock host: the state, names and switches that one machine's sockets share.
#pragma once

#include <list>

#include "core/winsock/drops.h"
#include "core/winsock/sap.h"
#include "core/winsock/socket.h"
#include "core/winsock/switches.h"

namespace relan::winsock {

// Must outlive its sockets. Call run() after the network has run, and after any call on a socket.
class Host {
 public:
  using Log = std::function<void(const std::string&)>;

  struct Names {
    std::string name;
    std::vector<Ipv4> addresses;
  };

  static constexpr size_t kMaxSockets = 2048;
  // A closed socket's connection is reset after this long without progress, or when too many are closing.
  static constexpr Duration kCloseTimeout = std::chrono::seconds(60);
  static constexpr size_t kMaxClosing = 256;
  static constexpr size_t kMaxTracedBytes = 2048;

  Host(Switches switches, Network& network, Drops& drops, Log log)
      : switches_(std::move(switches)), network_(network), drops_(drops), log_(std::move(log)) {}

  Result<std::unique_ptr<Socket>> open(Socket::Kind kind);
  void run(Time now);
  [[nodiscard]] Time next_deadline() const;
  // Returns whether any connection has bytes that the network has not accepted yet.
  [[nodiscard]] bool has_unsent() const;
  // Resets connections with unsent bytes, so that their peers do not mistake truncation for a clean close.
  void reset_unsent();

  // Returns the adapters as the game sees them, with the ADAPTER_IP switch applied.
  std::vector<Adapter> adapters();
  std::string name() { return network_.host_name(); }
  // Resolves `name` after applying aliases. No addresses means unknown, or left to the system's resolver.
  Names look_up(std::string_view name);
  std::optional<std::string> name_of(Ipv4 address);
  void trace_lookup(std::string_view name, const Names& found);

  // Advertises an IPX socket through SAP.
  int advertise(Socket& socket, uint16_t type, std::string_view name);

  // Called by Socket
  void add(Socket& socket) { sockets_.push_back(&socket); }
  void remove(Socket& socket);
  Result<std::unique_ptr<Port>> bind(const Socket& socket, Endpoint local);
  // Takes over a closed socket's connection, to finish sending and close gracefully.
  void close_gracefully(Connection connection);
  // Maps the fake address of the ADAPTER_IP switch to loopback. Other addresses are unchanged.
  Ipv4 real_address(Ipv4 address);
  // Returns the real address to bind for `address`, or nullopt if `address` is not local.
  std::optional<Ipv4> own_address(Ipv4 address);
  void trace(std::string_view call, const Socket& socket, std::optional<Endpoint> other, int error,
             std::optional<ByteView> data = std::nullopt);

  Network& network() { return network_; }
  Drops& drops() { return drops_; }
  [[nodiscard]] const Switches& switches() const { return switches_; }

 private:
  struct Closing {
    Connection connection;
    Time deadline;
  };

  [[nodiscard]] int find_conflict(const Socket& socket, Endpoint local) const;
  bool advance_closing(Closing& closing);

  Switches switches_;
  Network& network_;
  Drops& drops_;
  Log log_;
  Time now_;
  std::vector<Socket*> sockets_;
  std::list<Closing> closing_;
  sap::Advertiser advertiser_{network_};
};

}  // namespace relan::winsock
