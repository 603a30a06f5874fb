// Parses and formats ws:// and wss:// URLs. Errors are sentence fragments that describe the fault.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace relan::link {

struct HostPort {
  std::string host;  // an IPv6 address has no brackets
  std::optional<uint16_t> port;
};

// Accepts "host", "host:port" and "[v6]:port".
std::variant<HostPort, std::string> parse_host_port(std::string_view text);

struct Url {
  bool secure = false;
  std::string host;
  uint16_t port = 0;
  std::string target;    // path and query, as sent
  std::string fragment;  // never sent

  [[nodiscard]] std::string bracketed_host() const;
  // Returns host and port as in a Host header, omitting a default port.
  [[nodiscard]] std::string authority() const;
  [[nodiscard]] std::string to_string() const;

  friend bool operator==(const Url&, const Url&) = default;
};

// Percent-encodes spaces and non-ASCII bytes in the target as browsers do, so a URL names the same room.
std::variant<Url, std::string> parse_url(std::string_view text);

}  // namespace relan::link
