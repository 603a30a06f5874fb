#pragma once

#include <list>

#include "link/link.h"
#include "room/relay.h"
#include "sim/pipe.h"

namespace relan::sim {

struct Options {
  uint64_t seed = 1;
  bool stock_relay = false;  // ignores the query, so that nobody gets the extras
  room::RelayLimits limits;
};

// The real relay core at the end of simulated wires. The same seed and calls give the same run.
class Network {
 public:
  // `clock` must outlive it and its links. Call run() whenever that has moved, or a link has been flushed.
  Network(const Options& options, const Time& clock);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network() = default;

  // Seats are taken in the order of dialling.
  std::unique_ptr<link::Link> dial(Path& path, const link::Url& url);
  // As after a crash: every connection is reset, and a new relay knows nothing.
  void restart_relay();

  void run();
  [[nodiscard]] Time next_deadline() const;

  room::Relay& relay() { return *relay_; }

 private:
  struct Connection : room::Port {
    Connection(size_t max_message, std::shared_ptr<Wire> dialled)
        : Port(max_message), wire(std::move(dialled)) {}

    std::shared_ptr<Wire> wire;
  };

  void flush_listed();
  void flush(Connection& connection);
  void hang_up(Connection& connection);

  Options options_;
  Random random_;
  const Time& now_;
  std::optional<room::Relay> relay_;
  std::list<Connection> connections_;
};

}  // namespace relan::sim
