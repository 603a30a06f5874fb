#pragma once

#include <list>

#include "core/bytes/non_copyable.h"
#include "core/link/link.h"
#include "core/room/relay.h"
#include "core/sim/pipe.h"

namespace relan::sim {

struct Options {
  uint64_t seed = 1;
  bool stock_relay = false;  // ignores the query, so that nobody gets the extras
  room::RelayLimits limits;
};

// The real relay core at the end of simulated wires. The same seed and calls give the same run.
class SimNetwork : NonCopyable {
 public:
  // `clock` must outlive it and its links. Call run() whenever that has moved, or a link has been flushed.
  SimNetwork(const Options& options, const Time& clock);

  // Seats are taken in the order of dialling.
  std::unique_ptr<link::Link> dial(Path& path, const link::Url& url);
  // As after a crash: every connection is reset, and a new relay knows nothing.
  void restart_relay();

  void run();
  [[nodiscard]] Time next_deadline() const;

  room::Relay& relay() { return *relay_; }

 private:
  struct Connection : room::RelayConnection {
    Connection(size_t max_message, std::shared_ptr<Wire> dialled)
        : RelayConnection(max_message), wire(std::move(dialled)) {}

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
