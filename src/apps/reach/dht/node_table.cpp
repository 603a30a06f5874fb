#include "apps/reach/dht/node_table.h"

#include "core/bytes/ip_endpoint.h"

namespace relan::dht {
namespace {

constexpr Duration kProbeInterval = std::chrono::seconds(10);
constexpr Duration kSilentLifetime = std::chrono::hours(2);
// With this many misses, a node's other contacts are treated as fake.
constexpr int kMaxMisses = 5;
// Contacts are asked nearest first among referrers whose misses, divided by this, are equal.
constexpr int kMissesPerTier = 2;

// Removes nodes of one kind until `limit` are left: the highest `badness` first, and of those the farthest.
size_t evict(std::list<Node>& nodes, size_t limit, auto is_of_kind, auto badness) {
  const auto count = static_cast<size_t>(std::ranges::count_if(nodes, is_of_kind));
  for (size_t left = count; left > limit; --left) {
    auto worst = nodes.end();
    for (auto node = nodes.begin(); node != nodes.end(); ++node) {
      if (is_of_kind(*node) && (worst == nodes.end() || badness(*node) >= badness(*worst))) worst = node;
    }
    nodes.erase(worst);
  }
  return count - std::min(count, limit);
}

}  // namespace

Node* NodeTable::find(Endpoint endpoint) {
  const auto node = std::ranges::find(nodes_, endpoint, [](const Node& of) { return of.contact.endpoint; });
  return node == nodes_.end() ? nullptr : &*node;
}

Node& NodeTable::add_bootstrap(Endpoint endpoint) {
  if (Node* known = find(endpoint)) return *known;
  Node& node = nodes_.emplace_back(Node{.contact = {.endpoint = endpoint}});
  node.distance.fill(0xFF);
  return node;
}

void NodeTable::add_candidate(const Contact& contact, const Node& referrer, Time now) {
  const IpEndpoint endpoint = IpEndpoint::of(contact.endpoint);
  if (!endpoint.is_public() || !endpoint.is_unicast()) return drops_.add(Drop::kBadContact);
  Node* node = find(contact.endpoint);
  if (node == nullptr) {
    if (!may_probe(contact.endpoint, now)) return;
    node = &add_bootstrap(contact.endpoint);
    node->referrer_misses = referrer.misses;
  }
  if (node->answered_at || node->query) return;
  // The most favourable report counts, so that a liar cannot hide a node by naming the node first.
  if (*referrer.misses < *node->referrer_misses) node->referrer_misses = referrer.misses;
  if (std::pair(!is_secure(contact), distance_to(contact.id)) < std::pair(!node->secure, node->distance)) {
    set_id(*node, contact.id);
  }
}

bool NodeTable::mark_answered(Node& node, const NodeId& id, Time now) {
  const Endpoint endpoint = node.contact.endpoint;
  const auto shares_address = [&](const Node& other) {
    return other.contact.endpoint.address == endpoint.address && &other != &node && other.answered_at &&
           other.timeouts < 2;
  };
  if (!node.is_good(now) && IpEndpoint::of(endpoint).is_public() &&
      std::ranges::any_of(nodes_, shares_address)) {
    drops_.add(Drop::kSharedAddress);
    ++node.timeouts;
    return false;
  }
  if (!node.answered_at) {
    --*node.referrer_misses;
    silent_.erase(endpoint);
  }
  if (!node.answered_at || id != node.contact.id) set_id(node, id);
  node.answered_at = now;
  node.timeouts = 0;
  return true;
}

void NodeTable::mark_probed(Node& node, Time now) {
  ++*node.referrer_misses;
  Silent& silent = silent_[node.contact.endpoint];
  silent = {now - silent.probed_at < kSilentLifetime ? silent.probes + 1 : 1, now};
  if (silent_.size() <= kMaxSilent) return;
  silent_.erase(std::ranges::min_element(silent_, {}, [](const auto& of) { return of.second.probed_at; }));
}

void NodeTable::trim(Time now) {
  const auto is_candidate = [](const Node& node) { return !node.answered_at && !node.query; };
  nodes_.remove_if([&](const Node& node) { return is_candidate(node) && node.timeouts > 0; });
  size_t evicted = evict(nodes_, kMaxCandidates, is_candidate,
                         [](const Node& node) { return *node.referrer_misses / kMissesPerTier; });
  for (const bool secure : {false, true}) {
    evicted += evict(
        nodes_, kMaxAnswered, [&](const Node& node) { return node.answered_at && node.secure == secure; },
        [&](const Node& node) { return node.timeouts >= 2 && now >= node.shunned_until; });
  }
  drops_.add(Drop::kTableFull, evicted);
}

void NodeTable::forget_lookup() {
  nodes_.remove_if([](const Node& node) { return !node.answered_at && !node.query; });
  for (Node& node : nodes_) {
    node.searched = node.asked_for_neighbours = false;
    node.misses = std::make_shared<int>();
  }
}

Node* NodeTable::next_to_search(Time now) {
  const bool has_enough = replicas(now).size() == kReplicas;
  const auto tier = [](const Node& node) {
    return node.answered_at ? 0 : *node.referrer_misses / kMissesPerTier;
  };
  Node* best = nullptr;
  size_t nearer = 0;
  size_t nearer_secure = 0;
  for (Node& node : nodes_) {
    if (nearer_secure == kReplicas) break;
    const bool is_near = node.secure || nearer < kReplicas;
    if (node.is_good(now)) {
      ++nearer;
      if (node.secure) ++nearer_secure;
    }
    if (!is_near || node.searched || node.query || now < node.shunned_until) continue;
    if (has_enough && (node.answered_at ? node.timeouts > 3 : *node.referrer_misses >= kMaxMisses)) continue;
    if (best != nullptr && tier(node) >= tier(*best)) continue;
    if (node.answered_at || may_probe(node.contact.endpoint, now)) best = &node;
  }
  return best;
}

std::vector<Node*> NodeTable::replicas(Time now) {
  std::vector<Node*> chosen;
  for (const bool reserved : {true, false}) {
    for (Node& node : nodes_) {
      if (chosen.size() == (reserved ? kSecureReplicas : kReplicas)) break;
      if (!node.is_good(now) || node.token.empty()) continue;
      if (reserved ? node.secure : std::ranges::count(chosen, &node) == 0) chosen.push_back(&node);
    }
  }
  return chosen;
}

void NodeTable::set_id(Node& node, const NodeId& id) {
  node.contact.id = id;
  node.distance = distance_to(id);
  node.secure = is_secure(node.contact);
  const auto from = std::ranges::find(nodes_, &node, [](const Node& of) { return &of; });
  const auto to =
      std::ranges::find_if(nodes_, [&](const Node& other) { return other.distance > node.distance; });
  nodes_.splice(to, nodes_, from);
}

NodeId NodeTable::distance_to(NodeId id) const {
  for (size_t i = 0; i < id.size(); ++i) id[i] ^= target_[i];
  return id;
}

bool NodeTable::may_probe(Endpoint endpoint, Time now) const {
  int probes = 0;
  const auto end = silent_.upper_bound({endpoint.address, UINT16_MAX});
  for (auto silent = silent_.lower_bound({endpoint.address, 0}); silent != end; ++silent) {
    const Duration age = now - silent->second.probed_at;
    if (silent->first == endpoint && age < kProbeInterval) return false;
    if (age < kSilentLifetime) probes += silent->second.probes;
  }
  return probes < kMaxProbes;
}

}  // namespace relan::dht
