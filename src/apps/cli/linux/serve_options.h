// The options of "relan serve", and of "gasm-relay".
#pragma once

#include "apps/cli/arguments.h"
#include "apps/relay/admin/options.h"
#include "apps/relay/server/options.h"
#include "games/babo/cli/hosting.h"

namespace relan::cli {

enum class Dialect : uint8_t { kRelan, kBabo, kGasmRelay };

struct ServeOptions {
  server::ServerOptions server;
  std::string listen;
  std::optional<std::string> tls_chain;  // both or neither
  std::optional<std::string> tls_key;
  server::Log::Format log_format = server::Log::Format::kText;
  Duration grace = std::chrono::seconds(60);
  admin::Options admin;
  admin::OidcOptions oidc;  // as given, whole or not
  BaboOptions babo;
};

// Gives nothing if help was printed.
std::optional<ServeOptions> parse_serve_options(const Words& words, Dialect dialect);

}  // namespace relan::cli
