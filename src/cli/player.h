// The command line that "host", "join" and "ipx" share.
#pragma once

#include "cli/arguments.h"

#ifdef _WIN32
#include "windows/broker/session.h"
#else
#include "launch/session.h"
#endif

namespace relan::cli {

struct Player {
  launch::Options options;
  Words positional;  // before "--"
};

// Each adds its options to `arguments` and parses, and gives nothing if help was printed. A player is a
// member with a game.
std::optional<Player> parse_member(Arguments& arguments, const Words& words);
std::optional<Player> parse_player(Arguments& arguments, const Words& words);

// These throw UsageError. The first takes the only positional word, and sets the proxy for it.
link::Url url_to_join(Player& player);
link::Url parse_relay_url(const std::string& text);
UsageError stray_word(const std::string& word);

}  // namespace relan::cli
