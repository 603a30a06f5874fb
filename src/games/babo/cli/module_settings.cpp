// The settings that Babo Violent adds to "relan serve".
#include "apps/cli/linux/settings.h"
#include "apps/cli/player.h"
#include "core/bytes/text.h"
#include "games/babo/cli/module.h"

namespace relan::babo {
namespace {

using cli::UsageError;
using server::Setting;

Setting repeated(cli::Text name, cli::Text placeholder, cli::Words& values, Setting::Kind kind,
                 cli::Text help) {
  return {name,
          placeholder,
          help + "; may be repeated",
          [&values](cli::Text text) { values.push_back(text); },
          kind,
          [&values] { values.clear(); }};
}

uint16_t parse_port(cli::Text text) {
  return static_cast<uint16_t>(cli::parse_count("", text, {0, UINT16_MAX}));
}

}  // namespace

std::vector<Setting> BaboModule::settings() {
  const auto first_game = [this](cli::Text text) {
    try {
      GameSettings::parse(JsonFields(admin::parse_json(text)));
    } catch (const ApiError& failure) {
      throw UsageError(std::string("is refused: ") + failure.what());
    }
    options_.first_game = text;
  };
  const auto master_port = [this](cli::Text text) {
    options_.master_port = text == "none" ? std::nullopt : std::optional(parse_port(text));
  };
  const auto seed = [this](cli::Text text) {
    options_.seed = static_cast<uint32_t>(cli::parse_count("", text, {0, UINT32_MAX}));
  };
  const auto report_to = [this](cli::Text text) {
    try {
      options_.other_master = cli::parse_relay_url(text);
    } catch (const UsageError& error) {
      throw UsageError(std::string("has a ") + error.what());
    }
  };
  return {
      {"first-game", "JSON", "Make a Babo Violent game with these settings, if none is stored", first_game},
      repeated("babo", "SCRIPT", options_.scripts, Setting::Kind::kPath,
               "Run a Babo Violent game that these console commands set up"),
      repeated("command", "LINE", options_.commands, Setting::Kind::kText,
               "A console command for each of those, before its script"),
      cli::path_setting("maps", "DIR", options_.maps, "The folder of .bvm files (default: relan's own maps)"),
      {"port", "PORT", "The first script's port, in place of sv_port. The others follow; 0 picks free ones",
       [this](cli::Text text) { options_.port = parse_port(text); }},
      cli::count_setting("max-games", options_.max_games, {0, 1024}, "Games in all"),
      {"master-port", "PORT", "The master's port (default: 10207; 0 picks a free one; or 'none')",
       master_port},
      cli::switch_setting("master-register", options_.takes_rows,
                          "Let other servers list their games on this master"),
      {"report-to", "URL", "List the games on that master too", report_to},
      cli::path_setting("netlog", "FILE", options_.netlog, "Write every packet of the games there"),
      {"seed", "N", "Seed each map's random numbers with this, and not the clock", seed},
  };
}

// Maps the variables of openbv's server to settings.
server::Source BaboModule::read_legacy_environment(server::ServerOptions& options) {
  options.origin_patterns = cli::items_of(to_lower(cli::environment("OPENBV_ORIGINS")));
  if (!options.origin_patterns.empty()) options.origins.reset();
  constexpr auto kNames = std::to_array<std::pair<const char*, const char*>>({
      {"OPENBV_LISTEN", "listen"},
      {"OPENBV_CONTENT", "maps"},
      {"OPENBV_DATA", "data"},
      {"OPENBV_ADMIN_TOKEN", "admin-token"},
      {"OPENBV_MASTER_PORT", "master-port"},
      {"OPENBV_MASTER_REGISTER", "master-register"},
      {"OPENBV_CONN_PER_MINUTE", "max-connects"},
      {"OPENBV_MAX_SESSIONS", "max-games"},
      {"OPENBV_TRUST_PROXY", "trust-proxy"},
      {"OPENBV_SESSION", "first-game"},
      {"OIDC_ISSUER", "oidc-issuer"},
      {"OIDC_CLIENT_ID", "oidc-client-id"},
      {"OIDC_ROLE", "oidc-role"},
      {"OIDC_AGENT_CLIENTS", "oidc-agent-clients"},
  });
  server::Source source;
  for (const auto& [variable, name] : kNames) {
    const std::string value = cli::environment(variable);
    if (!value.empty())
      source.push_back(
          {name, value == "0" && std::string_view(name) == "master-port" ? "none" : value, variable});
  }
  if (cli::environment("OPENBV_DEBUG") == "2") source.push_back({"netlog", "/dev/stderr", "OPENBV_DEBUG"});
  return source;
}

void BaboModule::finish_settings(admin::AdminOptions& options) {
  if (options_.first_game) options.needs_store = true;
  if (!options_.wants_host() && (!options_.commands.empty() || (options_.maps && !options.has_store())))
    throw UsageError("--maps and --command are for games. Add --babo SCRIPT, or run 'relan babo serve'");
  if (!options_.wants_host() && options_.port)
    throw UsageError("--port is for games. For the relay's own, use --listen :" +
                     std::to_string(*options_.port));
  if (options_.scripts.size() > options_.max_games)
    throw UsageError("there are more scripts than --max-games allows");
}

}  // namespace relan::babo
