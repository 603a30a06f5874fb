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

// "host", "host:port" or "[v6]:port". The error says what is wrong, as part of a sentence.
std::variant<HostPort, std::string> parse_host_port(std::string_view text);

struct Url {
  bool secure = false;
  std::string host;
  uint16_t port = 0;
  std::string target;    // path and query, as sent
  std::string fragment;  // reserved for a key, and never sent

  [[nodiscard]] std::string bracketed_host() const;
  // Host and port as in a Host header, which leaves a default port out.
  [[nodiscard]] std::string authority() const;
  [[nodiscard]] std::string to_string() const;

  friend bool operator==(const Url&, const Url&) = default;
};

// Takes ws:// and wss://. Spaces and non-ASCII bytes in the target are percent-encoded as a browser
// does, so that both reach the same room. The error says what is wrong, as part of a sentence.
std::variant<Url, std::string> parse_url(std::string_view text);

}  // namespace relan::link
