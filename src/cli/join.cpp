#include "cli/commands.h"
#include "cli/player.h"

namespace relan::cli {

int join(const Words& words) {
  Arguments arguments(
      "relan join URL [OPTIONS] [-- GAME [ARGS...]]",
      "Joins the room at URL, then starts GAME on its LAN. With no GAME it opens a shell there.");
  auto player = parse_player(arguments, words);
  if (!player) return 0;
  if (player->positional.empty()) throw UsageError("the room's URL is missing. It is in the host's invite");
  const link::Url url = parse_relay_url(player->positional[0]);
  if (player->positional.size() > 1) throw stray_word(player->positional[1]);

  player->options.link.proxy = link::proxy_for(url);
  unsetenv("RELAN_TOKEN");
  launch::Session session(std::move(player->options));
  session.join(url);
  return session.play();
}

}  // namespace relan::cli
