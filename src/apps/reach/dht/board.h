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

#include "core/bytes/ip_endpoint.h"
#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"
#include "core/crypto/crypto.h"

namespace relan::dht {

// Our public address, as the nodes report it (BEP 42). Nodes can lie, so there may be several candidates.
struct Observed {
  // Endpoints on which at least two nodes agree, most votes first, two at most. Empty behind a symmetric NAT.
  std::vector<IpEndpoint> fixed;
  // An address that at least three nodes report, each with another port: the sign of a symmetric NAT.
  std::optional<Ipv4> varying;

  [[nodiscard]] bool empty() const { return fixed.empty() && !varying; }
  friend bool operator==(const Observed&, const Observed&) = default;
};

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
  // While urgent, the record is read several times a second. Otherwise it is read once a second.
  void set_urgent(bool urgent, Time now);

  // Takes any packet whose first byte is 'd'.
  void handle_packet(const IpEndpoint& from, ByteView packet, Time now);
  void handle_timeout(Time now);
  [[nodiscard]] Time next_deadline() const;

  // Returns each new or changed entry of another participant, once.
  std::optional<Entry> poll_entry();
  [[nodiscard]] const Observed& observed() const;
  [[nodiscard]] Status status() const;
  // Up to 32 nodes that have answered well, nearest to the record first. Use them to bootstrap a later Board.
  [[nodiscard]] std::vector<IpEndpoint> good_nodes() const;
  // Returns " name=count" for each kind of dropped packet.
  [[nodiscard]] std::string drop_summary() const;
};

}  // namespace relan::dht
