// The options of "relan serve", and of "gasm-relay", which imitates the relay of the wasm runtime gasm.
#pragma once

#include "apps/cli/commands.h"
#include "apps/cli/linux/settings.h"
#include "apps/relay/admin/game_module.h"

namespace relan::cli {

struct ServeOptions {
  bool is_gasm_relay = false;  // offer only the original gasm-relay's settings and defaults
  server::ServerOptions server;
  std::string listen;                    // "ADDR:PORT" as given; parsed into server.address
  std::optional<std::string> udp;        // the same for server.udp.address
  std::optional<std::string> tls_chain;  // PEM files; give both the chain and the key, or neither
  std::optional<std::string> tls_key;
  std::optional<bool> trust_proxy;  // as given; the other proxy settings also set server.trust_proxy
  server::ServerLog::Format log_format = server::ServerLog::Format::kText;
  Duration grace = std::chrono::seconds(60);  // how long matches may go on after SIGTERM
  admin::AdminOptions admin;
  admin::OidcOptions oidc;   // as parsed; copied to `admin` once known to be complete
  admin::GameModules games;  // one for each game title that has a built-in server
};

// Returns every setting, in the order of --help. The settings write to `options`.
std::vector<ServeSetting> settings_of(ServeOptions& options);

// Fills `options` from the config file, the environment and the flags. Returns false if help was printed.
bool parse_serve_options(const Words& words, const ServeCommand& command, ServeOptions& options);

}  // namespace relan::cli
