// The table of relan's commands, the top-level help, and the mapping of errors to exit codes.
#include <algorithm>
#include <iostream>

#include "apps/cli/commands.h"
#include "apps/cli/variables.h"
#include "apps/launcher/common/error.h"
#include "apps/launcher/common/options.h"
#include "apps/ui/commands.h"
#include "core/bytes/spelling.h"
#include "core/bytes/text.h"

#ifdef _WIN32
#include "apps/launcher/common/steam.h"
#include "apps/launcher/common/windows/alerts.h"
#else
#include "games/babo/cli/commands.h"
#include "games/blur/cli/commands.h"
#endif

namespace relan::cli {
namespace {

constexpr int kUsageExit = 2;

struct Command {
  std::string_view name;  // one or two words
  int (*run)(const Words&);
  // False for gasm-relay, which reads no variable, and for serve-drop-in, which reports in a message box.
  bool needs_variables_checked = true;
};

constexpr std::array kCommands = std::to_array<Command>({
    {"ui", ui::ui_command},
    {ui::kRoomCommand, ui::room_command},
    {"host", [](const Words& words) { return host(words, nullptr); }},
    {"join", [](const Words& words) { return join(words, nullptr); }},
    {"run", run_in_room},
    {"rooms", rooms},
    {"invite", invite_command},
    {"remove", remove_command},
    {"ipx", ipx_gateway},
    {"status", status},
    {"doctor", doctor},
#ifdef _WIN32
    {"drop-in", drop_in},
    {"serve-drop-in", serve_drop_in, false},
#else
    {"serve", [](const Words& words) { return serve(words, {babo::make_module}); }},
    {"babo serve", babo::serve_command},
    {"babo bots", babo::bots_command},
    {"babo replay", babo::replay_command},
    {"blur scan", blur_scan},
    {"blur host", blur_host},
    {"blur join", blur_join},
    {"blur doctor", blur_doctor},
    {"blur decode", blur_decode},
#endif
});

#ifdef _WIN32
constexpr std::string_view kWindowsHelp =
    "  relan drop-in GAME                    Make a game join a room whichever program starts it\n";
constexpr std::string_view kLinuxHelp;
#else
constexpr std::string_view kWindowsHelp;
constexpr std::string_view kLinuxHelp = R"(
For operators:
  relan serve [ADDR:PORT]               Run a relay, the server that carries traffic, for many rooms

For the games Babo Violent 2 and Blur:
  relan babo serve [--maps DIR]         Run a Babo Violent game server
  relan babo bots URL [--count N]       Add computer-controlled players to a Babo Violent game
  relan babo replay                     Replay a recorded Babo Violent game, to test the rules
  relan blur scan                       List the Blur games on the LAN
  relan blur doctor                     Explain why a Blur game cannot be found or joined
  relan blur host | join                Host or join a Blur race without the game, for testing
  relan blur decode FILE                Describe the Blur packets in a capture or a hex dump
)";
#endif

// packaging/describe.py takes each line that starts with "  relan" for a command.
void print_help(std::ostream& output) {
  output << R"(relan lets you play LAN games with friends across the internet.

To play:
  relan ui [INVITE]                     Open relan's window, which has your friends and your games
  relan host [-- GAME [ARGS...]]        Create a room (a private LAN), print its invite, and start a game
  relan join INVITE [-- GAME [ARGS...]] Join the room of an invite, and start a game
  relan run [-- GAME [ARGS...]]         Start another game in the room that you are in
  relan invite [--new]                  Print or replace the invite of the room that you are in
  relan remove PLAYER                   Remove a player from the room that you host
)" << kWindowsHelp
         << R"(  relan rooms                           List your saved rooms, or forget one
  relan ipx INVITE                      Connect DOSBox's IPX network to the room of an invite
  relan status                          Show who is in your room, and how good their connections are
  relan doctor [INVITE]                 Check this computer and its connection to a room

Example: Ann and Bob play OpenTTD.
  1. Ann runs 'relan host -- openttd', and sends Bob the invite that it prints.
  2. Bob runs 'relan join INVITE -- openttd'.
  3. Ann starts a LAN game in OpenTTD, and Bob finds it by searching the LAN.
)" << kLinuxHelp
         << "\nRun 'relan COMMAND --help' for a command's options, or 'relan --version' for the version.\n";
}

