#include "apps/cli/linux/serve_options.h"

#include <algorithm>

#include "apps/cli/listen.h"
#include "apps/cli/variables.h"
#include "apps/relay/server/policy.h"
#include "core/bytes/text.h"

namespace relan::cli {
namespace {

using std::chrono::seconds;
using Settings = std::vector<ServeSetting>;

constexpr size_t kLargestLimit = size_t{1} << 40;
constexpr const char* kConfigVariable = "RELAN_CONFIG";

ServeSetting seconds_setting(Text name, Duration& value, Range range, Text help) {
  return {name, "SECONDS", help + " (default: " + std::to_string(value / seconds(1)) + ")",
          [&value, range](Text text) { value = seconds(parse_count("", text, range)); }};
}

ServeSetting secret_setting(Text name, std::optional<std::string>& value, Text help) {
  return restricting({name, "SECRET", help, [&value](Text text) { value = parse_token("", text); }});
}

// Normalises an origin to what browsers send: lower case, with no trailing slash and no default port.
std::string parse_origin(std::string_view text) {
  std::string origin = to_lower(text);
  if (origin.ends_with('/')) origin.pop_back();
  const size_t host = origin.find("://");
  const bool well_formed = host != std::string::npos && host > 0 && host + 3 < origin.size() &&
                           origin.find_first_of("/* ", host + 3) == std::string::npos;
  if (!well_formed && origin != "null")
    throw UsageError("has a bad origin '" + printable(text) +
                     "'. Write it as in https://a.example,https://b.example");
  if (origin.ends_with(origin.starts_with("https:") ? ":443" : ":80")) origin.erase(origin.rfind(':'));
  return origin;
}

// Returns `text` as "ADDR:PORT", where ":PORT" means every IPv4 address. Throws `complaint` otherwise.
std::string with_address_and_port(Text text, const char* complaint) {
  std::string completed = text.starts_with(':') ? "0.0.0.0" + text : text;
  const auto parsed = link::parse_host_port(completed);
  const auto* place = std::get_if<link::HostPort>(&parsed);
  if (place == nullptr || !place->port) throw UsageError(complaint);
  return completed;
}

IpEndpoint parse_udp_public(Text text) {
  const char* const complaint = "takes the IP address and port that players reach, such as 192.0.2.1:9000";
  const auto place = std::get<link::HostPort>(link::parse_host_port(with_address_and_port(text, complaint)));
  const auto address = os::SocketAddress::parse(place.host);
  if (!address) throw UsageError(complaint);
  const IpEndpoint endpoint{address->bytes(), place.port.value()};
  if (endpoint.port == 0 || (!endpoint.is_unicast() && !endpoint.is_unspecified()))
    throw UsageError(complaint);
  return endpoint;
}

Settings address_settings(ServeOptions& options) {
  const auto listen = [&options](Text text) {
    options.listen = with_address_and_port(text, "takes an address and a port, such as 0.0.0.0:9000");
  };
  const auto udp = [&options](Text text) {
    options.server.udp.enabled = text != "off";
    options.udp.reset();
    if (options.server.udp.enabled)
      options.udp = with_address_and_port(text, "takes an address and a port, such as 0.0.0.0:9000, or off");
  };
  return {
      restricting(
          {"listen", "ADDR:PORT", "Address to listen on; the same as the ADDR:PORT argument", listen}),
      {"udp", "ADDR:PORT", "UDP address for encrypted rooms, or 'off' (default: as --listen)", udp},
      {"udp-public", "IP:PORT", "Where players reach the UDP port, if not at the relay's address",
       [&options](Text text) { options.server.udp.advertised = parse_udp_public(text); }},
  };
}

Settings access_settings(ServeOptions& options) {
  server::ServerOptions& server = options.server;
  const auto origins = [&server](Text list) {
    for (Text item : items_of(list)) server.origins->push_back(parse_origin(item));
  };
  const auto format = [&options](Text text) {
    if (text != "text" && text != "json") throw UsageError("takes text or json");
    options.log_format = text == "json" ? server::ServerLog::Format::kJson : server::ServerLog::Format::kText;
  };
  return {
      secret_setting("token", server.token, "Accept only rooms created by 'relan host --token SECRET'"),
      restricting({"origins", "LIST",
                   "Comma-separated web origins that browsers may connect from (default: any)", origins,
                   ServeSetting::Kind::kText, [&server] { server.origins.emplace(); }}),
      {"no-io-uring", "", "Make one system call for each send, instead of batching",
       [&server](Text text) { server.io_uring = text == "false"; }, ServeSetting::Kind::kSwitch},
      {"log-format", "FORMAT", "'text', or 'json' for one object per line (default: text)", format},
      seconds_setting("grace", options.grace, {0, 86400}, "Time for matches to finish after SIGTERM"),
  };
}

Settings proxy_settings(ServeOptions& options) {
  server::ServerOptions& server = options.server;
  const auto networks = [&server](Text list) {
    const Words items = items_of(list);
    if (items.empty()) throw UsageError("is empty. Write it as in 10.0.0.0/8,192.0.2.7");
    for (Text item : items) {
      const auto range = link::AddressRange::parse(item);
      if (!range)
        throw UsageError("has a bad network '" + printable(item) + "'. Write it as in 10.0.0.0/8,192.0.2.7");
      server.trusted_proxies.push_back(*range);
    }
  };
  return {
      {"trust-proxy", "", "Read client addresses from X-Forwarded-For, behind one proxy",
       [&options](Text text) { options.trust_proxy = text == "true"; }, ServeSetting::Kind::kSwitch},
      restricting({"trusted-proxies", "LIST", "Read X-Forwarded-For only from these comma-separated networks",
                   networks, ServeSetting::Kind::kText, [&server] { server.trusted_proxies.clear(); }}),
      {"proxy-hops", "N", "Read X-Forwarded-For behind exactly N proxies",
       [&server](Text text) { server.proxy_hops = parse_count("", text, {1, server::kMaxProxyHops}); }},
  };
}

Settings limit_settings(server::ServerOptions& server) {
  room::RelayLimits& relay = server.limits;
  return {
      count_setting("max-rooms", server.max_rooms, {1, kLargestLimit}, "Maximum number of rooms"),
      count_setting("max-room-name", server.max_room_name, {1, kLargestLimit}, "Longest room name, in bytes"),
      count_setting("max-message", relay.max_message, {128, 1024 * kMiB}, "Largest message, in bytes"),
      count_setting("max-rate", relay.max_rate, {0, kLargestLimit},
                    "Bytes per second from one player; 0: no limit"),
      count_setting("max-queue-bytes", relay.max_queue_bytes, {1, kLargestLimit},
                    "Most bytes queued for one player"),
      count_setting("max-queue-messages", relay.max_queue_messages, {1, INT32_MAX},
                    "Most messages queued for one player"),
      count_setting("max-queue-total", relay.max_queue_total, {1, kLargestLimit},
                    "Most bytes queued in total"),
      count_setting("address-share", relay.address_percent, {1, 100},
                    "Percent of the relay that one address may use"),
      count_setting("max-connects", server.max_connects, {0, kLargestLimit},
                    "Connections per minute from one address; 0: no limit"),
      count_setting("max-handshakes", server.max_handshakes, {0, kLargestLimit},
                    "Connections without a seat from one address; 0: no limit"),
      count_setting("max-header", server.max_header, {256, 1 * kMiB}, "Largest HTTP header, in bytes"),
      seconds_setting("max-hold", relay.max_hold, {1, UINT16_MAX}, "Longest wait for a player to reconnect"),
      seconds_setting("handshake-timeout", server.handshake_timeout, {1, 3600},
                      "Time limit for the TLS and HTTP handshakes together"),
      seconds_setting("idle-timeout", relay.dead_after, {1, 86400},
                      "Idle timeout for clients that cannot resume, such as gasm's"),
      count_setting("threads", server.threads, {1, 256}, "Number of worker threads"),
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
      path_setting("data", "DIR", options.data, "Folder for the database of games, bans and the audit log"),
      secret_setting("admin-token", options.auth.token, "Enable the page at /admin/, with this password"),
      {"oidc-issuer", "URL", "Enable /admin/, with sign-in through this OpenID Connect provider", issuer},
      {"oidc-client-id", "ID", "OIDC client ID of the admin page", [&oidc](Text id) { oidc.client_id = id; }},
      {"oidc-role", "ROLE", "OIDC role that an admin must have", [&oidc](Text text) { oidc.role = text; }},
      {"oidc-agent-clients", "LIST", "Comma-separated IDs of other OIDC clients whose tokens are accepted",
       [&oidc](Text text) { oidc.agent_clients = items_of(text); }},
      {"redis", "URL", "Share bans and the room list with other relays through Redis", redis},
      {"node", "NAME", "This relay's name on the admin page (default: HOSTNAME:PORT, made unique)",
       [&options](Text text) { options.node_name = text; }},
  };
}

// Checks the settings against each other, and derives the remaining options.
void finish(ServeOptions& options) {
  server::ServerOptions& server = options.server;
  if (options.is_gasm_relay) {
    server.limits.max_peers = std::clamp<size_t>(server.limits.max_peers, 1, room::kMaxMembers);
    server.max_clients = std::max<size_t>(server.max_clients, 1);
  }
  const bool describes_proxies = !server.trusted_proxies.empty() || server.proxy_hops;
  server.trust_proxy = options.trust_proxy.value_or(describes_proxies);
  if (describes_proxies && !server.trust_proxy)
    throw UsageError("--trusted-proxies and --proxy-hops have no effect while --trust-proxy is false");
  if (options.tls_chain.has_value() != options.tls_key.has_value())
    throw UsageError("--tls-cert and --tls-key go together");
  const admin::OidcOptions& oidc = options.oidc;
  if (oidc.issuer.empty() != oidc.client_id.empty() || oidc.issuer.empty() != oidc.role.empty())
    throw UsageError("--oidc-issuer, --oidc-client-id and --oidc-role go together");
  if (!oidc.issuer.empty()) options.admin.auth.oidc = oidc;
  if (server.token && server.token == options.admin.auth.token)
    throw UsageError("--admin-token must differ from --token, which every host knows");
  for (const auto& game : options.games) game->finish_settings(options.admin);
  server.address = parse_listen_address(options.listen);
  if (options.udp) server.udp.address = parse_listen_address(*options.udp);
  server.udp.accepts_any_port = false;  // the operator's firewall would not let another port in
}

}  // namespace

Settings settings_of(ServeOptions& options) {
  // The original gasm-relay takes any number and clamps it, and so does finish() under that name.
  const auto up_to = [&options](size_t most) { return options.is_gasm_relay ? Range() : Range{1, most}; };
  Settings all{
      restricting(path_setting("tls-cert", "FILE", options.tls_chain,
                               "PEM certificates for wss://; SIGHUP reloads them")),
      restricting(path_setting("tls-key", "FILE", options.tls_key, "PEM private key for --tls-cert")),
      count_setting("max-peers", options.server.limits.max_peers, up_to(room::kMaxMembers),
                    "Maximum players per room, 1 to 255"),
      count_setting("max-clients", options.server.max_clients, up_to(kLargestLimit),
                    "Maximum connections, including players who are reconnecting"),
  };
  if (options.is_gasm_relay) return all;
  const auto add = [&all](const Settings& group) { all.insert(all.end(), group.begin(), group.end()); };
  add(limit_settings(options.server));
  add(address_settings(options));
  add(access_settings(options));
  add(proxy_settings(options));
  add(admin_settings(options.admin, options.oidc));
  for (const auto& game : options.games) add(game->settings());
  return all;
}

Words serve_variables(const std::vector<GameFactory>& games) {
  ServeOptions options;
  for (const GameFactory make_game : games) options.games.push_back(make_game());
  Words names{kConfigVariable};
  std::ranges::transform(settings_of(options), std::back_inserter(names), variable_of);
  return names;
}

bool parse_serve_options(const Words& words, const ServeCommand& command, ServeOptions& options) {
  const bool is_relan = !options.is_gasm_relay;
  options.listen = kDefaultListenAddress;
  if (!is_relan) {
    options.grace = {};
    options.server = {.udp = {.enabled = false},
                      .limits = {.max_peers = 2},
                      .max_clients = 256,
                      .max_room_name = SIZE_MAX,
                      .max_handshakes = 128,
                      .reserves_paths = false};
  }
  const std::vector<ServeSetting> settings = settings_of(options);
  std::string description =
      command.summary + "\nIt listens on ADDR:PORT (default: 0.0.0.0:9000; port 0 picks a free port).";
  if (is_relan)
    description +=
        "\n\nAn option such as --max-rooms can also be set as RELAN_MAX_ROOMS, or as 'max-rooms = N' in the\n"
        "config file. Flags override environment variables, which override the config file.";
  Arguments arguments(command.name + " [ADDR:PORT] [OPTIONS]", description);
  std::optional<std::string> config;
  if (is_relan) {
    arguments.example(command.name + " " + command.example_options, command.example_text);
    arguments.option("--config", "FILE", config, "Read settings from FILE (default: RELAN_CONFIG)");
  }
  SettingValues flags;
  declare(settings, arguments, flags);
  const auto addresses = arguments.parse(words);
  if (!addresses) return false;

  if (is_relan) {
    // The last address wins, as for any repeated option, but "token SECRET" without its dashes is no address.
    // The message quotes no word, for the same reason.
    for (size_t i = 0; i + 1 < addresses->size(); ++i) {
      with_address_and_port((*addresses)[i],
                            "a word is neither an option nor ADDR:PORT. Start each option with two dashes");
    }
    if (!config) config = read_variable(kConfigVariable);
    if (config && config->empty())
      throw UsageError("--config or RELAN_CONFIG is empty. Give a path, or leave it out");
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
