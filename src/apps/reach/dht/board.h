// A small shared record in the BitTorrent mainline DHT, through which the holders of one key tell each other
// their addresses. Each participant publishes one entry, and reads the entries of the others.
//
// The record is one BEP 44 mutable item, signed and encrypted with keys that are derived from Options::key.
// The Board is a read-only DHT client (BEP 43) on IPv4, and does no I/O.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "apps/reach/dht/address_votes.h"
#include "apps/reach/dht/node_table.h"
#include "apps/reach/dht/record.h"
#include "core/bytes/ip_endpoint.h"
#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"
#include "core/crypto/crypto.h"

namespace relan::dht {

class Board : NonCopyable {
 public:
  static constexpr size_t kMaxPayload = 80;
  // The entry with this id is never displaced by the others.
  static constexpr uint32_t kHostId = 0;

  struct Entry {
    uint32_t id = 0;
    Bytes payload;
  };

  struct Options {
    crypto::Key key;
    uint32_t id = kHostId;  // of our own entry
    crypto::RandomBytes random;
    std::function<std::array<uint8_t, 20>(ByteView)> sha1;
    std::function<void(const IpEndpoint& to, ByteView packet)> send;
  };

  struct Status {
    size_t answering = 0;  // the nodes that have answered lately
    size_t storing = 0;    // the nodes from which our current entry has been read back
  };

  Board(Options options, Time now);

  // Adds nodes from which to start a search. Unlike the nodes that other nodes name, these may be private.
  void add_bootstrap(const std::vector<IpEndpoint>& nodes, Time now);
  // Sets our entry, and keeps the entry stored. The others see each call as a new entry.
  void publish(ByteView payload, Time now);
  // Stores nothing until `time`.
  void pause_until(Time time) { paused_until_ = time; }
  // While urgent, the record is read several times a second. Otherwise it is read once a second.
  void set_urgent(bool urgent, Time now);

  // Takes any packet whose first byte is 'd'.
  void handle_packet(const IpEndpoint& from, ByteView packet, Time now);
  void handle_timeout(Time now);
  [[nodiscard]] Time next_deadline() const { return deadline_; }

  // Returns each new or changed entry of another participant, once, and each entry that displaces ours.
  std::optional<Entry> poll_entry();
  [[nodiscard]] const Observed& observed() const { return votes_.observed(); }
  [[nodiscard]] Status status() const;
  // Up to 32 nodes that have answered well, nearest to the record first. Use them to bootstrap a later Board.
  [[nodiscard]] std::vector<IpEndpoint> good_nodes() const;
  // Returns " name=count" for each kind of dropped packet.
  [[nodiscard]] std::string drop_summary() const { return drops_.summary(); }

 private:
  void advance(Time now);
  void expire_queries(Time now);
  void start_lookup(Time now);
  void continue_lookup(const std::vector<Node*>& replicas, Time now);
  void maintain(Node& replica, Time now);
  void poll(const std::vector<Node*>& replicas, Time now);
  bool ask(Node& node, Method method, Time now);
  bool is_due(Time time, Time now);

  void handle_reply(Node& node, Method method, const Reply& reply, Time now);
  void handle_item(Node& node, const Reply& reply, Time now);
  void shun(Node& node, Time now);

  Options options_;
  Drops drops_;
  Record record_;
  NodeTable table_;
  AddressVotes votes_;
  NodeId id_{};
  std::vector<Endpoint> bootstrap_;
  Time now_;  // of the latest call
  Time deadline_ = kNever;

  Time lookup_started_;
  bool searching_ = false;
  Duration retry_interval_;   // between lookups while there are too few replicas
  Duration lookup_interval_;  // the same, while there are enough
  size_t queries_left_ = 0;   // in the current lookup
  bool settled_ = false;      // whether the lookup has found the nodes near the target
  bool lost_replica_ = false;
  Duration round_trip_;  // smoothed over all nodes

  bool urgent_ = false;
  Time polled_at_;
  Time paused_until_;
};

}  // namespace relan::dht
