#include <iostream>

#include "apps/cli/commands.h"
#include "apps/launcher/common/error.h"
#include "apps/launcher/common/options.h"
#include "core/bytes/text.h"

#ifndef _WIN32
#include "games/babo/cli/commands.h"
#include "games/blur/cli/commands.h"
#endif

namespace relan::cli {
namespace {

constexpr int kUsageExit = 2;

struct Command {
  std::string_view name;  // of one word or two
  int (*run)(const Words&);
};

constexpr std::array kCommands = std::to_array<Command>({
    {"host", host},
    {"join", join},
    {"ipx", ipx_gateway},
    {"doctor", doctor},
#ifdef _WIN32
    {"drop-in", drop_in},
#else
    {"serve", [](const Words& words) { return serve(words, {babo::make_module}); }},
    {"status", status},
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
constexpr std::string_view kOwnHelp;
#else
constexpr std::string_view kOwnHelp =
    R"(  relan status                          Show who is in your room, and how their links are
  relan serve [ADDR:PORT]               Run a relay for any number of rooms
  relan babo serve [--maps DIR]         Run a Babo Violent game and a master, beside a relay
  relan babo bots URL [--count N]       Play in such a game with bots
  relan babo replay                     Play a recorded trace on its rules
  relan blur scan                       List the Blur games on the LAN
  relan blur doctor                     Say why one cannot be found or joined
  relan blur host | join                Race as a peer with no game
  relan blur decode FILE                Describe Blur's packets in a capture or a hex dump
)";
#endif

void print_help(std::ostream& output) {
  output << R"(relan gives old games the LAN they were written for, across the internet.

Usage:
  relan host [-- GAME [ARGS...]]        Make a room, print its invite, and start a game in it
  relan join URL [-- GAME [ARGS...]]    Start a game in the room of an invite
  relan ipx URL                         Let DOSBox into the room of an invite
  relan doctor [URL]                    Check this machine, and the way to a room
)" << kOwnHelp
         << "\n'relan COMMAND --help' lists a command's options; 'relan --version' gives the version.\n";
}

int fail(const std::string& message, int exit_code) {
  std::cerr << "relan: " + message + "\n";
  return launcher::status_for(exit_code);
}

// `call` is how the command is typed.
int run(const Command& command, const std::string& call, const Words& words) {
  try {
    return command.run(words);
  } catch (const UsageError& error) {
    return fail(error.what() + (". See '" + call + " --help'."), kUsageExit);
  } catch (const launcher::Interrupted& interrupted) {
    return launcher::status_for(interrupted);
  } catch (const launcher::Error& error) {
    return fail(error.what(), error.exit_code());
  } catch (const std::exception& error) {
    return fail(error.what(), launcher::Error::kFailed);
  }
}

}  // namespace

int dispatch([[maybe_unused]] std::string_view program, const Words& words) {
#ifndef _WIN32
  if (program.substr(program.rfind('/') + 1) == "gasm-relay")
    return run({{}, gasm_relay}, "gasm-relay", words);
#endif
  // A game's name, alone or with --help, is as "relan".
  const bool is_of_two =
      !words.empty() && (words.front() == "blur" || words.front() == "babo") && !kOwnHelp.empty();
  const Words rest(words.begin() + (is_of_two ? 1 : 0), words.end());
  const std::string last = rest.empty() ? "" : rest.front();
  const std::string name = is_of_two ? words.front() + " " + last : last;
  for (const Command& command : kCommands) {
    if (name == command.name) return run(command, "relan " + name, Words(rest.begin() + 1, rest.end()));
  }
  if (name == "--version") {
    std::cout << "relan " RELAN_VERSION "\n";
  } else if (last == "--help" || last == "-h" || last == "help") {
    print_help(std::cout);
  } else if (rest.empty()) {
    print_help(std::cerr);
    return launcher::status_for(kUsageExit);
  } else {
    return fail("unknown command '" + printable(name) + "'. See 'relan --help'.", kUsageExit);
  }
  return 0;
}

}  // namespace relan::cli
