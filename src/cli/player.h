// The command line that "host" and "join" share.
#pragma once

#include "cli/arguments.h"
#include "launch/session.h"

namespace relan::cli {

struct Player {
  launch::Options options;
  Words positional;  // before "--"
};

// Adds the shared options to `arguments` and parses. Gives nothing if help was printed.
std::optional<Player> parse_player(Arguments& arguments, const Words& words);

// Throws UsageError.
link::Url parse_relay_url(const std::string& text);
UsageError stray_word(const std::string& word);

}  // namespace relan::cli
