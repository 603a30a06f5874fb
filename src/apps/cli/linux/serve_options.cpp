#include "apps/cli/linux/serve_options.h"

#include <algorithm>

#include "apps/cli/linux/serve_settings.h"
#include "apps/cli/listen.h"
#include "core/bytes/text.h"

namespace relan::cli {
namespace {

// gasm-relay takes values only as separate words, and scripts may rely on its exit code. The value is not
// shown, since it may be a secret.
void refuse_attached_values(const Words& words) {
  for (const std::string& word : words) {
    if (!word.starts_with("--") || word.find('=') == std::string::npos) continue;
    throw UsageError("unknown option '" + printable(word.substr(0, word.find('=') + 1)) +
                     "'. Put a space before the value");
  }
}

std::string usage_of(Dialect dialect) {
  constexpr std::array kCalls{"relan serve", "relan babo serve", "gasm-relay"};
  return std::string(kCalls[static_cast<size_t>(dialect)]) + " [ADDR:PORT] [OPTIONS]";
}

std::string description_of(Dialect dialect) {
  return std::string(dialect == Dialect::kBabo ? "Runs a Babo Violent game and a master, beside" : "Runs") +
         " a relay for any number of rooms (default: 0.0.0.0:9000; port 0 picks a free one)." +
         (dialect == Dialect::kGasmRelay ? ""
                                         : "\nAn option such as --max-rooms is also RELAN_MAX_ROOMS, and "
                                           "'max-rooms = N' in the config file.");
}

// What no one setting can tell.
void finish(ServeOptions& options) {
  server::ServerOptions& server = options.server;
  server.limits.max_peers = std::clamp<size_t>(server.limits.max_peers, 1, room::kMaxMembers);
  server.max_clients = std::max<size_t>(server.max_clients, 1);
  if (options.tls_chain.has_value() != options.tls_key.has_value())
    throw UsageError("--tls-cert and --tls-key go together");
  const admin::OidcOptions& oidc = options.oidc;
  if (oidc.issuer.empty() != oidc.client_id.empty() || oidc.issuer.empty() != oidc.role.empty())
    throw UsageError("--oidc-issuer, --oidc-client-id and --oidc-role go together");
  if (!oidc.issuer.empty()) options.admin.sign_in.oidc = oidc;
  if (server.token && server.token == options.admin.sign_in.token)
    throw UsageError("--admin-token must differ from --token, which every host knows");
  const BaboOptions& babo = options.babo;
  if (!babo.has_anything() && (!babo.commands.empty() || (babo.maps && !options.admin.has_anything())))
    throw UsageError("--maps and --command are for games. Add --babo SCRIPT, or run 'relan babo serve'");
  if (!babo.has_anything() && babo.port)
    throw UsageError("--port is for games. For the relay's own, use --listen :" + std::to_string(*babo.port));
  if (babo.scripts.size() > babo.max_games)
    throw UsageError("there are more scripts than --max-games allows");
  server.address = parse_listen_address(options.listen);
}

}  // namespace

std::optional<ServeOptions> parse_serve_options(const Words& words, Dialect dialect) {
  const bool is_relan = dialect != Dialect::kGasmRelay;
  ServeOptions options{.listen = kDefaultListenAddress, .babo = {.is_asked_for = dialect == Dialect::kBabo}};
  if (!is_relan) {
    options.grace = {};
    options.server = {.limits = {.max_peers = 2},
                      .max_clients = 256,
                      .max_room_name = SIZE_MAX,
                      .max_handshakes = 128,
                      .reserves_paths = false};
  }
  const std::vector<Setting> settings = settings_of(options, dialect);
  Arguments arguments(usage_of(dialect), description_of(dialect));
  std::optional<std::string> config;
  if (is_relan)
    arguments.option("--config", "FILE", config,
                     "Read settings from it. Variables and flags count before them");
  Source flags;
  declare(settings, arguments, flags);
  refuse_attached_values(words);
  const auto addresses = arguments.parse(words);
  if (!addresses) return std::nullopt;

  if (is_relan) {
    if (!config && !environment("RELAN_CONFIG").empty()) config = environment("RELAN_CONFIG");
    if (config) apply_source(settings, read_config(settings, *config));
    options.server.origin_patterns = items_of(to_lower(environment("OPENBV_ORIGINS")));
    if (!options.server.origin_patterns.empty()) options.server.origins.reset();
    apply_source(settings, read_openbv_environment());
    apply_source(settings, read_environment(settings));
  }
  apply_source(settings, flags);
  if (!addresses->empty()) options.listen = addresses->back();
  finish(options);
  return options;
}

}  // namespace relan::cli
