// The HTTP client for an OpenID Connect provider.
#pragma once

#include "apps/relay/admin/json.h"

namespace relan::admin {

// GETs a JSON object with libcurl. Blocks for up to 3 s, accepts up to 1 MiB, and follows no
// redirect. Throws std::runtime_error.
json::object fetch_json(const std::string& url);

}  // namespace relan::admin
