// The HTTP client for an OpenID Connect provider, on libcurl.
#pragma once

#include "apps/relay/admin/json.h"
#include "apps/relay/admin/options.h"

namespace relan::admin {

// It blocks, for 3 s at most, and takes up to 1 MiB. It follows no redirect. Failures throw
// std::runtime_error.
json::object fetch_json(const std::string& url);

}  // namespace relan::admin
