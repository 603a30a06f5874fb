// The HTTP client for an OpenID Connect provider, on libcurl.
#pragma once

#include "apps/relay/admin/json.h"
#include "core/link/url.h"

namespace relan::admin {

// An http:// or https:// URL, as the ws:// or wss:// one that has the same parts.
std::optional<link::Url> parse_web_url(std::string_view text);

// It blocks, for 3 s at most, and takes up to 1 MiB. It follows no redirect. Failures throw
// std::runtime_error.
json::object fetch_json(const std::string& url);

}  // namespace relan::admin
