#include "apps/cli/commands.h"
#include "apps/cli/machine.h"
#include "apps/cli/player.h"

namespace relan::cli {

int join(const Words& words) {
  Arguments arguments(
      "relan join URL [OPTIONS] [-- GAME [ARGS...]]",
      "Joins the room at URL, then starts GAME on its LAN. With no GAME it opens a shell there.");
  auto player = parse_player(arguments, words);
  if (!player) return 0;
  const link::Url url = url_to_join(*player);
  hide_token();
  const auto session = launcher::GameSession::create(std::move(player->options));
  session->join(url);
  return session->play();
}

}  // namespace relan::cli
