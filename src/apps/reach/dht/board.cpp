#include "apps/reach/dht/board.h"

#include <utility>

namespace relan::dht {
namespace {

using std::chrono::milliseconds;
using std::chrono::minutes;
using std::chrono::seconds;

static_assert(Board::kMaxPayload == kMaxEntryPayload && Board::kHostId == kHostEntry);

constexpr size_t kMaxBootstrap = 64;
constexpr size_t kMaxGoodNodes = 32;
constexpr Duration kQueryTimeout = seconds(3);
// One node gets seven packets at once, and then two a second. libtorrent bans above five a second.
constexpr Duration kPacketCost = milliseconds(500);
constexpr Duration kPacketBurst = seconds(3);

constexpr size_t kParallelQueries = 12;  // not counting those that are overdue
constexpr size_t kMaxLookupQueries = 300;
constexpr Duration kFirstRoundTrip = milliseconds(150);
constexpr Duration kMinPatience = milliseconds(50);
constexpr Duration kMaxSettling = milliseconds(1500);
constexpr Duration kMaxLookupTime = seconds(40);
// A burst of loss can end a lookup far from the target, so the first lookups follow each other closely.
constexpr Duration kFirstLookupInterval = seconds(5);
constexpr Duration kLookupInterval = minutes(10);
constexpr Duration kRepairInterval = minutes(1);  // after the loss of a replica
constexpr Duration kMinRetryInterval = kQueryTimeout;
constexpr Duration kMaxRetryInterval = seconds(60);

constexpr Duration kPollInterval = seconds(1);
constexpr Duration kUrgentPollInterval = milliseconds(220);
constexpr Duration kTokenLifetime = minutes(2);
constexpr Duration kRefreshInterval = minutes(30);  // nodes keep an item for about two hours
// A put that lost to another writer adds 1 to Node::failed_puts, and an unexplained failure adds half the
// limit.
constexpr int kMaxFailedPuts = 12;
constexpr Duration kPutBackoff = milliseconds(100);  // times Node::failed_puts
constexpr Duration kShunTime = minutes(15);

}  // namespace

Board::Board(Options options, Time now)
    : options_(std::move(options)),
      record_(options_.key, options_.id, options_.random, drops_),
      table_(options_.sha1(record_.public_key()), drops_),
      now_(now),
      lookup_started_(now),
      retry_interval_(kMinRetryInterval),
      lookup_interval_(kFirstLookupInterval),
      round_trip_(kFirstRoundTrip),
      polled_at_(now) {
  options_.random(id_);
}

void Board::add_bootstrap(const std::vector<IpEndpoint>& nodes, Time now) {
  const std::vector<Endpoint> before = bootstrap_;
  for (const IpEndpoint& node : nodes) {
    const auto address = node.ipv4();
    if (!address || !node.is_unicast()) continue;
    const Endpoint endpoint{*address, node.port};
    if (std::ranges::count(bootstrap_, endpoint) > 0) continue;
    if (bootstrap_.size() == kMaxBootstrap) bootstrap_.erase(bootstrap_.begin());
    bootstrap_.push_back(endpoint);
  }
  if (bootstrap_ != before && table_.replicas(now).size() < NodeTable::kReplicas) {
    start_lookup(now);
    retry_interval_ = kMinRetryInterval;
  }
  advance(now);
}

void Board::publish(ByteView payload, Time now) {
  record_.publish(payload);
  advance(now);
}

void Board::set_urgent(bool urgent, Time now) {
  urgent_ = urgent;
  advance(now);
}

void Board::handle_packet(const IpEndpoint& from, ByteView packet, Time now) {
  const auto reply = parse_reply(packet);
  if (!reply) return drops_.add(Drop::kNotAReply);
  const auto address = from.ipv4();
  Node* node = address ? table_.find({*address, from.port}) : nullptr;
  if (node == nullptr || !node->query || node->transaction != reply->transaction) {
    return drops_.add(Drop::kUnexpected);
  }
  const Method method = *node->query;
  node->query.reset();
  // The cap on a sample keeps a few slow nodes from slowing the lookup.
  round_trip_ += (std::min(now - node->asked_at, 2 * round_trip_ + kMinPatience) - round_trip_) / 8;
  handle_reply(*node, method, *reply, now);
  advance(now);
}

void Board::handle_timeout(Time now) { advance(now); }

std::optional<Board::Entry> Board::poll_entry() {
  auto entry = record_.poll();
  if (!entry) return std::nullopt;
  return Entry{entry->id, std::move(entry->payload)};
}

Board::Status Board::status() const {
  Status status;
  for (const Node& node : table_.nodes()) {
    if (!node.answered_at || node.timeouts > 0 || now_ - *node.answered_at > minutes(1)) continue;
    ++status.answering;
    if (record_.is_current(node.own_stamp)) ++status.storing;
  }
  return status;
}

std::vector<IpEndpoint> Board::good_nodes() const {
  std::vector<IpEndpoint> good;
  for (const Node& node : table_.nodes()) {
    if (node.is_good(now_) && good.size() < kMaxGoodNodes)
      good.push_back(IpEndpoint::of(node.contact.endpoint));
  }
  return good;
}

// Sends every query that is due, and finds the next deadline.
void Board::advance(Time now) {
  now_ = now;
  votes_.handle_timeout(now);
  deadline_ = votes_.next_deadline();
  expire_queries(now);
  if (searching_) table_.trim(now);
  if (searching_ && is_due(lookup_started_ + kMaxLookupTime, now)) {
    searching_ = false;
    queries_left_ = 0;
    table_.forget_lookup();
  }

  const std::vector<Node*> replicas = table_.replicas(now);
  const bool has_enough = replicas.size() == NodeTable::kReplicas;
  if (has_enough) retry_interval_ = kMinRetryInterval;
  const auto next_lookup = [&] {
    return lookup_started_ + (!has_enough     ? retry_interval_
                              : lost_replica_ ? std::min(kRepairInterval, lookup_interval_)
                                              : lookup_interval_);
  };
  if (now >= next_lookup()) {
    start_lookup(now);
    lookup_interval_ = has_enough ? std::min(2 * lookup_interval_, kLookupInterval) : kFirstLookupInterval;
    retry_interval_ = std::min(2 * retry_interval_, kMaxRetryInterval);
  }
  deadline_ = std::min(deadline_, next_lookup());

  if (searching_) continue_lookup(replicas, now);
  for (Node* replica : replicas) maintain(*replica, now);
  poll(replicas, now);
}

// Returns whether `time` has come. If not, advance() runs again at that time.
bool Board::is_due(Time time, Time now) {
  if (time > now) deadline_ = std::min(deadline_, time);
  return time <= now;
}

void Board::expire_queries(Time now) {
  for (Node& node : table_.nodes()) {
    if (!node.query || !is_due(node.asked_at + kQueryTimeout, now)) continue;
    node.query.reset();
    node.must_read = true;
    node.timeouts = std::min(node.timeouts + 1, 100);
    if (node.timeouts == 2 && node.seq != 0) lost_replica_ = true;
  }
}

void Board::start_lookup(Time now) {
  table_.forget_lookup();
  searching_ = true;
  lookup_started_ = now;
  queries_left_ = kMaxLookupQueries;
  lost_replica_ = false;
  if (table_.replicas(now).size() == NodeTable::kReplicas) return;
  settled_ = false;
  // Bootstrap routers need not know BEP 44, so they get find_node.
  for (const Endpoint endpoint : bootstrap_) ask(table_.add_bootstrap(endpoint), Method::kFindTarget, now);
}

void Board::continue_lookup(const std::vector<Node*>& replicas, Time now) {
  const Duration patience = std::max(kMinPatience, round_trip_ * 3 / 2);
  size_t waiting = 0;
  for (const Node& node : table_.nodes()) {
    // Nodes whose query is overdue may still answer, but the lookup does not wait for them.
    if (node.query && !node.is_good(now) && !is_due(node.asked_at + patience, now)) ++waiting;
  }
  while (waiting < kParallelQueries && queries_left_ > 0) {
    Node* node = table_.next_to_search(now);
    if (node == nullptr) break;
    node->searched = true;
    if (!ask(*node, Method::kGet, now)) continue;
    if (!node->answered_at) table_.mark_probed(*node, now);
    deadline_ = std::min(deadline_, now + patience);
    --queries_left_;
    ++waiting;
  }
  if (!settled_)
    settled_ = !replicas.empty() && (waiting == 0 || is_due(lookup_started_ + kMaxSettling, now));
}

// Reads and writes one replica until the replica stores our entry.
void Board::maintain(Node& replica, Time now) {
  if (replica.query) return;
  const bool is_near = settled_ || replica.seq != 0;
  const bool needs_put = is_near && now >= paused_until_ && record_.has_entry_to_store() &&
                         (!record_.is_current(replica.own_stamp) || now - replica.put_at >= kRefreshInterval);
  if (replica.must_read || (needs_put && now - replica.read_at > kTokenLifetime)) {
    ask(replica, Method::kGet, now);
  } else if (replica.must_ping) {
    replica.must_ping = !ask(replica, Method::kPing, now);
  } else if (needs_put) {
    if (is_due(replica.read_at + replica.failed_puts * kPutBackoff, now)) ask(replica, Method::kPut, now);
  } else if (is_near && !replica.asked_for_neighbours && queries_left_ > 0) {
    // Every node near the target names the same few contacts, which may all be dead or lying. The nodes
    // behind those contacts are found as neighbours of the replicas.
    replica.asked_for_neighbours = ask(replica, Method::kFindNeighbours, now);
    if (replica.asked_for_neighbours) --queries_left_;
  }
}

void Board::poll(const std::vector<Node*>& replicas, Time now) {
  const Duration interval = urgent_ ? kUrgentPollInterval : kPollInterval;
  Node* next = nullptr;
  for (Node* replica : replicas) {
    if (!replica->query && (next == nullptr || replica->asked_at < next->asked_at)) next = replica;
  }
  if (next == nullptr || !is_due(polled_at_ + interval, now) || !ask(*next, Method::kGet, now)) return;
  polled_at_ = now;
  deadline_ = std::min(deadline_, now + interval);
}

// Returns false if the node has an open query, or has had too many packets.
bool Board::ask(Node& node, Method method, Time now) {
  if (node.query || !is_due(node.packets.available_at(kPacketBurst), now)) return false;
  node.packets.try_spend(kPacketCost, kPacketBurst, now);
  node.query = method;
  node.asked_at = now;
  options_.random(node.transaction);
  deadline_ = std::min(deadline_, now + kQueryTimeout);

  const QueryHeader header{node.transaction, id_};
  std::string packet;
  if (method == Method::kPut) {
    packet = put_query(header, record_.public_key(), record_.item_above(node.seq), node.token, node.seq);
    node.put = Node::Put::kSent;
    node.put_at = now;
    node.must_read = true;
  } else if (method == Method::kGet) {
    packet = get_query(header, table_.target(), node.seq);
    node.must_read = false;
  } else if (method == Method::kPing) {
    packet = ping_query(header);
  } else {
    packet = find_node_query(header, method == Method::kFindTarget ? table_.target() : node.contact.id);
  }
  options_.send(IpEndpoint::of(node.contact.endpoint), bytes_of(packet));
  return true;
}

void Board::handle_reply(Node& node, Method method, const Reply& reply, Time now) {
  if (reply.is_error) {
    // The read that follows a refused put shows the reason. Other errors are as useless as silence.
    if (method != Method::kPut) node.timeouts = std::min(node.timeouts + 1, 100);
    node.must_read = true;
    return;
  }
  if (!table_.mark_answered(node, reply.id, now)) return;
  if (method == Method::kPut) node.put = Node::Put::kAcknowledged;
  if (method == Method::kFindNeighbours) node.misses = std::make_shared<int>();
  if (method == Method::kGet) handle_item(node, reply, now);
  // uTorrent reports our address in its answer to a ping, but not to a get.
  if (method == Method::kGet) node.must_ping = !reply.seen_as;
  if (searching_) {
    for (const Contact& contact : reply.contacts) table_.add_candidate(contact, node, now);
  }
  if (reply.seen_as && votes_.add(node.contact.endpoint.address, *reply.seen_as, now)) {
    // These reads also renew the tokens, which are tied to our address.
    for (Node* replica : table_.replicas(now)) replica->must_read |= replica != &node;
    for (Node& voter : table_.nodes()) {
      if (votes_.is_in_doubt(voter.contact.endpoint.address)) ask(voter, Method::kPing, now);
    }
  }
}

void Board::handle_item(Node& node, const Reply& reply, Time now) {
  const uint64_t old_seq = node.seq;
  const Node::Put put = std::exchange(node.put, Node::Put::kNone);
  node.token = reply.token;
  node.read_at = now;
  if (node.token.empty()) return shun(node, now);
  if (!reply.item.value.empty()) {
    const auto own_stamp = record_.merge(reply.item);
    if (!own_stamp) return shun(node, now);
    node.seq = reply.item.seq;
    node.own_stamp = *own_stamp;
  } else if (reply.item.seq != old_seq && old_seq != 0) {
    // The node has lost the item, or stores an older item, which only a get without a seq returns.
    node.seq = node.own_stamp = 0;
    node.must_read = true;
  }

  if (put == Node::Put::kNone) return;
  if (node.seq > old_seq && node.own_stamp != 0) {
    node.failed_puts = 0;
  } else if (node.seq > old_seq) {
    ++node.failed_puts;
  } else {
    node.failed_puts += put == Node::Put::kAcknowledged ? kMaxFailedPuts : kMaxFailedPuts / 2;
    node.own_stamp = 0;
  }
  if (node.failed_puts >= kMaxFailedPuts) shun(node, now);
}

void Board::shun(Node& node, Time now) {
  if (!searching_) lost_replica_ = true;
  node.shunned_until = now + kShunTime;
  node.token.clear();
  node.seq = node.own_stamp = 0;
  node.failed_puts = 0;
}

}  // namespace relan::dht
