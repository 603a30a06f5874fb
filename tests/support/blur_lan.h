// Simulated LAN of Blur peers, with a fake clock and a seeded network that reorders and duplicates datagrams.
#pragma once

#include <list>
#include <map>
#include <memory>

#include "games/blur/protocol/headless_peer.h"
#include "support/bytes.h"
#include "support/random.h"

namespace relan::test {

class BlurLan {
 public:
  struct Datagram {
    Endpoint from;
    Endpoint to;
    Bytes data;
    Duration delay;
  };

  struct Node {
    template <typename Kind>
    Kind& as() {
      return static_cast<Kind&>(*task);
    }

    Ipv4 address;  // the real address, which can differ from the advertised addresses
    blur::TaskContext context;
    std::unique_ptr<blur::ProtocolTask> task;  // null after the test kills the node
    std::string log;
  };

  explicit BlurLan(uint64_t seed = 1) : random(seed) {}

  // Adds a node without a task. Addresses start at 10.0.0.1.
  Node& add();
  Node& host(const blur::RaceState& race);
  // Adds a peer that joins `game` without searching.
  Node& join(const blur::LanReply& game);
  // Returns the node's reply to a discovery request for zero slots, if the node replies.
  std::optional<blur::LanReply> reply_of(Node& node);
  void inject(Datagram datagram);
  void run_for(Duration duration);

  Random random;
  Time now = Time(std::chrono::hours(1));
  std::list<Node> nodes;
  size_t loss_percent = 0;
  // Called for each datagram sent. May modify the datagram, or return false to drop it.
  std::function<bool(Datagram&)> filter;

 private:
  void deliver(const Datagram& datagram);

  std::multimap<Time, Datagram> in_flight_;
  std::optional<Bytes>* captured_ = nullptr;
};

}  // namespace relan::test
