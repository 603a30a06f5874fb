// "relan blur host" and "relan blur join".
#include "apps/cli/machine.h"
#include "apps/launcher/common/error.h"
#include "apps/launcher/common/options.h"
#include "core/lan/names.h"
#include "games/blur/cli/commands.h"
#include "games/blur/cli/sockets.h"
#include "games/blur/protocol/peer.h"
#include "games/blur/protocol/search.h"

namespace relan::cli {
namespace {

// A real host has been seen to leave a request unanswered.
constexpr int kSearches = 3;

struct PeerOptions {
  explicit PeerOptions(Arguments& arguments) {
    arguments.option("--name", "NAME", given_name, "Your name, of up to 16 characters (default: your login)");
    arguments.flag("--verbose", verbose, "Log every step, and not only news and failures");
  }

  [[nodiscard]] std::string name() const {
    if (!given_name) return lan::make_valid_name(login_name()).substr(0, blur::kMaxNameLength);
    if (blur::is_valid_name(*given_name)) return *given_name;
    throw UsageError("--name takes 1 to 16 ASCII characters, not '" + printable(*given_name) + "'");
  }

  std::optional<std::string> given_name;
  bool verbose = false;
};

int play(const BlurSockets& sockets, blur::Peer& peer) {
  sockets.run(peer);
  if (const std::string drops = peer.drops().summary(); !drops.empty())
    sockets.machine().log(blur::Level::kStep, "dropped:" + drops);
  return launcher::status_for(peer.end() == blur::Peer::End::kFinished ? 0 : 1);
}

// The first one that can be joined.
blur::Reply find_game(const BlurSockets& sockets, Ipv4 where) {
  for (int i = 0; i < kSearches; ++i) {
    blur::Search search(sockets.machine(), where, 1, os::clock_now());
    sockets.run(search);
    for (const auto& game : search.listings()) {
      if (!version_problem(game.reply)) return game.reply;
    }
    if (search.listings().empty()) continue;
    throw launcher::Error(version_problem(search.listings().front().reply).value() +
                          ". Install the same patch on both machines.");
  }
  throw launcher::Error("no LAN games found. 'relan blur doctor' says why.");
}

}  // namespace

int blur_host(const Words& words) {
  Arguments arguments(
      "relan blur host [OPTIONS]",
      "Hosts one race for 'relan blur join', with Blur's traffic and no game. A real Blur cannot "
      "play in it.");
  PeerOptions options(arguments);
  std::optional<std::string> most;
  std::optional<std::string> enough;
  std::optional<std::string> load;
  std::optional<std::string> race;
  arguments.option("--max-players", "N", most, "From 1 to 20 (default: 10)");
  arguments.option("--start-with", "N", enough, "Start the race with this many players (default: when full)");
  arguments.option("--load", "SECONDS", load, "How long loading takes (default: 45)");
  arguments.option("--race", "SECONDS", race, "How long the race takes (default: 60)");
  if (!arguments.parse_options(words)) return 0;
  blur::Stage stage;
  if (most)
    stage.max_players = static_cast<uint8_t>(parse_count("--max-players", *most, {1, blur::kMaxPlayers}));
  stage.start_with = enough
                         ? static_cast<uint8_t>(parse_count("--start-with", *enough, {1, stage.max_players}))
                         : stage.max_players;
  if (load) stage.load_seconds = static_cast<uint16_t>(parse_count("--load", *load, {0, UINT16_MAX}));
  if (race) stage.race_seconds = static_cast<uint16_t>(parse_count("--race", *race, {0, UINT16_MAX}));
  const std::string name = options.name();
  const BlurSockets sockets(BlurSockets::Role::kHost, options.verbose);
  blur::Peer peer(sockets.machine(), name, stage, os::clock_now());
  return play(sockets, peer);
}

int blur_join(const Words& words) {
  Arguments arguments(
      "relan blur join [ADDRESS] [OPTIONS]",
      "Joins the first 'relan blur host' on the LAN, or the one at ADDRESS, for one race. It cannot "
      "join a real Blur.");
  PeerOptions options(arguments);
  const auto positional = arguments.parse(words);
  if (!positional) return 0;
  const Ipv4 where = host_address_in(*positional).value_or(kLimitedBroadcast);
  const std::string name = options.name();
  const BlurSockets sockets(BlurSockets::Role::kPlayer, options.verbose);
  const blur::Reply game = find_game(sockets, where);
  blur::Peer peer(sockets.machine(), name, game, os::clock_now());
  return play(sockets, peer);
}

}  // namespace relan::cli
