#include <iostream>

#include "cli/commands.h"
#include "launch/error.h"
#include "launch/options.h"
#include "wire/text.h"

namespace relan::cli {
namespace {

constexpr int kUsageExit = 2;

struct Command {
  std::string_view name;
  int (*run)(const Words&);
};

#ifdef _WIN32
constexpr Command kOwnCommand{"drop-in", drop_in};
constexpr std::string_view kOwnHelp;
#else
constexpr Command kOwnCommand{"serve", serve};
constexpr std::string_view kOwnHelp =
    "  relan serve [ADDR:PORT]               Run a relay for any number of rooms\n";
#endif

constexpr std::array<Command, 4> kCommands{
    {{"host", host}, {"join", join}, {"ipx", ipx_gateway}, kOwnCommand}};

void print_help(std::ostream& output) {
  output << R"(relan gives old games the LAN they were written for, across the internet.

Usage:
  relan host [-- GAME [ARGS...]]        Make a room, print its invite, and start a game in it
  relan join URL [-- GAME [ARGS...]]    Start a game in the room of an invite
  relan ipx URL                         Let DOSBox into the room of an invite
)" << kOwnHelp
         << "\n'relan COMMAND --help' lists a command's options; 'relan --version' gives the version.\n";
}

int fail(const std::string& message, int exit_code) {
  std::cerr << "relan: " + message + "\n";
  return launch::status_for(exit_code);
}

// `call` is how the command is typed.
int run(const Command& command, const std::string& call, const Words& words) {
  try {
    return command.run(words);
  } catch (const UsageError& error) {
    return fail(error.what() + (". See '" + call + " --help'."), kUsageExit);
  } catch (const launch::Interrupted& interrupted) {
    return launch::status_for(interrupted);
  } catch (const launch::Error& error) {
    return fail(error.what(), error.exit_code());
  } catch (const std::exception& error) {
    return fail(error.what(), launch::Error::kFailed);
  }
}

}  // namespace

int dispatch([[maybe_unused]] std::string_view program, const Words& words) {
#ifndef _WIN32
  if (program.substr(program.rfind('/') + 1) == "gasm-relay")
    return run({{}, gasm_relay}, "gasm-relay", words);
#endif
  const std::string first = words.empty() ? "" : words.front();
  for (const Command& command : kCommands) {
    if (first == command.name) return run(command, "relan " + first, Words(words.begin() + 1, words.end()));
  }
  if (first == "--version") {
    std::cout << "relan " RELAN_VERSION "\n";
  } else if (first == "--help" || first == "-h" || first == "help") {
    print_help(std::cout);
  } else if (words.empty()) {
    print_help(std::cerr);
    return launch::status_for(kUsageExit);
  } else {
    return fail("unknown command '" + printable(first) + "'. See 'relan --help'.", kUsageExit);
  }
  return 0;
}

}  // namespace relan::cli
