// What a host has found out about its own network, and the same in a player's words.
#pragma once

#include "apps/reach/dht/board.h"
#include "apps/reach/portmap/port_mapper.h"
#include "apps/reach/tunnel/contact.h"
#include "core/bytes/time.h"

namespace relan::reach {

struct Findings {
  // How long the DHT may take before it counts as out of reach: in general, and beside a mapped port.
  static constexpr Duration kPatience = std::chrono::seconds(10);
  static constexpr Duration kMappedPatience = std::chrono::seconds(3);

  // A mapping is of no use if the DHT sees us at another address than the router's.
  [[nodiscard]] bool is_behind_another_nat() const;
  [[nodiscard]] bool is_mapped() const {
    return mapping.state == portmap::Status::State::kMapped && !is_behind_another_nat();
  }
  [[nodiscard]] bool has_public_address() const {
    return contact.lan && contact.lan->is_public() &&
           (!contact.public_ip() || contact.is_seen_at(*contact.lan));
  }
  // Whether friends can find our contact.
  [[nodiscard]] bool is_in_dht() const { return dht.storing > 0; }

  portmap::Status mapping;
  tunnel::Contact contact;
  dht::Board::Status dht;
  bool has_nodes = false;  // from which to enter the DHT
};

// These return a sentence without its full stop.
std::string describe_dht_fault(bool has_nodes, bool has_answers);
std::string describe_router(const Findings& findings);
// Says who can join. `ports` is as in "TCP and UDP port 9000".
std::string describe_reach(const Findings& findings, const std::string& ports);

}  // namespace relan::reach
