// The options of "relan serve", and of "gasm-relay".
#pragma once

#include "admin/options.h"
#include "cli/arguments.h"
#include "cli/babo/hosting.h"
#include "service/options.h"

namespace relan::cli {

enum class Dialect : uint8_t { kRelan, kBabo, kGasmRelay };

struct ServeOptions {
  service::ServerOptions server;
  std::string listen;
  std::optional<std::string> tls_chain;  // both or neither
  std::optional<std::string> tls_key;
  service::Log::Format log_format = service::Log::Format::kText;
  Duration grace = std::chrono::seconds(60);
  admin::Options admin;
  admin::OidcOptions oidc;  // as given, whole or not
  BaboOptions babo;
};

// Gives nothing if help was printed.
std::optional<ServeOptions> parse_serve_options(const Words& words, Dialect dialect);

}  // namespace relan::cli
