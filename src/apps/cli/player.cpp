#include "apps/cli/player.h"

#include <algorithm>

#include "apps/cli/changed_dashes.h"
#include "apps/cli/host_commands.h"
#include "apps/cli/machine.h"
#include "apps/cli/variables.h"
#include "apps/launcher/common/messages.h"
#include "core/bytes/dashes.h"
#include "core/bytes/ini.h"

namespace relan::cli {
namespace {

// In "HOST=NAME", replaces the name of a player with that player's host name.
std::string with_host_name(const std::string& alias) {
  const size_t start = alias.find('=') + 1;
  const auto name = parse_player_name(alias.substr(start));
  return name ? alias.substr(0, start) + name->host_name : alias;
}

// A later alias for the same host replaces an earlier one.
std::vector<lan::Alias> parse_aliases(const Words& texts) {
  std::vector<lan::Alias> aliases;
  for (const std::string& text : texts) {
    const auto parsed = lan::parse_alias(with_host_name(text));
    if (const auto* reason = std::get_if<std::string>(&parsed)) {
      throw UsageError("bad --alias '" + printable(text) + "': " + *reason +
                       ". Write it as in --alias lobby.example.com=alice");
    }
    const auto& alias = std::get<lan::Alias>(parsed);
    std::erase_if(aliases,
                  [&](const lan::Alias& other) { return equals_ignoring_case(other.host, alias.host); });
    aliases.push_back(alias);
  }
  return aliases;
}

// Rewrites a bare --trace as --trace=1, so that the next word is taken only if it is a number.
Words with_trace_levels(Words words) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--trace" && (i + 1 == words.size() || !parse_decimal(words[i + 1], SIZE_MAX)))
      words[i] = "--trace=1";
  }
  return words;
}

Duration parse_milliseconds(const std::string& option, std::string text, Duration most) {
  if (text.ends_with("ms")) text.resize(text.size() - 2);
  return std::chrono::milliseconds(parse_count(option, text, {0, static_cast<size_t>(most.count() / 1000)}));
}

// Converts a percentage to parts per million.
uint32_t parse_loss(const std::string& text) {
  constexpr size_t kPlaces = 4;  // decimal places: 0.0001% is one part per million
  std::string_view fraction = text;
  fraction.remove_suffix(text.ends_with('%') ? 1 : 0);
  const bool has_digits = std::ranges::any_of(fraction, is_digit);
  std::string digits(take_until(fraction, '.'));
  digits.append(fraction).append(kPlaces - std::min(kPlaces, fraction.size()), '0');
  const auto share =
      has_digits && fraction.size() <= kPlaces ? parse_decimal(digits, 1'000'000) : std::nullopt;
  if (share) return static_cast<uint32_t>(*share);
  throw UsageError("--loss takes a percentage such as 2.5, up to 100, not '" + printable(text) + "'");
}

void add_tunnel(PlayerOptions& player, const room::RoomSecret& secret) {
  const auto print = [quiet = player.options.quiet](std::string_view line) {
    if (!quiet) launcher::print_notice(line);
  };
  player.guest = std::make_unique<reach::GuestService>(
      reach::GuestService::Options{secret, reach::DhtNodes::from_environment(), print});
  player.options.tunnel = player.guest->tunnel();
  player.options.tunnel_drops = [&guest = *player.guest] { return guest.drop_summary(); };
}

}  // namespace

void add_ca_option(Arguments& arguments, launcher::LaunchOptions& options) {
  arguments.option("--ca", "FILE", options.ca_file,
                   "For a relay with TLS, trust only the certificates in this PEM file");
}

void add_no_direct_option(Arguments& arguments, launcher::LaunchOptions& options) {
  const std::string variable(ini_value(environment(kNoDirectVariable)));
  options.no_direct = !variable.empty() && parse_switch(kNoDirectVariable, variable);
  arguments.flag("--no-direct", options.no_direct,
                 "Hide your IP address from the other players, by using only the relay");
}