int fail(const std::string& message, int exit_code) {
  std::cerr << "relan: " + message + "\n";
#ifdef _WIN32
  windows::alert(message);
#endif
  return launcher::exit_status_for(exit_code);
}

// Every command accepts the variables of every other, because one shell or container may run several.
void check_variables() {
#ifdef _WIN32
  refuse_misspelled_player_variables();
#else
  Words known = player_variables();
  std::ranges::move(serve_variables({babo::make_module}), std::back_inserter(known));
  refuse_unknown_variables("RELAN_", known);
#endif
}

bool asks_for_help(const Words& words) {
  return std::any_of(words.begin(), std::ranges::find(words, "--"),
                     [](const std::string& word) { return word == "--help" || word == "-h"; });
}

std::string nearest_command(const std::string& name) {
  std::vector<std::string_view> known;
  std::ranges::transform(kCommands, std::back_inserter(known), &Command::name);
  return std::string(nearest_name(name, known));
}

// `call` is the command as the user types it, for the error message.
int run(const Command& command, const std::string& call, const Words& words) {
  try {
    if (command.needs_variables_checked && !asks_for_help(words)) check_variables();
    return command.run(words);
  } catch (const UsageError& error) {
    return fail(error.what() + (". See '" + call + " --help'."), kUsageExit);
  } catch (const launcher::Interrupted& interrupted) {
    return launcher::exit_status_for(interrupted);
  } catch (const launcher::CommandError& error) {
    return fail(error.what(), error.exit_code());
  } catch (const std::exception& error) {
    return fail(error.what(), launcher::CommandError::kFailed);
  }
}

// The console that Steam opens for a launch option closes with relan, so errors go to a message box too.
int run_and_alert(const Command& command, const Words& words) {
#ifdef _WIN32
  if (list_contains("host,join,run", command.name) && launcher::is_started_by_steam())
    windows::enable_alerts();
#endif
  const int status = run(command, "relan " + std::string(command.name), words);
#ifdef _WIN32
  windows::await_alerts();
#endif
  return status;
}

}  // namespace

int dispatch([[maybe_unused]] std::string_view program, const Words& words) {
#ifndef _WIN32
  if (program.substr(program.rfind('/') + 1) == "gasm-relay")
    return run({{}, gasm_relay, false}, "gasm-relay", words);
#endif
  // "relan babo" and "relan blur" are prefixes. Alone or with --help, they print the top-level help.
  const bool has_prefix = !kLinuxHelp.empty() && !words.empty() && (words[0] == "blur" || words[0] == "babo");
  const Words rest(words.begin() + (has_prefix ? 1 : 0), words.end());
  const std::string last = rest.empty() ? "" : rest.front();
  const std::string name = has_prefix ? words.front() + " " + last : last;
  for (const Command& command : kCommands) {
    if (name == command.name) return run_and_alert(command, Words(rest.begin() + 1, rest.end()));
  }
  if (name == "--version") {
    std::cout << "relan " RELAN_VERSION "\n";
  } else if (last == "--help" || last == "-h" || last == "help") {
    print_help(std::cout);
  } else if (rest.empty()) {
    print_help(std::cerr);
    return launcher::exit_status_for(kUsageExit);
  } else {
    return fail("unknown command '" + printable_word(name) + "'. The nearest known command is '" +
                    nearest_command(name) + "'. See 'relan --help'.",
                kUsageExit);
  }
  return 0;
}

}  // namespace relan::cli
