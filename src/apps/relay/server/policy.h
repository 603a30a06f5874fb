// Checks a well-formed WebSocket request against the server's options.
#pragma once

#include "apps/relay/server/http.h"
#include "apps/relay/server/options.h"

namespace relan::server {

// Checks the origin, the room's name and its signature. Returns the parsed request, or the refusal.
std::variant<room::JoinRequest, HttpRefusal> check_policy(const UpgradeRequest& upgrade,
                                                          const ServerOptions& options);

// Returns the last entry of X-Forwarded-For, which the nearest proxy added. A client can forge the others.
std::optional<os::SocketAddress> forwarded_client(std::string_view forwarded_for);

// Returns false if the query of `target` has "create=0". As for every parameter, the last occurrence wins.
bool may_create_room(std::string_view target);

}  // namespace relan::server