std::optional<PlayerOptions> parse_member(Arguments& arguments, const Words& words) {
  PlayerOptions player;
  std::optional<std::string> name;
  std::optional<std::string> hold;
  arguments.option("--name", "NAME", name, "The name that players and games see (default: your login name)");
  arguments.option("--hold", "SECONDS", hold, "How long you stay in the room while offline (default: 30)");
  add_no_direct_option(arguments, player.options);
  add_ca_option(arguments, player.options);
  arguments.flag("--quiet", player.options.quiet, "Do not print hints, or who joins and leaves");

  const auto positional = arguments.parse(words);
  if (!positional) return std::nullopt;
  player.positional = *positional;
  player.has_name = name.has_value();
  player.set_name(choose_player_name(name));
  if (hold)
    player.options.hold_seconds = static_cast<uint16_t>(parse_count("--hold", *hold, {1, UINT16_MAX}));
  if (player.options.ca_file) player.options.link.tls = link::TlsContext::for_client(player.options.ca_file);
  return player;
}

std::optional<PlayerOptions> parse_player(Arguments& arguments, const Words& words,
                                          launcher::JsonChannel* window) {
  Words aliases;
  Words traces;
  Words local_ports;
  bool internet = false;
  bool once = false;
  std::optional<std::string> pcap_file;
  std::optional<std::string> delay;
  std::optional<std::string> jitter;
  std::optional<std::string> loss;
  const auto append_to = [](Words& list) {
    return [&list](const std::string& text) { list.push_back(text); };
  };
  arguments.on_each("--alias", "HOST=NAME", append_to(aliases),
                    "When the game looks up HOST, send it to the player NAME (repeatable)");
  arguments.flag("--internet", internet, "Let the game use the internet too");
  arguments.flag("--once", once, "Leave the room when the game ends, without offering another game");
  arguments.on_each("--allow-local", "PORT", append_to(local_ports),
                    "Let the game reach this TCP port of your computer's 127.0.0.1 (repeatable)");
  arguments.on_each("--trace", "[LEVEL]", append_to(traces),
                    "Print a line for each of the game's packets; level 2 adds the contents");
  arguments.option("--pcap", "FILE", pcap_file, "Save the game's packets to FILE, for Wireshark");
  arguments.option("--delay", "MS", delay, "For testing: add MS milliseconds of lag in each direction");
  arguments.option("--jitter", "MS", jitter, "For testing: add a random lag of up to MS milliseconds");
  arguments.option("--loss", "PERCENT", loss, "For testing: drop this share of UDP and IPX packets each way");

  const auto separator = std::ranges::find(words, "--");
  auto player = parse_member(arguments, with_trace_levels({words.begin(), separator}));
  if (!player) return std::nullopt;
  launcher::LaunchOptions& options = player->options;
  options.aliases = parse_aliases(aliases);
  options.internet = internet;
  options.once = once;
  options.handle_command = answer_in_plain_room;
  for (const std::string& port : local_ports)
    options.local_ports.push_back(static_cast<uint16_t>(parse_count("--allow-local", port, {1, UINT16_MAX})));
  size_t level = 0;
  for (const std::string& given : traces) level += parse_count("--trace", given, {0, 2});
  if (level > 2) throw UsageError("--trace takes 0 to 2, and its levels add up. Give it once");
  options.trace = static_cast<uint8_t>(level);
  options.pcap_file = pcap_file;
  if (delay) options.impairment.delay = parse_milliseconds("--delay", *delay, link::Impairment::kMaxDelay);
  if (jitter)
    options.impairment.jitter = parse_milliseconds("--jitter", *jitter, link::Impairment::kMaxJitter);
  if (loss) options.impairment.loss_per_million = parse_loss(*loss);
  options.window = window;
  if (window != nullptr) return player;
  if (separator != words.end()) options.command.assign(separator + 1, words.end());
  options.opens_shell = options.command.empty();
  if (options.opens_shell) options.command = {default_shell()};
  if (messages::contains_keyed_invite(options.command.front())) throw stray_word(options.command.front());
  warn_of_changed_dashes(options.command);
  return player;
}

