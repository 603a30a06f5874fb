// The HTTP request that opens a connection to the server, and the answers to it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "service/drops.h"

namespace relan::service {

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
};

// One that asks for no upgrade.
struct PlainRequest {
  enum class Method : uint8_t { kGet, kHead, kOther };

  Method method = Method::kOther;
  std::string path;
  std::string known_tags;  // If-None-Match
};

// The size of the request's head, up to and including its empty line, or 0 if more is to come. It was
// not within the first `searched` bytes.
size_t head_size(std::string_view received, size_t searched = 0);

std::variant<UpgradeRequest, PlainRequest, Refusal> parse_head(std::string_view head);

std::string accept_response(const UpgradeRequest& request);
std::string refusal_response(const Refusal& refusal);

}  // namespace relan::service
