// Checks a well-formed WebSocket request against the server's options.
#pragma once

#include "apps/relay/server/http.h"
#include "apps/relay/server/options.h"

namespace relan::server {

inline constexpr size_t kMaxProxyHops = 16;  // the most entries of X-Forwarded-For that are read

// Checks the origin, the room's name and its signature. Returns the parsed request, or the refusal.
std::variant<room::JoinRequest, HttpRefusal> check_policy(const UpgradeRequest& upgrade,
                                                          const ServerOptions& options);

// Whether the X-Forwarded-For header of a connection from `peer` is read.
bool is_trusted_proxy(const os::SocketAddress& peer, const ServerOptions& options);

// Returns the address of the client whose request came from `peer`. Each proxy appends its own peer to
// X-Forwarded-For, and a client can forge what comes before, so the list is read from its end: proxy_hops
// entries if that is set, or else up to the first address outside trusted_proxies, or else one entry. If the
// list ends early or an entry is no address, the result is the last address that was read.
os::SocketAddress client_address(const os::SocketAddress& peer, std::string_view forwarded_for,
                                 const ServerOptions& options);

// Returns false if the query of `target` has "create=0". As for every parameter, the last occurrence wins.
bool may_create_room(std::string_view target);

}  // namespace relan::server
