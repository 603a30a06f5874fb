// "relan join": starts a game in an existing room.
#include "apps/cli/commands.h"
#include "apps/cli/machine.h"
#include "apps/cli/player.h"

namespace relan::cli {

int join(const Words& words) {
  Arguments arguments(
      "relan join INVITE [OPTIONS] [-- GAME [ARGS...]]",
      R"(Joins a friend's room, which is a private LAN, and starts GAME in it. INVITE is the address that
your friend got from 'relan host'. Without GAME it opens a shell, from which you can start games.)");
  arguments.example("relan join relan://CODE --name bob -- openttd", "Play OpenTTD as bob.");
  auto player = parse_player(arguments, words);
  if (!player) return 0;
  const link::Invite invite = invite_to_join(*player);
  hide_token();
  const auto session = launcher::GameSession::create(player->options);
  session->join(invite);
  print_privacy_notices(player->options, invite);
  return session->play();
}

}  // namespace relan::cli
