// What the options say of a well-formed request.
#pragma once

#include "apps/relay/server/http.h"
#include "apps/relay/server/options.h"

namespace relan::server {

// The room that it may enter, or why none.
std::variant<room::JoinRequest, Refusal> judge(const UpgradeRequest& upgrade, const ServerOptions& options);

// The last entry of X-Forwarded-For, which is the one that the nearest proxy added. The client can write
// all the others.
std::optional<os::SocketAddress> forwarded_client(std::string_view forwarded_for);

}  // namespace relan::server
