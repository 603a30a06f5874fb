#include "apps/cli/linux/serve_settings.h"

#include "apps/cli/player.h"
#include "apps/relay/admin/fetch.h"
#include "apps/relay/admin/game_settings.h"
#include "core/bytes/text.h"

namespace relan::cli {
namespace {

using std::chrono::seconds;
using Settings = std::vector<Setting>;
using Text = const std::string&;

constexpr size_t kMost = size_t{1} << 40;

// The default of each of these is what `value` holds beforehand.
Setting count(Text name, size_t& value, Range range, Text help) {
  return {name, "N", help + " (default: " + std::to_string(value) + ")",
          [&value, range](Text text) { value = parse_count("", text, range); }};
}

Setting time(Text name, Duration& value, Range range, Text help) {
  return {name, "SECONDS", help + " (default: " + std::to_string(value / seconds(1)) + ")",
          [&value, range](Text text) { value = seconds(parse_count("", text, range)); }};
}

Setting on_off(Text name, bool& value, Text help) {
  return {name, "", help, [&value](Text text) { value = text == "true"; }, Setting::Kind::kSwitch};
}

Setting path(Text name, Text placeholder, std::optional<std::string>& value, Text help) {
  const auto take = [&value](Text text) {
    if (text.empty()) throw UsageError("is empty. Give a path");
    value = text;
  };
  return {name, placeholder, help, take, Setting::Kind::kPath};
}

Setting secret(Text name, std::optional<std::string>& value, Text help) {
  return {name, "SECRET", help, [&value](Text text) { value = parse_token("", text); }};
}

Setting repeated(Text name, Text placeholder, Words& values, Setting::Kind kind, Text help) {
  return {name,
          placeholder,
          help + "; may be repeated",
          [&values](Text text) { values.push_back(text); },
          kind,
          [&values] { values.clear(); }};
}

uint16_t parse_port(Text text) { return static_cast<uint16_t>(parse_count("", text, {0, UINT16_MAX})); }

// Browsers leave out a default port, and people paste a slash.
std::string parse_origin(std::string_view text) {
  std::string origin = to_lower(text);
  if (origin.ends_with('/')) origin.pop_back();
  const size_t host = origin.find("://");
  const bool well_formed = host != std::string::npos && host > 0 && host + 3 < origin.size() &&
                           origin.find_first_of("/* ", host + 3) == std::string::npos;
  if (!well_formed && origin != "null")
    throw UsageError("has a bad origin '" + printable(text) +
                     "'. Write it as in https://a.example,https://b.example");
  const std::string_view usual = origin.starts_with("https:") ? ":443" : ":80";
  if (origin.ends_with(usual)) origin.erase(origin.rfind(':'));
  return origin;
}

Settings access_settings(ServeOptions& options) {
  server::ServerOptions& server = options.server;
  const auto listen = [&options](Text text) {
    const auto parsed = link::parse_host_port(text.starts_with(':') ? "0.0.0.0" + text : text);
    const auto* place = std::get_if<link::HostPort>(&parsed);
    if (place == nullptr || !place->port)
      throw UsageError("takes an address and a port, such as 0.0.0.0:9000");
    options.listen = text.starts_with(':') ? "0.0.0.0" + text : text;
  };
  const auto origins = [&server](Text list) {
    for (Text item : items_of(list)) server.origins->push_back(parse_origin(item));
  };
  const auto format = [&options](Text text) {
    if (text != "text" && text != "json") throw UsageError("takes text or json");
    options.log_format = text == "json" ? server::Log::Format::kJson : server::Log::Format::kText;
  };
  return {
      {"listen", "ADDR:PORT", "The same as the word ADDR:PORT", listen},
      secret("token", server.token, "Serve only rooms made with it"),
      {"origins", "LIST", "The only web origins that may connect, with commas between", origins,
       Setting::Kind::kText, [&server] { server.origins.emplace(); }},
      on_off("trust-proxy", server.trust_proxy, "Take the client's address from X-Forwarded-For"),
      {"no-io-uring", "", "Make a system call for each send",
       [&server](Text text) { server.io_uring = text == "false"; }, Setting::Kind::kSwitch},
      {"log-format", "FORMAT", "text, or json for an object on each line (default: text)", format},
      time("grace", options.grace, {0, 86400}, "How long matches may go on after SIGTERM"),
  };
}

Settings limit_settings(server::ServerOptions& server) {
  room::RelayLimits& relay = server.limits;
  return {
      count("max-rooms", server.max_rooms, {1, kMost}, "Rooms in all"),
      count("max-room-name", server.max_room_name, {1, kMost}, "Bytes in a room's name"),
      count("max-message", relay.max_message, {128, 1024 * kMiB}, "Bytes in one message"),
      count("max-rate", relay.max_rate, {0, kMost}, "Bytes a second from one member; 0 is no limit"),
      count("max-queue-bytes", relay.max_queue_bytes, {1, kMost}, "Bytes waiting for one member"),
      count("max-queue-messages", relay.max_queue_messages, {1, INT32_MAX},
            "Messages waiting for one member"),
      count("max-queue-total", relay.max_queue_total, {1, kMost}, "Bytes waiting for all members"),
      count("max-connects", server.max_connects, {0, kMost},
            "Connections a minute from one address; 0 is no limit"),
      count("max-handshakes", server.max_handshakes, {0, kMost},
            "Handshakes at once from one address; 0 is no limit"),
      count("max-header", server.max_header, {256, 1 * kMiB}, "Bytes in the HTTP request"),
      time("max-hold", relay.max_hold, {1, UINT16_MAX}, "The longest that a member may have its seat held"),
      time("handshake-timeout", server.handshake_timeout, {1, 3600}, "For TLS and the HTTP request together"),
      time("idle-timeout", relay.dead_after, {1, 86400}, "Silence after which a stock client loses its seat"),
      count("threads", server.threads, {1, 256}, "Threads that the rooms are dealt to"),
  };
}

Settings admin_settings(admin::Options& options, admin::OidcOptions& oidc) {
  const auto issuer = [&oidc](Text text) {
    if (!admin::parse_web_url(text))
      throw UsageError("takes the provider's URL, such as https://id.example.com/realms/main");
    oidc.issuer = text;
  };
  const auto redis = [&options](Text text) {
    const auto url = admin::RedisUrl::parse(text);
    if (const auto* why = std::get_if<std::string>(&url))
      throw UsageError("is a bad URL: " + *why + ". Write it as in redis://:PASSWORD@HOST:6379/0");
    options.redis = std::get<admin::RedisUrl>(url);
  };
  const auto first_game = [&options](Text text) {
    try {
      admin::GameSettings::parse(admin::Fields(admin::parse_json(text)));
    } catch (const admin::Failure& failure) {
      throw UsageError(std::string("is refused: ") + failure.what());
    }
    options.first_game = text;
  };
  return {
      path("data", "DIR", options.data, "Keep games, bans and the audit log there"),
      secret("admin-token", options.sign_in.token, "Open /admin/ to those who know it"),
      {"oidc-issuer", "URL", "Open /admin/ to those whom this OpenID Connect provider signs in", issuer},
      {"oidc-client-id", "ID", "The admin page's client at the provider",
       [&oidc](Text text) { oidc.client_id = text; }},
      {"oidc-role", "ROLE", "The role that an admin must have", [&oidc](Text text) { oidc.role = text; }},
      {"oidc-agent-clients", "LIST", "Further clients whose tokens count, with commas between",
       [&oidc](Text text) { oidc.agent_clients = items_of(text); }},
      {"redis", "URL", "Share bans and the list of rooms with other nodes", redis},
      {"node", "NAME", "This node's name among them (default: the machine's, and the port)",
       [&options](Text text) { options.node_name = admin::as_utf8(text); }},
      {"first-game", "JSON", "Make a Babo Violent game with these settings, if none is stored", first_game},
  };
}

Settings babo_settings(BaboOptions& options) {
  const auto master_port = [&options](Text text) {
    options.master_port = text == "none" ? std::nullopt : std::optional(parse_port(text));
  };
  const auto seed = [&options](Text text) {
    options.seed = static_cast<uint32_t>(parse_count("", text, {0, UINT32_MAX}));
  };
  const auto report_to = [&options](Text text) {
    try {
      options.other_master = parse_relay_url(text);
    } catch (const UsageError& error) {
      throw UsageError(std::string("has a ") + error.what());
    }
  };
  return {
      repeated("babo", "SCRIPT", options.scripts, Setting::Kind::kPath,
               "Run a Babo Violent game that these console commands set up"),
      repeated("command", "LINE", options.commands, Setting::Kind::kText,
               "A console command for each of those, before its script"),
      path("maps", "DIR", options.maps, "The folder of .bvm files (default: relan's own maps)"),
      {"port", "PORT", "The first script's port, in place of sv_port. The others follow; 0 picks free ones",
       [&options](Text text) { options.port = parse_port(text); }},
      count("max-games", options.max_games, {0, 1024}, "Games in all"),
      {"master-port", "PORT", "The master's port (default: 10207; 0 picks a free one; or 'none')",
       master_port},
      on_off("master-register", options.takes_rows, "Let other servers list their games on this master"),
      {"report-to", "URL", "List the games on that master too", report_to},
      path("netlog", "FILE", options.netlog, "Write every packet of the games there"),
      {"seed", "N", "Seed each map's random numbers with this, and not the clock", seed},
  };
}

}  // namespace

Settings settings_of(ServeOptions& options, Dialect dialect) {
  // gasm-relay clamps the counts rather than refusing them.
  Settings all{
      path("tls-cert", "FILE", options.tls_chain, "Speak wss://, with this PEM chain. SIGHUP loads it again"),
      path("tls-key", "FILE", options.tls_key, "The certificate's PEM key"),
      count("max-peers", options.server.limits.max_peers, {}, "Members in one room, 1 to 255"),
      count("max-clients", options.server.max_clients, {}, "Connections and held seats in all"),
  };
  if (dialect == Dialect::kGasmRelay) return all;
  for (const Settings& group : {limit_settings(options.server), access_settings(options),
                                admin_settings(options.admin, options.oidc), babo_settings(options.babo)})
    all.insert(all.end(), group.begin(), group.end());
  return all;
}

Source read_openbv_environment() {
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
  Source source;
  for (const auto& [variable, name] : kNames) {
    const std::string value = environment(variable);
    if (!value.empty())
      source.push_back(
          {name, value == "0" && std::string_view(name) == "master-port" ? "none" : value, variable});
  }
  if (environment("OPENBV_DEBUG") == "2") source.push_back({"netlog", "/dev/stderr", "OPENBV_DEBUG"});
  return source;
}

}  // namespace relan::cli
