// A seeded mainline DHT (BEP 5, 42 and 44) with dead, slow and lying nodes. The caller carries the packets.
#pragma once

#include <map>

#include "apps/reach/dht/krpc.h"
#include "core/bytes/ip_endpoint.h"
#include "core/bytes/time.h"
#include "support/random.h"

namespace relan::test {

// Nodes have addresses in 20.0.0.0 to 59.255.255.255, and liars invent addresses in 60.0.0.0/8.
class SimDht {
 public:
  static constexpr Endpoint kFalseAddress{ipv4(66, 6, 6, 6), 666};  // on which the liars agree

  struct Options {
    uint64_t seed = 1;
    size_t nodes = 400;
    size_t dead_percent = 0;                              // of all nodes, as are the next two
    size_t lying_percent = 0;                             // each with a mix of the lies below
    size_t slow_percent = 0;                              // which take 0.5 to 2.5 s more
    Duration round_trip = std::chrono::milliseconds(80);  // the mean; a node has 50% to 150% of this
    bool reports_ip_to_get = true;                        // uTorrent does not
  };

  explicit SimDht(const Options& options);

  // Returns the reply of the node at `to`, or nullopt if there is no live node.
  std::optional<Bytes> answer(const IpEndpoint& from, const IpEndpoint& to, ByteView packet, Time now);
  // The time from a query to the arrival of the reply.
  [[nodiscard]] Duration delay(const IpEndpoint& node) const;
  // Three honest nodes that never leave.
  [[nodiscard]] std::vector<IpEndpoint> bootstrap() const;
  // Replaces this share of the nodes by new nodes.
  void churn(size_t percent);

  // The most packets that one IP address has sent to one node in a window of 10 s.
  [[nodiscard]] size_t busiest_window() const { return busiest_window_; }
  // The most packets that one IP address has sent to one address without a live node.
  [[nodiscard]] size_t most_unanswered() const { return most_unanswered_; }

 private:
  enum class Contacts : uint8_t { kTrue, kInvented, kAccomplices };
  enum class Storage : uint8_t { kTrue, kDiscards, kRefuses, kForges, kReplays, kGarbage };
  enum class Report : uint8_t { kTrue, kAgreed, kRandom };

  struct Node {
    dht::Contact contact;
    Duration delay{};
    bool dead = false;
    bool lying = false;
    bool claims_near_id = false;
    Contacts contacts = Contacts::kTrue;
    Storage storage = Storage::kTrue;
    Report report = Report::kTrue;
    std::vector<dht::Contact> routing_table;  // built on first use
    dht::NodeId last_target{};
  };
  struct Stored {
    crypto::PublicKey key{};
    dht::Item item;
    Time expires;
  };
  struct Window {
    Time start;
    size_t packets = 0;
  };

  void add_node();
  std::string nodes_near(Node& node, const dht::NodeId& target);
  std::string true_nodes_near(Node& node, const dht::NodeId& target);
  std::string get(Node& node, Ipv4 from, ByteView arguments, Time now);
  // Returns an error code, or 0.
  uint64_t put(const Node& node, Ipv4 from, ByteView arguments, Time now);

  Options options_;
  Random random_;
  std::map<Endpoint, Node> nodes_;
  std::vector<Endpoint> bootstrap_;
  std::map<std::pair<Endpoint, dht::NodeId>, Stored> stored_;
  dht::Item last_verified_;
  std::map<std::pair<Ipv4, Ipv4>, Window> windows_;
  size_t busiest_window_ = 0;
  size_t most_unanswered_ = 0;
};

}  // namespace relan::test
