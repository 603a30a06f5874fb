// Turns the games that Lutris has installed into commands that start them without Lutris.
#pragma once

#include "apps/library/tree.h"

namespace relan::library {

// Takes the XDG folders that contain Lutris's own.
void add_lutris_games(const Path& data, const Path& config, Findings& findings);

// A TreeParser. An alias becomes an empty value.
std::optional<Tree> parse_yaml(std::string_view text);

}  // namespace relan::library
