#include "apps/cli/linux/serve_options.h"

#include <algorithm>

#include "apps/cli/listen.h"
#include "core/bytes/text.h"

namespace relan::cli {
namespace {

using std::chrono::seconds;
using Settings = std::vector<Setting>;

constexpr size_t kMost = size_t{1} << 40;

Setting seconds_setting(Text name, Duration& value, Range range, Text help) {
  return {name, "SECONDS", help + " (default: " + std::to_string(value / seconds(1)) + ")",
          [&value, range](Text text) { value = seconds(parse_count("", text, range)); }};
}

Setting secret_setting(Text name, std::optional<std::string>& value, Text help) {
  return {name, "SECRET", help, [&value](Text text) { value = parse_token("", text); }};
}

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
      secret_setting("token", server.token, "Serve only rooms made with it"),
      {"origins", "LIST", "The only web origins that may connect, with commas between", origins,
       Setting::Kind::kText, [&server] { server.origins.emplace(); }},
      switch_setting("trust-proxy", server.trust_proxy, "Take the client's address from X-Forwarded-For"),
      {"no-io-uring", "", "Has no effect; accepted for old configurations", [](Text) {},
       Setting::Kind::kSwitch},
      {"log-format", "FORMAT", "text, or json for an object on each line (default: text)", format},
      seconds_setting("grace", options.grace, {0, 86400}, "How long matches may go on after SIGTERM"),
  };
}

Settings limit_settings(server::ServerOptions& server) {
  room::RelayLimits& relay = server.limits;
  return {
      count_setting("max-rooms", server.max_rooms, {1, kMost}, "Rooms in all"),
      count_setting("max-room-name", server.max_room_name, {1, kMost}, "Bytes in a room's name"),
      count_setting("max-message", relay.max_message, {128, 1024 * kMiB}, "Bytes in one message"),
      count_setting("max-rate", relay.max_rate, {0, kMost}, "Bytes a second from one member; 0 is no limit"),
      count_setting("max-queue-bytes", relay.max_queue_bytes, {1, kMost}, "Bytes waiting for one member"),
      count_setting("max-queue-messages", relay.max_queue_messages, {1, INT32_MAX},
                    "Messages waiting for one member"),
      count_setting("max-queue-total", relay.max_queue_total, {1, kMost}, "Bytes waiting for all members"),
      count_setting("max-connects", server.max_connects, {0, kMost},
                    "Connections a minute from one address; 0 is no limit"),
      count_setting("max-handshakes", server.max_handshakes, {0, kMost},
                    "Handshakes at once from one address; 0 is no limit"),
      count_setting("max-header", server.max_header, {256, 1 * kMiB}, "Bytes in the HTTP request"),
      seconds_setting("max-hold", relay.max_hold, {1, UINT16_MAX},
                      "The longest that a member may have its seat held"),
      seconds_setting("handshake-timeout", server.handshake_timeout, {1, 3600},
                      "For TLS and the HTTP request together"),
      seconds_setting("idle-timeout", relay.dead_after, {1, 86400},
                      "Silence after which a stock client loses its seat"),
      count_setting("threads", server.threads, {1, 256}, "Threads that the rooms are dealt to"),
  };
}

Settings admin_settings(admin::AdminOptions& options, admin::OidcOptions& oidc) {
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
  return {
      path_setting("data", "DIR", options.data, "Keep games, bans and the audit log there"),
      secret_setting("admin-token", options.sign_in.token, "Open /admin/ to those who know it"),
      {"oidc-issuer", "URL", "Open /admin/ to those whom this OpenID Connect provider signs in", issuer},
      {"oidc-client-id", "ID", "The admin page's client at the provider",
       [&oidc](Text text) { oidc.client_id = text; }},
      {"oidc-role", "ROLE", "The role that an admin must have", [&oidc](Text text) { oidc.role = text; }},
      {"oidc-agent-clients", "LIST", "Further clients whose tokens count, with commas between",
       [&oidc](Text text) { oidc.agent_clients = items_of(text); }},
      {"redis", "URL", "Share bans and the list of rooms with other nodes", redis},
      {"node", "NAME", "This node's name among them (default: the machine's, and the port)",
       [&options](Text text) { options.node_name = text; }},
  };
}

// gasm-relay takes values only as separate words, and scripts may rely on its exit code. The value is not
// shown, since it may be a secret.
void refuse_attached_values(const Words& words) {
  for (const std::string& word : words) {
    if (!word.starts_with("--") || word.find('=') == std::string::npos) continue;
    throw UsageError("unknown option '" + printable(word.substr(0, word.find('=') + 1)) +
                     "'. Put a space before the value");
  }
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
  for (const auto& game : options.games) game->finish_settings(options.admin);
  server.address = parse_listen_address(options.listen);
}

}  // namespace

Settings settings_of(ServeOptions& options) {
  // gasm-relay clamps the counts rather than refusing them.
  Settings all{
      path_setting("tls-cert", "FILE", options.tls_chain,
                   "Speak wss://, with this PEM chain. SIGHUP loads it again"),
      path_setting("tls-key", "FILE", options.tls_key, "The certificate's PEM key"),
      count_setting("max-peers", options.server.limits.max_peers, {}, "Members in one room, 1 to 255"),
      count_setting("max-clients", options.server.max_clients, {}, "Connections and held seats in all"),
  };
  if (options.is_gasm_relay) return all;
  const auto add = [&all](const Settings& group) { all.insert(all.end(), group.begin(), group.end()); };
  add(limit_settings(options.server));
  add(access_settings(options));
  add(admin_settings(options.admin, options.oidc));
  for (const auto& game : options.games) add(game->settings());
  return all;
}

bool parse_serve_options(const Words& words, const ServeCommand& command, ServeOptions& options) {
  const bool is_relan = !options.is_gasm_relay;
  options.listen = kDefaultListenAddress;
  if (!is_relan) {
    options.grace = {};
    options.server = {.limits = {.max_peers = 2},
                      .max_clients = 256,
                      .max_room_name = SIZE_MAX,
                      .max_handshakes = 128,
                      .reserves_paths = false};
  }
  const std::vector<Setting> settings = settings_of(options);
  std::string description =
      command.summary + " a relay for any number of rooms (default: 0.0.0.0:9000; port 0 picks a free one).";
  if (is_relan)
    description +=
        "\nAn option such as --max-rooms is also RELAN_MAX_ROOMS, and 'max-rooms = N' in the config file.";
  Arguments arguments(command.name + " [ADDR:PORT] [OPTIONS]", description);
  std::optional<std::string> config;
  if (is_relan)
    arguments.option("--config", "FILE", config,
                     "Read settings from it. Variables and flags count before them");
  Source flags;
  declare(settings, arguments, flags);
  refuse_attached_values(words);
  const auto addresses = arguments.parse(words);
  if (!addresses) return false;

  if (is_relan) {
    if (!config && !environment("RELAN_CONFIG").empty()) config = environment("RELAN_CONFIG");
    if (config) apply_source(settings, read_config(settings, *config));
    for (const auto& game : options.games)
      apply_source(settings, game->read_legacy_environment(options.server));
    apply_source(settings, read_environment(settings));
  }
  apply_source(settings, flags);
  if (!addresses->empty()) options.listen = addresses->back();
  finish(options);
  return true;
}

}  // namespace relan::cli
