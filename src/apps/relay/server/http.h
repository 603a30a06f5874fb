// The HTTP request that opens a connection to the server, and the answers to it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "apps/relay/server/drops.h"

namespace relan::server {

// Why a request is turned away. The text is ours, never the client's.
struct Refusal {
  int status = 400;
  std::string_view reason;  // the status line's
  std::string_view text;    // for a person, as part of a sentence
  Drop drop = Drop::kBadRequest;
};

struct UpgradeRequest {
  std::string target;
  std::string key;
  std::optional<std::string> origin;
  std::string forwarded_for;  // the last such header
  std::string host;
};

// One that asks for no upgrade.
struct PlainRequest {
  [[nodiscard]] bool only_reads() const { return method == "GET" || method == "HEAD"; }

  std::string method;
  std::string path;
  std::string query;
  std::string known_tags;  // If-None-Match
  std::string authorization;
  std::string forwarded_for;
  std::optional<uint64_t> body_size;  // nothing if it comes in chunks
  bool expects_continue = false;      // to send its body
  std::string body;                   // the gate reads it
};

// The size of the request's head, up to and including its empty line, or 0 if more is to come. It was
// not within the first `searched` bytes.
size_t head_size(std::string_view received, size_t searched = 0);

std::variant<UpgradeRequest, PlainRequest, Refusal> parse_head(std::string_view head);

std::string accept_response(const UpgradeRequest& request);
std::string refusal_response(const Refusal& refusal);
// The head of a response that ends its connection. Each of `fields` ends in CRLF.
std::string response_head(int status, std::string_view type, size_t body_size, std::string_view fields = {});

}  // namespace relan::server