void warn_if_plain(const link::Invite& invite) {
  if (invite.secret) return;
  launcher::print_notice(
      std::string("warning: this room is not encrypted. ") +
      (invite.url.secure ? "Whoever runs the relay" : "Anyone between you and the other players") +
      " can read the game's traffic and join the room.");
}

// Only a hosted invite shows whether its relay is the host's built-in one.
void print_privacy_notices(const launcher::LaunchOptions& options, const link::Invite& invite) {
  warn_if_plain(invite);
  if (!options.no_direct || options.quiet) return;
  if (invite.is_hosted()) {
    launcher::print_notice("your IP address is hidden from the other players, except the host.");
    return;
  }
  launcher::print_notice(
      "your IP address is hidden from the other players, except whoever runs the relay at " +
      printable(invite.url.authority()) + ". That is the host, unless the host used --relay.");
}

std::string take_invite(Words& words) {
  std::string text;
  for (auto word = words.begin(); word != words.end(); ++word) {
    text.append(text.empty() ? "" : " ").append(*word);
    if (!std::holds_alternative<link::Invite>(parse_pasted_invite(text))) continue;
    const auto has_text = [](const std::string& next) {
      return std::ranges::any_of(next, is_letter) || !link::strip_pasted(next).empty();
    };
    words.erase(words.begin(), std::find_if(word + 1, words.end(), has_text));
    return text;
  }
  if (messages::contains_keyed_invite(text)) return text;
  const auto url = std::ranges::find_if(
      words, [](const std::string& word) { return word.find("://") != std::string::npos; });
  return url != words.end() ? *url : words.front();
}

link::Invite invite_to_join(PlayerOptions& player) {
  if (player.positional.empty()) throw UsageError("the invite is missing. Ask the host for it");
  Words rest = player.positional;
  const std::string text = take_invite(rest);
  const auto parsed = parse_pasted_invite(text);
  const auto* invite = std::get_if<link::Invite>(&parsed);
  if (invite == nullptr) {
    const std::string quote =
        messages::contains_keyed_invite(text) ? "" : " '" + link::printable_invite(text) + "'";
    throw UsageError("bad invite" + quote + ": " + std::get<std::string>(parsed) +
                     ". Copy the whole invite from the host's message");
  }
  // A relay gives a URL with no path the room "lobby", where any stranger can reach the game's ports.
  const std::string& target = invite->url.target;
  if (target.find_first_not_of('/') >= target.find('?')) {
    throw UsageError(
        "the invite names no room. Ask the host for the whole invite. For the room that is open "
        "to everyone on that relay, write " +
        link::printable_invite(
            link::Url{invite->url.secure, invite->url.host, invite->url.port, "/lobby"}.to_string()));
  }
  if (!rest.empty() && player.options.command.empty())
    throw UsageError("unexpected '" + printable_word(rest.front()) + "'");
  if (!rest.empty()) throw stray_word(rest.front());
  player.options.link.proxy = link::proxy_for(invite->url);
  // The DHT would show our address to everyone who has the invite.
  if (invite->is_hosted() && !player.options.no_direct) add_tunnel(player, invite->secret.value());
  return *invite;
}

link::Url parse_relay_url(const std::string& text) {
  const auto parsed = link::parse_url(restore_hyphens(text));
  if (const auto* url = std::get_if<link::Url>(&parsed)) return *url;
  throw UsageError("bad URL '" + printable_word(text) +
                   "': " + blame_long_dash(text, std::get<std::string>(parsed)) +
                   ". A URL looks like ws://relay.example.com:9000");
}

UsageError stray_word(const std::string& word) {
  if (messages::contains_keyed_invite(word))
    return UsageError("unexpected invite. To join a room, write: relan join INVITE -- GAME");
  return UsageError("unexpected '" + printable(word) + "'. The game goes after two dashes: -- " +
                    printable(word));
}

}  // namespace relan::cli
