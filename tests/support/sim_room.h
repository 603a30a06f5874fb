#pragma once

#include "core/sim/network.h"
#include "support/random.h"

namespace relan::test {

using sim::Path;
using sim::Pipe;
using sim::Shape;
using sim::Wire;

// A participant in a simulation, usually the client end of a link.
class Node {
 public:
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  virtual void run(Time now) = 0;
  [[nodiscard]] virtual Time next_deadline() const = 0;
};

// The real relay core and any number of nodes, on a fake clock and a seeded network. Each step jumps
// to the nearest deadline, so waiting costs nothing, and the same seed gives the same run.
class SimRoom {
 public:
  explicit SimRoom(const sim::Options& options = {}) : network_(options, now_) {}

  // Constructs a node with this room as its first argument. The room owns the node.
  template <typename Kind, typename... Arguments>
  Kind& add(Arguments&&... arguments) {
    auto node = std::make_unique<Kind>(*this, std::forward<Arguments>(arguments)...);
    Kind& added = *node;
    nodes_.push_back(std::move(node));
    return added;
  }

  // Members join in the order in which they dial. `path` must outlive the dialer.
  link::Dialer dialer(Path& path);
  void restart_relay() { network_.restart_relay(); }
  static link::Url url() { return {.host = "relay.test", .port = 80, .target = "/room"}; }

  // Returns false if the condition did not become true within the limit.
  [[nodiscard]] bool run_until(const std::function<bool()>& condition,
                               Duration limit = std::chrono::seconds(60));
  void run_for(Duration duration);
  // Long enough for a few round trips on wires of the default shape.
  void settle() { run_for(std::chrono::milliseconds(200)); }

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] const Time& clock() const { return now_; }  // for another sim::SimNetwork
  room::Relay& relay() { return network_.relay(); }

 private:
  [[nodiscard]] Time next_deadline() const;

  Time now_ = Time(std::chrono::hours(1));
  sim::SimNetwork network_;
  std::vector<std::unique_ptr<Node>> nodes_;
};

}  // namespace relan::test
