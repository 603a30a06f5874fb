// The HTTP request that opens a connection to the server, and the answers to it.
#pragma once

#include <string>
#include <string_view>
#include <variant>

namespace relan::service {

// Why a request is turned away. The text is ours, never the client's.
struct Refusal {
  int status = 400;
  std::string_view reason;  // the status line's
  std::string_view text;    // for a person, as part of a sentence
};

struct UpgradeRequest {
  std::string target;
  std::string key;
};

// The size of the request's head, up to and including its empty line, or 0 if more is to come.
size_t head_size(std::string_view received);

std::variant<UpgradeRequest, Refusal> parse_upgrade(std::string_view head);

std::string accept_response(const UpgradeRequest& request);
std::string refusal_response(const Refusal& refusal);

}  // namespace relan::service
