// The client's side of the WebSocket opening handshake (RFC 6455, section 4.1).
#pragma once

#include "core/link/link.h"
#include "platform/tls/digest.h"

namespace relan::link {

inline constexpr size_t kMaxResponseHead = 16 * kKiB;

// Response header in which relan's relay explains a refused request to the player.
inline constexpr std::string_view kRefusalHeader = "Relan-Refusal";
// All headers of the bare 404 with which the relay inside "relan host" answers a request for anything but its
// room. The response names no product and no reason, so the client supplies kNoSuchRoom itself.
inline constexpr std::string_view kBareHeaders = "Content-Length: 0\r\nConnection: close";
inline constexpr std::string_view kNoSuchRoom =
    "it has no such room, so the invite is mistyped or from an earlier game";
// Two refusals of the relay that a client recognises, because a proxy may be their cause.
inline constexpr std::string_view kMalformedRequest = "this is not a well-formed WebSocket request";
inline constexpr std::string_view kOnlyTls = "it speaks only TLS, so its address starts with wss://";
// Why a request has a Sec-WebSocket-Key and no Upgrade header.
inline constexpr std::string_view kUpgradeRemoved =
    "a proxy in front of it does not pass the WebSocket upgrade on";

// Return a random Sec-WebSocket-Key, and the Sec-WebSocket-Accept that matches a key.
std::string make_websocket_key();
std::string websocket_accept(std::string_view key);

std::string upgrade_request(const Url& url, std::string_view key);

// The status line and headers of an HTTP response, as views of the text that was parsed.
struct ResponseHead {
  // Returns the first value of a header, or an empty view if the header is absent.
  [[nodiscard]] std::string_view header(std::string_view name) const;

  int status = 0;
  std::string_view headers;
  size_t size = 0;  // up to and including the empty line
};

struct Incomplete {};
std::variant<Incomplete, ResponseHead, Failure> parse_response(std::string_view text);

// Returns nullopt if the response accepts the upgrade that was requested from `url`.
std::optional<Failure> check_upgrade(const ResponseHead& response, std::string_view key, const Url& url);

}  // namespace relan::link
