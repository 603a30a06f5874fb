// The settings that Babo Violent adds to "relan serve".
#include "apps/cli/linux/settings.h"
#include "apps/cli/player.h"
#include "apps/cli/variables.h"
#include "core/bytes/text.h"
#include "games/babo/admin/settings_input.h"
#include "games/babo/cli/module.h"

namespace relan::babo {
namespace {

using cli::UsageError;
using server::ServeSetting;

constexpr const char* kOriginsVariable = "OPENBV_ORIGINS";
constexpr const char* kDebugVariable = "OPENBV_DEBUG";

ServeSetting repeated(cli::Text name, cli::Text placeholder, cli::Words& values, ServeSetting::Kind kind,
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

std::vector<ServeSetting> BaboModule::settings() {
  const auto first_game = [this](cli::Text text) {
    try {
      options_.first_game = read_new_settings(admin::parse_strict_object(text));
    } catch (const ApiError& failure) {
      throw UsageError(std::string("is refused: ") + failure.what());
    }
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
      {"first-game", "JSON", "Create a Babo Violent game with these settings, unless --data has one",
       first_game},
      repeated("babo", "SCRIPT", options_.scripts, ServeSetting::Kind::kPath,
               "Start a Babo Violent game from this file of console commands"),
      repeated("command", "LINE", options_.commands, ServeSetting::Kind::kText,
               "Console command to run before each game's script"),
      cli::path_setting("maps", "DIR", options_.maps, "Folder of .bvm maps (default: the built-in maps)"),
      {"port", "PORT", "First game's port, overriding sv_port; later games count up; 0 picks free ports",
       [this](cli::Text text) { options_.port = parse_port(text); }},
      cli::count_setting("max-games", options_.max_games, {0, 1024}, "Maximum number of games"),
      {"master-port", "PORT", "Port of the game list (default: 10207; 0 picks one; or 'none')", master_port},
      cli::switch_setting("master-register", options_.accepts_rows, "Let other servers add to the game list"),
      {"report-to", "URL", "Also list the games on the master server at URL", report_to},
      cli::path_setting("netlog", "FILE", options_.netlog, "Append every game packet to FILE"),
      {"seed", "N", "Random seed for each map (default: the clock)", seed},
  };
}

// Translates the environment variables of openbv, a third-party Babo Violent server, into relan's settings.
server::SettingValues BaboModule::read_legacy_environment(server::ServerOptions& options) {
  options.origin_patterns = cli::items_of(to_lower(cli::environment(kOriginsVariable)));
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
  // OIDC_ is other programs' prefix too, and a misspelled OIDC_ variable can only keep admins out.
  cli::Words known{kOriginsVariable, kDebugVariable};
  for (const auto& entry : kNames) known.emplace_back(entry.first);
  cli::refuse_unknown_variables("OPENBV_", known);
  server::SettingValues source;
  for (const auto& [variable, name] : kNames) {
    const std::string value = cli::environment(variable);
    if (!value.empty())
      source.push_back(
          {name, value == "0" && std::string_view(name) == "master-port" ? "none" : value, variable});
  }
  if (cli::environment(kDebugVariable) == "2") source.push_back({"netlog", "/dev/stderr", kDebugVariable});
  return source;
}

void BaboModule::finish_settings(admin::AdminOptions& options) {
  if (options_.first_game) options.needs_store = true;
  options_.has_data = options.data.has_value();
  if (!options_.wants_host() && (!options_.commands.empty() || (options_.maps && !options.has_store())))
    throw UsageError("--maps and --command are for games. Add --babo SCRIPT, or run 'relan babo serve'");
  if (!options_.wants_host() && options_.port)
    throw UsageError("--port is for games. For the relay's own, use --listen :" +
                     std::to_string(*options_.port));
  if (options_.scripts.size() > options_.max_games)
    throw UsageError("there are more scripts than --max-games allows");
  if (options_.port && *options_.port + options_.scripts.size() > UINT16_MAX + 1)
    throw UsageError("the games' ports would go beyond 65535. Give a lower --port");
}

}  // namespace relan::babo
