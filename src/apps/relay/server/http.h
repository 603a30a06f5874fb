// Parses the HTTP request that opens a connection to the server, and formats the responses.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "apps/relay/server/drops.h"

namespace relan::server {

// An error response. `text` is never taken from the client's input.
struct HttpRefusal {
  int status = 400;
  std::string_view text;  // clients print this inside a sentence, where "it" is the relay
  Drop drop = Drop::kBadRequest;
};

struct UpgradeRequest {
  std::string target;  // the path and the query
  std::string key;     // Sec-WebSocket-Key
  std::optional<std::string> origin;
  std::string forwarded_for;  // every X-Forwarded-For header, joined by commas
  std::string host;
};

// A request without a WebSocket upgrade.
struct PlainRequest {
  [[nodiscard]] bool only_reads() const { return method == "GET" || method == "HEAD"; }

  std::string method;
  std::string path;
  std::string query;
  std::string host;
  std::optional<std::string> origin;
  std::string if_none_match;
  std::string authorization;
  std::string forwarded_for;
  std::string forwarded_proto;        // the last X-Forwarded-Proto header
  std::optional<uint64_t> body_size;  // nullopt for a chunked body
  bool expects_continue = false;      // the client waits for "100 Continue" before sending its body
  bool accepts_html = false;          // Accept names text/html, as in a browser's request for a page
  std::string body;                   // filled in by HttpAcceptor
  // Whether the client used plain HTTP, to this server or to a trusted proxy. Filled in by HttpAcceptor.
  bool is_in_the_clear = true;
};

// Returns the size of the request's head, including the empty line, or 0 if the head is incomplete. The
// first `searched` bytes are known not to contain the head's end.
size_t head_size(std::string_view received, size_t searched = 0);

std::variant<UpgradeRequest, PlainRequest, HttpRefusal> parse_head(std::string_view head);

std::string accept_response(const UpgradeRequest& request);
std::string refusal_response(const HttpRefusal& refusal);
// Returns the head of a "Connection: close" response. Each line of `fields` ends in CRLF.
std::string response_head(int status, std::string_view type, size_t body_size, std::string_view fields = {});

}  // namespace relan::server
