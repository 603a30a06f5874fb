#include "apps/cli/player.h"

#include <algorithm>

#include "apps/cli/machine.h"
#include "core/bytes/text.h"
#include "core/lan/names.h"

namespace relan::cli {
namespace {

std::string choose_name(const std::optional<std::string>& given) {
  if (!given) return lan::make_valid_name(login_name());
  if (lan::is_valid_name(*given)) return *given;
  throw UsageError("the name '" + printable(*given) + "' cannot be a host name, which takes up to " +
                   std::to_string(lan::kMaxNameLength) + " letters, digits, '-' and '_'. Try --name " +
                   lan::make_valid_name(*given));
}

// A later alias for the same host replaces an earlier one.
std::vector<lan::Alias> parse_aliases(const Words& texts) {
  std::vector<lan::Alias> aliases;
  for (const std::string& text : texts) {
    const auto parsed = lan::parse_alias(text);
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

// The options for finding out what goes wrong, and for making it.
struct Inspection {
  explicit Inspection(Arguments& arguments) {
    arguments.collect("--trace", "[LEVEL]", traces,
                      "Log each packet of the game's. Level 2 adds its payload");
    arguments.option("--pcap", "FILE", pcap_file, "Write the game's packets to a capture, for Wireshark");
    arguments.option("--delay", "MS", delay, "Hold everything to and from the relay for this long");
    arguments.option("--jitter", "MS", jitter, "And for up to this much more");
    arguments.option("--loss", "PERCENT", loss, "Lose this share of the datagrams, each way");
  }

  // A bare --trace takes no word but a level.
  static Words with_levels(Words words) {
    for (size_t i = 0; i < words.size(); ++i) {
      if (words[i] == "--trace" && (i + 1 == words.size() || !parse_decimal(words[i + 1], SIZE_MAX)))
        words[i] = "--trace=1";
    }
    return words;
  }

  static Duration milliseconds(const std::string& option, std::string text, Duration most) {
    if (text.ends_with("ms")) text.resize(text.size() - 2);
    return std::chrono::milliseconds(
        parse_count(option, text, {0, static_cast<size_t>(most.count() / 1000)}));
  }

  static uint32_t per_million(const std::string& text) {
    constexpr size_t kPlaces = 4;
    std::string_view fraction = text;
    fraction.remove_suffix(text.ends_with('%') ? 1 : 0);
    const bool has_digits = std::ranges::any_of(fraction, is_digit);
    std::string digits(take_until(fraction, '.'));
    digits.append(fraction).append(kPlaces - std::min(kPlaces, fraction.size()), '0');
    const auto share =
        has_digits && fraction.size() <= kPlaces ? parse_decimal(digits, 1'000'000) : std::nullopt;
    if (!share)
      throw UsageError("--loss takes a percentage such as 2.5, up to 100, not '" + printable(text) + "'");
    return static_cast<uint32_t>(*share);
  }

  void apply(launcher::LaunchOptions& options) const {
    size_t level = 0;
    for (const std::string& given : traces) level += parse_count("--trace", given, {0, 2});
    options.trace = static_cast<uint8_t>(std::min<size_t>(level, 2));
    options.pcap_file = pcap_file;
    if (delay) options.impairment.delay = milliseconds("--delay", *delay, link::Impairment::kMaxDelay);
    if (jitter) options.impairment.jitter = milliseconds("--jitter", *jitter, link::Impairment::kMaxJitter);
    if (loss) options.impairment.loss_per_million = per_million(*loss);
  }

  Words traces;
  std::optional<std::string> pcap_file;
  std::optional<std::string> delay;
  std::optional<std::string> jitter;
  std::optional<std::string> loss;
};

}  // namespace

std::optional<PlayerOptions> parse_member(Arguments& arguments, const Words& words) {
  PlayerOptions player;
  std::optional<std::string> name;
  std::optional<std::string> hold;
  arguments.option("--name", "NAME", name,
                   "Your name in the room, and your host name on its LAN (default: your login)");
  arguments.option("--hold", "SECONDS", hold,
                   "How long your seat is kept while your link is down (default: 30)");
  arguments.option("--ca", "FILE", player.options.ca_file,
                   "For wss://, trust this PEM certificate instead of the system's");
  arguments.flag("--quiet", player.options.quiet, "Do not say who joins and leaves, and give no hints");

  const auto positional = arguments.parse(words);
  if (!positional) return std::nullopt;
  player.positional = *positional;
  player.options.name = choose_name(name);
  if (hold)
    player.options.hold_seconds = static_cast<uint16_t>(parse_count("--hold", *hold, {1, UINT16_MAX}));
  if (player.options.ca_file) player.options.link.tls = link::TlsContext::for_client(player.options.ca_file);
  return player;
}

std::optional<PlayerOptions> parse_player(Arguments& arguments, const Words& words) {
  Words aliases;
  bool internet = false;
  arguments.collect("--alias", "HOST=NAME", aliases,
                    "Make the host name HOST lead to the member NAME; may be repeated");
  if (kOffersInternet)
    arguments.flag("--internet", internet, "Let the game reach the internet as well as the LAN");
  Inspection inspection(arguments);
  const auto separator = std::ranges::find(words, "--");
  auto player = parse_member(arguments, Inspection::with_levels({words.begin(), separator}));
  if (!player) return std::nullopt;
  launcher::LaunchOptions& options = player->options;
  options.aliases = parse_aliases(aliases);
  options.internet = internet;
  inspection.apply(options);
  if (separator != words.end()) options.command.assign(separator + 1, words.end());
  if (options.command.empty()) options.command = {default_shell()};
  return player;
}

link::Url url_to_join(PlayerOptions& player) {
  if (player.positional.empty()) throw UsageError("the room's URL is missing. It is in the host's invite");
  link::Url url = parse_relay_url(player.positional[0]);
  if (player.positional.size() > 1 && player.options.command.empty())
    throw UsageError("unexpected '" + printable(player.positional[1]) + "'");
  if (player.positional.size() > 1) throw stray_word(player.positional[1]);
  player.options.link.proxy = link::proxy_for(url);
  return url;
}

link::Url parse_relay_url(const std::string& text) {
  const auto parsed = link::parse_url(text);
  if (const auto* url = std::get_if<link::Url>(&parsed)) return *url;
  throw UsageError("bad URL '" + printable(text) + "': " + std::get<std::string>(parsed) +
                   ". A URL looks like ws://relay.example.com:9000/room");
}

UsageError stray_word(const std::string& word) {
  return UsageError("unexpected '" + printable(word) + "'. The game goes after two dashes: -- " +
                    printable(word));
}

}  // namespace relan::cli
