// The nodes that are known around one target, and the choice of the nodes to ask and to store on.
#pragma once

#include <list>
#include <map>
#include <memory>

#include "apps/reach/dht/drops.h"
#include "apps/reach/dht/krpc.h"
#include "core/bytes/rate_limit.h"

namespace relan::dht {

enum class Method : uint8_t { kFindTarget, kFindNeighbours, kGet, kPut, kPing };

struct Node {
  // Whether the node answers, and has not been caught lying.
  [[nodiscard]] bool is_good(Time now) const { return answered_at && timeouts < 2 && now >= shunned_until; }

  Contact contact;
  NodeId distance{};
  bool secure = false;  // BEP 42

  std::optional<Method> query;  // a node has one open query at most
  Transaction transaction{};
  Time asked_at;
  RateLimit packets;
  std::optional<Time> answered_at;  // nullopt for a candidate, which other nodes have only named
  int timeouts = 0;                 // in a row
  Time shunned_until = Time::min();

  bool searched = false;  // in the current lookup, as is `asked_for_neighbours`
  bool asked_for_neighbours = false;
  // The unanswered queries to candidates that this node named, and the same count of the node that named
  // this.
  std::shared_ptr<int> misses = std::make_shared<int>();
  std::shared_ptr<int> referrer_misses = std::make_shared<int>();

  Bytes token;
  Time read_at;
  bool must_read = false;
  bool must_ping = false;
  uint64_t seq = 0;        // of the verified item that the node stores, or 0
  uint64_t own_stamp = 0;  // of our entry in that item, or 0

  enum class Put : uint8_t { kNone, kSent, kAcknowledged };
  Put put = Put::kNone;  // until the next read
  Time put_at;
  int failed_puts = 0;  // in a row, weighted by how suspicious each failure was
};

class NodeTable {
 public:
  static constexpr size_t kReplicas = 8;
  static constexpr size_t kSecureReplicas = 5;   // places that are reserved for ids that follow BEP 42
  static constexpr size_t kMaxCandidates = 128;  // not counting those with an open query
  static constexpr size_t kMaxAnswered = 64;     // of secure nodes, and again of the others
  static constexpr size_t kMaxSilent = 2048;     // remembered endpoints that never answered
  static constexpr int kMaxProbes = 3;           // to one IP address, while those endpoints are remembered

  // `drops` must outlive the table.
  NodeTable(const NodeId& target, Drops& drops) : target_(target), drops_(drops) {}

  [[nodiscard]] const NodeId& target() const { return target_; }
  // The nearest first.
  std::list<Node>& nodes() { return nodes_; }
  [[nodiscard]] const std::list<Node>& nodes() const { return nodes_; }

  Node* find(Endpoint endpoint);
  Node& add_bootstrap(Endpoint endpoint);
  void add_candidate(const Contact& contact, const Node& referrer, Time now);
  // Returns false if another good node has the same public IP address.
  bool mark_answered(Node& node, const NodeId& id, Time now);
  // Counts a query to a candidate.
  void mark_probed(Node& node, Time now);
  // Enforces the limits, and removes candidates that timed out. Pointers to nodes become invalid.
  void trim(Time now);

  // Removes the candidates, and lets the next lookup ask every node again.
  void forget_lookup();
  // Returns the node that the lookup should ask next, or null.
  Node* next_to_search(Time now);
  // The nodes on which the record should be stored.
  std::vector<Node*> replicas(Time now);

 private:
  struct Silent {
    int probes = 0;
    Time probed_at;
  };

  void set_id(Node& node, const NodeId& id);
  [[nodiscard]] NodeId distance_to(NodeId id) const;
  [[nodiscard]] bool may_probe(Endpoint endpoint, Time now) const;

  NodeId target_;
  Drops& drops_;
  std::list<Node> nodes_;
  std::map<Endpoint, Silent> silent_;
};

}  // namespace relan::dht
