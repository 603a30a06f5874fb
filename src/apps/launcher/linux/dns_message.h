// Parses the game's DNS queries and builds the answers to them (RFC 1035).
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/bytes/bytes.h"

namespace relan::launcher::dns {

struct Query {
  uint16_t id = 0;
  bool recursion_desired = false;
  uint16_t type = 0;
  // Set only if the query is for the IPv4 or IPv6 addresses of a name that getaddrinfo() can take.
  std::optional<std::string> host;
  ByteView question;  // the whole section
};

enum class Result : uint8_t { kOk = 0, kServerFailure = 2, kNoSuchName = 3 };  // RCODEs

// Every resolver accepts an answer of this size.
inline constexpr size_t kMaxAnswerSize = 512;

// Returns nullopt unless the message is a standard query with one question.
std::optional<Query> parse_query(ByteView message);

// Each of `addresses` has the size that the query's type requires. If `canonical_name` is a host name that
// differs from the query's, the answer starts with a CNAME record. What exceeds kMaxAnswerSize is left out.
Bytes answer(const Query& query, Result result, std::span<const Bytes> addresses = {},
             std::string_view canonical_name = {});

}  // namespace relan::launcher::dns
