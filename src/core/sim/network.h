#pragma once

#include <list>

#include "core/bytes/non_copyable.h"
#include "core/link/link.h"
#include "core/room/relay.h"
#include "core/sim/pipe.h"

namespace relan::sim {

struct Options {
  uint64_t seed = 1;
  bool stock_relay = false;  // act as a relay without relan's extensions, by ignoring the URL's query
  room::RelayLimits limits;
};

// Runs the real relay core behind simulated connections. Deterministic for a given seed and call sequence.
class SimNetwork : NonCopyable {
 public:
  // `clock` must outlive the network and its links. Call run() after advancing the clock or flushing a link.
  SimNetwork(const Options& options, const Time& clock);

  // Connects a client to the relay over `path`. Members join in the order of the dial() calls.
  std::unique_ptr<link::Link> dial(Path& path, const link::Url& url);
  // Simulates a crash: resets every connection and starts a relay with no state.
  void restart_relay();

  void run();
  [[nodiscard]] Time next_deadline() const;

  room::Relay& relay() { return *relay_; }

 private:
  struct Connection : room::RelayConnection {
    Connection(size_t max_message, std::shared_ptr<Wire> new_wire)
        : RelayConnection(max_message), wire(std::move(new_wire)) {}

    std::shared_ptr<Wire> wire;
  };

  void flush_ready();
  void flush(Connection& connection);
  void disconnect(Connection& connection);

  Options options_;
  Random random_;
  const Time& now_;
  std::optional<room::Relay> relay_;
  std::list<Connection> connections_;
};

}  // namespace relan::sim
