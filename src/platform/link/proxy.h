// Reads HTTPS_PROXY and NO_PROXY, and builds the CONNECT request that tunnels a link through an HTTP proxy.
#pragma once

#include "core/link/url.h"

namespace relan::link {

struct Proxy {
  std::string host;
  uint16_t port = 0;
  std::string credentials;  // "user:password", or empty
};

// Replaces each %XX with its byte. Any other '%' stays.
std::string percent_decoded(std::string_view text);

// Parses a value of HTTPS_PROXY. The error is a sentence fragment that never quotes the value.
std::variant<Proxy, std::string> parse_proxy(std::string_view text);

// Whether to connect to `url` directly, given the value of NO_PROXY. Always true for ws:// to this machine or
// its LAN, as in an invite from "relan host", which a proxy could not reach.
bool bypasses_proxy(const Url& url, std::string_view no_proxy);

// Returns the environment's proxy for `url`. Throws std::runtime_error with advice if the value is malformed.
std::optional<Proxy> proxy_for(const Url& url);

std::string connect_request(const Proxy& proxy, const Url& url);

}  // namespace relan::link
