#include "cli/player.h"

#include <pwd.h>

#include <algorithm>

#include "lan/names.h"
#include "wire/text.h"

namespace relan::cli {
namespace {

std::string login_name() {
  if (std::string name = environment("USER"); !name.empty()) return name;
  const passwd* entry = getpwuid(geteuid());
  return entry == nullptr ? "" : entry->pw_name;
}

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

}  // namespace

std::optional<Player> parse_player(Arguments& arguments, const Words& words) {
  Player player;
  std::optional<std::string> name;
  Words aliases;
  arguments.option("--name", "NAME", name,
                   "Your name in the room, and your host name on its LAN (default: your login)");
  arguments.collect("--alias", "HOST=NAME", aliases,
                    "Make the host name HOST lead to the member NAME; may be repeated");
  arguments.flag("--internet", player.options.internet, "Let the game reach the internet as well as the LAN");
  std::optional<std::string> hold;
  std::optional<std::string> ca_file;
  arguments.option("--hold", "SECONDS", hold,
                   "How long your seat is kept while your link is down (default: 30)");
  arguments.option("--ca", "FILE", ca_file, "For wss://, trust this PEM certificate instead of the system's");
  arguments.flag("--quiet", player.options.quiet, "Do not say who joins and leaves");

  const auto separator = std::ranges::find(words, "--");
  const auto positional = arguments.parse({words.begin(), separator});
  if (!positional) return std::nullopt;
  player.positional = *positional;
  player.options.name = choose_name(name);
  player.options.aliases = parse_aliases(aliases);
  if (hold)
    player.options.hold_seconds = static_cast<uint16_t>(parse_count("--hold", *hold, {1, UINT16_MAX}));
  if (ca_file) player.options.link.tls = link::TlsContext::for_client(ca_file);
  if (separator != words.end()) player.options.command.assign(separator + 1, words.end());
  if (player.options.command.empty()) {
    const std::string shell = environment("SHELL");
    player.options.command = {shell.empty() ? "/bin/sh" : shell};
  }
  return player;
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
