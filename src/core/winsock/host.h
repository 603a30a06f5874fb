#pragma once

#include <list>

#include "core/winsock/drops.h"
#include "core/winsock/sap.h"
#include "core/winsock/socket.h"
#include "core/winsock/switches.h"

namespace relan::winsock {

// One machine's WinSock: what its sockets share, its names, and its switches. It outlives its sockets.
//
// Call run() after the network has run, and after any call on a socket.
class Host {
 public:
  using Log = std::function<void(const std::string&)>;

  struct Names {
    std::string name;
    std::vector<Ipv4> addresses;
  };

  static constexpr size_t kMaxSockets = 2048;
  // A closed socket's connection is reset when it has made no progress for this long, or this many are newer.
  static constexpr Duration kClosePatience = std::chrono::seconds(60);
  static constexpr size_t kMaxClosing = 256;
  static constexpr size_t kMaxTracedBytes = 2048;

  Host(Switches switches, Network& network, Drops& drops, Log log)
      : switches_(std::move(switches)), network_(network), drops_(drops), log_(std::move(log)) {}

  Result<std::unique_ptr<Socket>> open(Socket::Kind kind);
  void run(Time now);
  [[nodiscard]] Time next_deadline() const;
  // Whether any socket's bytes have yet to reach the network.
  [[nodiscard]] bool has_unsent() const;
  // Resets those connections, so that their peers do not take a part for the whole.
  void reset_unsent();

  // As the game is to see them.
  std::vector<Adapter> adapters();
  std::string name() { return network_.host_name(); }
  // With no addresses, the name is unknown or is for the system's resolver, after any alias.
  Names look_up(std::string_view name);
  std::optional<std::string> name_of(Ipv4 address);
  void trace_lookup(std::string_view name, const Names& found);

  int advertise(Socket& socket, uint16_t type, std::string_view name);

  // For its sockets
  void add(Socket& socket) { sockets_.push_back(&socket); }
  void remove(Socket& socket);
  Result<std::unique_ptr<Port>> bind(const Socket& socket, Endpoint local);
  void see_off(Connection connection);
  // The address that the game was told is its own stands for the one that is.
  Ipv4 real_address(Ipv4 address);
  // Nothing unless a socket could be bound to it.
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
  bool is_over(Closing& closing);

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
