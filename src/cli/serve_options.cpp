#include "cli/serve_options.h"

#include <algorithm>
#include <list>

#include "cli/listen.h"
#include "wire/text.h"

namespace relan::cli {
namespace {

using std::chrono::seconds;

constexpr size_t kMost = size_t{1} << 40;

// A limit's flag. Its default is what the setting holds beforehand.
struct Limit {
  std::string name;
  std::variant<size_t*, Duration*> setting;
  Range range;
  std::string help;
  std::optional<std::string> given;

  void declare(Arguments& arguments) {
    auto* const* time = std::get_if<Duration*>(&setting);
    const size_t usual =
        time != nullptr ? static_cast<size_t>(**time / seconds(1)) : *std::get<size_t*>(setting);
    arguments.option(name, time != nullptr ? "SECONDS" : "N", given,
                     help + " (default: " + std::to_string(usual) + ")");
  }

  void apply() const {
    if (!given) return;
    const size_t value = parse_count(name, *given, range);
    if (auto* const* time = std::get_if<Duration*>(&setting)) {
      **time = seconds(value);
    } else {
      *std::get<size_t*>(setting) = value;
    }
  }
};

std::list<Limit> limits_of(service::ServerOptions& server, Dialect dialect) {
  room::RelayLimits& relay = server.limits;
  // gasm-relay clamps these two rather than refusing a value.
  std::list<Limit> limits{
      {"--max-peers", &relay.max_peers, {}, "Members in one room, 1 to 255"},
      {"--max-clients", &server.max_clients, {}, "Connections and held seats in all"},
  };
  if (dialect == Dialect::kGasmRelay) return limits;
  limits.splice(
      limits.end(),
      {
          {"--max-rooms", &server.max_rooms, {1, kMost}, "Rooms in all"},
          {"--max-room-name", &server.max_room_name, {1, kMost}, "Bytes in a room's name"},
          {"--max-message", &relay.max_message, {128, 1024 * kMiB}, "Bytes in one message"},
          {"--max-rate", &relay.max_rate, {0, kMost}, "Bytes a second from one member; 0 is no limit"},
          {"--max-queue-bytes", &relay.max_queue_bytes, {1, kMost}, "Bytes waiting for one member"},
          {"--max-queue-messages",
           &relay.max_queue_messages,
           {1, INT32_MAX},
           "Messages waiting for one member"},
          {"--max-queue-total", &relay.max_queue_total, {1, kMost}, "Bytes waiting for all members"},
          {"--max-connects",
           &server.max_connects,
           {0, kMost},
           "Connections a minute from one address; 0 is no limit"},
          {"--max-handshakes",
           &server.max_handshakes,
           {0, kMost},
           "Handshakes at once from one address; 0 is no limit"},
          {"--max-header", &server.max_header, {256, 1 * kMiB}, "Bytes in the HTTP request"},
          {"--max-hold",
           &relay.max_hold,
           {1, UINT16_MAX},
           "The longest that a member may have its seat held"},
          {"--handshake-timeout",
           &server.handshake_timeout,
           {1, 3600},
           "For TLS and the HTTP request together"},
          {"--idle-timeout",
           &relay.dead_after,
           {1, 86400},
           "Silence after which a stock client loses its seat"},
          {"--threads", &server.threads, {1, 256}, "Threads that the rooms are dealt to"},
      });
  return limits;
}

// Browsers leave out a default port, and people paste a slash.
std::string parse_origin(std::string_view text) {
  std::string origin = to_lower(text);
  if (origin.ends_with('/')) origin.pop_back();
  const size_t host = origin.find("://");
  const bool well_formed = host != std::string::npos && host > 0 && host + 3 < origin.size() &&
                           origin.find_first_of("/* ", host + 3) == std::string::npos;
  if (!well_formed && origin != "null") {
    throw UsageError("bad origin '" + printable(text) +
                     "'. Write it as in --origins https://a.example,https://b.example");
  }
  const std::string_view usual = origin.starts_with("https:") ? ":443" : ":80";
  if (origin.ends_with(usual)) origin.resize(origin.size() - usual.size());
  return origin;
}

std::vector<std::string> parse_origins(const Words& lists) {
  std::vector<std::string> origins;
  for (std::string_view list : lists) {
    while (!list.empty()) {
      if (const std::string_view item = trim(take_until(list, ',')); !item.empty())
        origins.push_back(parse_origin(item));
    }
  }
  return origins;
}

// gasm-relay takes values only as separate words, and scripts may rely on its exit code.
void refuse_attached_values(const Words& words) {
  for (const std::string& word : words) {
    if (!word.starts_with("--") || word.find('=') == std::string::npos) continue;
    throw UsageError("unknown option '" + printable(word.starts_with("--token") ? "--token=" : word) +
                     "'. Put a space before the value");
  }
}

std::string usage_of(Dialect dialect) {
  constexpr std::array kCalls{"relan serve", "relan babo serve", "gasm-relay"};
  return std::string(kCalls[static_cast<size_t>(dialect)]) + " [ADDR:PORT] [OPTIONS]";
}

std::string description_of(Dialect dialect) {
  return std::string(dialect == Dialect::kBabo ? "Runs a Babo Violent game and a master, beside" : "Runs") +
         " a relay for any number of rooms (default: 0.0.0.0:9000; port 0 picks a free one).";
}

}  // namespace

std::optional<ServeOptions> parse_serve_options(const Words& words, Dialect dialect) {
  const bool is_relan = dialect != Dialect::kGasmRelay;
  ServeOptions options;
  service::ServerOptions& server = options.server;
  if (!is_relan)
    server = {.limits = {.max_peers = 2},
              .max_clients = 256,
              .max_room_name = SIZE_MAX,
              .max_handshakes = 128,
              .reserves_paths = false};

  options.babo.is_asked_for = dialect == Dialect::kBabo;
  Arguments arguments(usage_of(dialect), description_of(dialect));
  std::optional<std::string> chain;
  std::optional<std::string> key;
  Words origins;
  bool plain_sends = false;
  arguments.option("--tls-cert", "FILE", chain, "Speak wss://, with this PEM chain. SIGHUP loads it again");
  arguments.option("--tls-key", "FILE", key, "The certificate's PEM key");
  if (is_relan) {
    arguments.option("--token", "SECRET", server.token,
                     "Serve only rooms made with it (default: RELAN_TOKEN)");
    arguments.collect("--origins", "LIST", origins,
                      "The only web origins that may connect, with commas between");
    arguments.flag("--trust-proxy", server.trust_proxy, "Take the client's address from X-Forwarded-For");
    arguments.flag("--no-io-uring", plain_sends, "Make a system call for each send");
    options.babo.declare(arguments);
  }
  std::list<Limit> limits = limits_of(server, dialect);
  for (Limit& limit : limits) limit.declare(arguments);

  refuse_attached_values(words);
  const auto addresses = arguments.parse(words);
  if (!addresses) return std::nullopt;

  for (const Limit& limit : limits) limit.apply();
  server.limits.max_peers = std::clamp<size_t>(server.limits.max_peers, 1, room::kMaxMembers);
  server.max_clients = std::max<size_t>(server.max_clients, 1);
  server.io_uring = !plain_sends;
  if (is_relan) server.token = choose_token(server.token);
  if (!origins.empty()) server.origins = parse_origins(origins);
  if (chain.has_value() != key.has_value()) throw UsageError("--tls-cert and --tls-key go together");
  if (!options.babo.has_anything() && (options.babo.maps || !options.babo.commands.empty()))
    throw UsageError("--maps and --command are for games. Add --babo SCRIPT, or run 'relan babo serve'");
  if (chain && key) options.tls_files = {*chain, *key};
  server.address = parse_listen_address(addresses->empty() ? kDefaultListenAddress : addresses->back());
  return options;
}

}  // namespace relan::cli
