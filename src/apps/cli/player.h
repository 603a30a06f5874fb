// The command line that "host", "join" and "ipx" share.
#pragma once

#include "apps/cli/arguments.h"
#include "apps/launcher/common/game_session.h"

namespace relan::cli {

struct PlayerOptions {
  launcher::LaunchOptions options;
  Words positional;  // before "--"
};

// Each adds its options to `arguments` and parses, and gives nothing if help was printed. A player is a
// member with a game.
std::optional<PlayerOptions> parse_member(Arguments& arguments, const Words& words);
std::optional<PlayerOptions> parse_player(Arguments& arguments, const Words& words);

// These throw UsageError. The first takes the only positional word, and sets the proxy for it.
link::Url url_to_join(PlayerOptions& player);
link::Url parse_relay_url(const std::string& text);
UsageError stray_word(const std::string& word);

}  // namespace relan::cli
