// Reaching a relay through an HTTP proxy, by CONNECT.
#pragma once

#include "core/link/url.h"

namespace relan::link {

struct Proxy {
  std::string host;
  uint16_t port = 0;
  std::string credentials;  // "user:password", or empty
};

// A value of HTTPS_PROXY. The error says what is wrong, as part of a sentence, and repeats none of it.
std::variant<Proxy, std::string> parse_proxy(std::string_view text);

// Whether `url` is dialled directly, given the value of NO_PROXY. So is ws:// to this machine or its LAN,
// which is what a host's invite looks like, and which a proxy could not reach.
bool bypasses_proxy(const Url& url, std::string_view no_proxy);

// The one that the environment names for `url`. A malformed setting throws std::runtime_error with the
// remedy.
std::optional<Proxy> proxy_for(const Url& url);

std::string connect_request(const Proxy& proxy, const Url& url);

}  // namespace relan::link
