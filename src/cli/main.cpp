#include <fcntl.h>
#include <sys/wait.h>

#include <iostream>

#include "cli/commands.h"
#include "launch/error.h"
#include "launch/session.h"
#include "wire/text.h"

namespace relan::cli {
namespace {

constexpr int kUsageExit = 2;

struct Command {
  std::string_view name;
  int (*run)(const Words&);
};

constexpr std::array<Command, 3> kCommands{{{"host", host}, {"join", join}, {"serve", serve}}};

constexpr std::string_view kHelp =
    R"(relan gives old games the LAN they were written for, across the internet.

Usage:
  relan host [-- GAME [ARGS...]]        Make a room, print its invite, and start a game in it
  relan join URL [-- GAME [ARGS...]]    Start a game in the room of an invite
  relan serve [ADDR:PORT]               Run a relay for any number of rooms

'relan COMMAND --help' lists a command's options; 'relan --version' gives the version.
)";

// Otherwise a socket of ours could become "standard error". The game still finds them closed.
void fill_standard_descriptors() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

int fail(const std::string& message, int exit_code) {
  std::cerr << "relan: " + message + "\n";
  return W_EXITCODE(exit_code, 0);
}

// `call` is how the command is typed.
int run(const Command& command, const std::string& call, const Words& words) {
  try {
    return command.run(words);
  } catch (const UsageError& error) {
    return fail(error.what() + (". See '" + call + " --help'."), kUsageExit);
  } catch (const launch::Interrupted& interrupted) {
    return W_EXITCODE(0, interrupted.signal);
  } catch (const launch::Error& error) {
    return fail(error.what(), error.exit_code());
  } catch (const std::exception& error) {
    return fail(error.what(), launch::Error::kFailed);
  }
}

int dispatch(std::string_view program, const Words& words) {
  if (program.substr(program.rfind('/') + 1) == "gasm-relay")
    return run({{}, gasm_relay}, "gasm-relay", words);
  const std::string first = words.empty() ? "" : words.front();
  for (const Command& command : kCommands) {
    if (first == command.name) return run(command, "relan " + first, Words(words.begin() + 1, words.end()));
  }
  if (first == "--version") {
    std::cout << "relan " RELAN_VERSION "\n";
  } else if (first == "--help" || first == "-h" || first == "help") {
    std::cout << kHelp;
  } else if (words.empty()) {
    std::cerr << kHelp;
    return W_EXITCODE(kUsageExit, 0);
  } else {
    return fail("unknown command '" + printable(first) + "'. See 'relan --help'.", kUsageExit);
  }
  return 0;
}

}  // namespace
}  // namespace relan::cli

int main(int argc, char** argv) {
  relan::cli::fill_standard_descriptors();
  relan::launch::exit_as(
      relan::cli::dispatch(argc > 0 ? *argv : "", {argv + std::min(argc, 1), argv + argc}));
}
