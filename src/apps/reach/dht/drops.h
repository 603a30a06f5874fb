// The reasons for which the DHT client discards a packet, or a part of one.
#pragma once

#include <string_view>

#include "core/bytes/counters.h"

namespace relan::dht {

enum class Drop : uint8_t {
  kNotAReply,       // a query, or a malformed packet
  kUnexpected,      // no open query has that source and transaction id
  kSharedAddress,   // a second node on one IP address
  kBadContact,      // a named node that is not one port of a public address
  kTableFull,       // a node that made way for a better one
  kForgedItem,      // the signature is wrong
  kUnreadableItem,  // the signature is right, but the format is unknown
  kEntryBacklog,    // the caller did not poll an entry in time
  kCount,
};

constexpr std::string_view name(Drop drop) {
  switch (drop) {
    case Drop::kNotAReply: return "dht_not_a_reply";
    case Drop::kUnexpected: return "dht_unexpected";
    case Drop::kSharedAddress: return "dht_shared_address";
    case Drop::kBadContact: return "dht_bad_contact";
    case Drop::kTableFull: return "dht_table_full";
    case Drop::kForgedItem: return "dht_forged_item";
    case Drop::kUnreadableItem: return "dht_unreadable_item";
    case Drop::kEntryBacklog: return "dht_entry_backlog";
    case Drop::kCount: break;
  }
  return "";
}

using Drops = Counters<Drop>;

}  // namespace relan::dht
