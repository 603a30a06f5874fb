// The DHT's messages (BEP 5 and 44), as a read-only client (BEP 43) sends and receives them.
#pragma once

#include <string>

#include "core/bytes/address.h"
#include "core/crypto/crypto.h"

namespace relan::dht {

using NodeId = std::array<uint8_t, 20>;
using Transaction = std::array<uint8_t, 4>;

inline constexpr size_t kMaxPacket = 2048;
inline constexpr size_t kMaxToken = 64;
inline constexpr size_t kMaxContacts = 16;  // taken from one reply

struct Contact {
  NodeId id{};
  Endpoint endpoint;
};

// A mutable item without a salt, whose value is a string.
struct Item {
  uint64_t seq = 0;
  Bytes value;
  crypto::Signature signature{};

  // The bytes that the signature covers.
  [[nodiscard]] std::string signed_text() const;
  friend bool operator==(const Item&, const Item&) = default;
};

// A response or an error.
struct Reply {
  Transaction transaction{};
  bool is_error = false;
  NodeId id{};
  std::optional<Endpoint> seen_as;  // the "ip" field of BEP 42
  std::vector<Contact> contacts;
  Bytes token;
  Item item;  // unverified. A node omits the value if the query's seq is up to date.
};

// Returns nullopt for a query, and for a malformed packet.
std::optional<Reply> parse_reply(ByteView packet);

struct QueryHeader {
  Transaction transaction{};
  NodeId sender{};
};

std::string ping_query(const QueryHeader& header);
std::string find_node_query(const QueryHeader& header, const NodeId& target);
// `held` is the seq that the node is known to store, or 0. A get then returns only a newer value, and a put
// succeeds only if the node still stores that seq.
std::string get_query(const QueryHeader& header, const NodeId& target, uint64_t held);
std::string put_query(const QueryHeader& header, const crypto::PublicKey& key, const Item& item,
                      ByteView token, uint64_t held);

// Whether the id is derived from the address as BEP 42 requires, so that the node did not choose it freely.
bool is_secure(const Contact& contact);

}  // namespace relan::dht
