// Implements "relan blur host" and "relan blur join".
#include "apps/cli/machine.h"
#include "apps/launcher/common/error.h"
#include "apps/launcher/common/options.h"
#include "core/lan/names.h"
#include "games/blur/cli/commands.h"
#include "games/blur/cli/sockets.h"
#include "games/blur/protocol/headless_peer.h"
#include "games/blur/protocol/search.h"

namespace relan::blur {
namespace {

// A search request or its reply can be lost, so the search is repeated up to this many times.
constexpr int kSearches = 3;

struct PeerOptions {
  explicit PeerOptions(Arguments& arguments) {
    arguments.option("--name", "NAME", given_name, "Your name, of up to 16 characters (default: your login)");
    arguments.flag("--verbose", verbose, "Log every step, and not only changes and failures");
  }

  [[nodiscard]] std::string name() const {
    if (!given_name) return lan::make_valid_name(cli::login_name()).substr(0, kMaxNameLength);
    if (is_valid_name(*given_name)) return *given_name;
    throw UsageError("--name takes 1 to 16 ASCII characters, not '" + printable(*given_name) + "'");
  }

  std::optional<std::string> given_name;
  bool verbose = false;
};

template <typename Count>
Count count_or(const char* option, const std::optional<std::string>& text, cli::Range range, Count fallback) {
  return text ? static_cast<Count>(cli::parse_count(option, *text, range)) : fallback;
}

int run_peer(const GameSockets& sockets, HeadlessPeer& peer) {
  sockets.run(peer);
  if (const std::string drops = peer.drops().summary(); !drops.empty())
    sockets.context().log(Severity::kVerbose, "dropped:" + drops);
  return launcher::exit_status_for(peer.end() == HeadlessPeer::End::kFinished ? 0 : 1);
}

// Returns the first game with matching versions. Throws launcher::CommandError if there is none.
LanReply find_game(const GameSockets& sockets, Ipv4 where) {
  for (int i = 0; i < kSearches; ++i) {
    LanSearch search(sockets.context(), where, /*slots_needed=*/1, os::clock_now());
    sockets.run(search);
    for (const auto& game : search.listings()) {
      if (!version_problem(game.reply)) return game.reply;
    }
    if (search.listings().empty()) continue;
    throw launcher::CommandError(version_problem(search.listings().front().reply).value() +
                                 ". Install the same patch on both machines.");
  }
  throw launcher::CommandError("no LAN games found. 'relan blur doctor' says why.");
}

}  // namespace

int blur_host(const Words& words) {
  Arguments arguments("relan blur host [OPTIONS]",
                      "Hosts a test race for 'relan blur join', which sends traffic like Blur's but needs no "
                      "game. The real Blur "
                      "cannot play in it.");
  arguments.example("relan blur host --start-with 2 --load 1",
                    "Start the race as soon as a second player joins.");
  PeerOptions options(arguments);
  std::optional<std::string> max_players;
  std::optional<std::string> start_with;
  std::optional<std::string> load;
  std::optional<std::string> duration;
  arguments.option("--max-players", "N", max_players,
                   "The number of players allowed, from 1 to 20 (default: 10)");
  arguments.option("--start-with", "N", start_with,
                   "Start the race with this many players (default: when full)");
  arguments.option("--load", "SECONDS", load, "How long loading takes (default: 45)");
  arguments.option("--race", "SECONDS", duration, "How long the race takes (default: 60)");
  if (!arguments.parse_options(words)) return 0;
  RaceState race;
  race.max_players = count_or("--max-players", max_players, {1, kMaxPlayers}, race.max_players);
  race.start_with = count_or("--start-with", start_with, {1, race.max_players}, race.max_players);
  race.load_seconds = count_or("--load", load, {0, UINT16_MAX}, race.load_seconds);
  race.race_seconds = count_or("--race", duration, {0, UINT16_MAX}, race.race_seconds);
  const std::string name = options.name();
  const GameSockets sockets(GameSockets::Role::kHost, options.verbose);
  HeadlessPeer peer(sockets.context(), name, race, os::clock_now());
  return run_peer(sockets, peer);
}

int blur_join(const Words& words) {
  Arguments arguments(
      "relan blur join [ADDRESS] [OPTIONS]",
      "Joins the first 'relan blur host' on the LAN, or the one at ADDRESS, for one race. It cannot "
      "join the real Blur.");
  arguments.example("relan blur join --name bob", "Join the first test race that answers, as bob.");
  PeerOptions options(arguments);
  const auto positional = arguments.parse(words);
  if (!positional) return 0;
  const Ipv4 where = host_address_in(*positional).value_or(kLimitedBroadcast);
  const std::string name = options.name();
  const GameSockets sockets(GameSockets::Role::kPlayer, options.verbose);
  const LanReply game = find_game(sockets, where);
  HeadlessPeer peer(sockets.context(), name, game, os::clock_now());
  return run_peer(sockets, peer);
}

}  // namespace relan::blur
