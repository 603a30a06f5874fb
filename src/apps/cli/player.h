// Parses the options that "host", "join" and "ipx" share.
#pragma once

#include "apps/cli/arguments.h"
#include "apps/cli/player_name.h"
#include "apps/launcher/common/game_session.h"
#include "apps/reach/service/guest_service.h"

namespace relan::cli {

struct PlayerOptions {
  void set_name(const PlayerName& name) {
    options.name = name.host_name;
    options.display_name = name.display_name;
  }

  launcher::LaunchOptions options;
  Words positional;                            // the words before "--" that are not options
  bool has_name = false;                       // the player gave --name
  std::unique_ptr<reach::GuestService> guest;  // provides options.tunnel
};

// Each adds its options to `arguments` and parses, and returns nullopt after printing the help.
// parse_member() adds the options for joining a room. parse_player() adds those for running a game too.
std::optional<PlayerOptions> parse_member(Arguments& arguments, const Words& words);
std::optional<PlayerOptions> parse_player(Arguments& arguments, const Words& words,
                                          launcher::JsonChannel* window = nullptr);
void add_ca_option(Arguments& arguments, launcher::LaunchOptions& options);
// Adds --no-direct, whose default comes from RELAN_NO_DIRECT.
void add_no_direct_option(Arguments& arguments, launcher::LaunchOptions& options);

// Prints what the relay and the network can learn, if the room is plain or the player gave --no-direct.
// Call this function once, after joining.
void print_privacy_notices(const launcher::LaunchOptions& options, const link::Invite& invite);
// Prints only the warning about a plain room, and does so even under --quiet.
void warn_if_plain(const link::Invite& invite);

// The shell splits a pasted line, and an invite that has spaces in it, into words. Joins the fewest words
// that make an invite, and removes those and any punctuation after them from `words`. If no words make an
// invite, returns the text to blame.
std::string take_invite(Words& words);

// These throw UsageError. invite_to_join() parses the only positional word, and sets up the proxy and the
// tunnel that the invite needs.
link::Invite invite_to_join(PlayerOptions& player);
link::Url parse_relay_url(const std::string& text);
UsageError stray_word(const std::string& word);  // returns the error for a game that lacks its "--"

}  // namespace relan::cli
