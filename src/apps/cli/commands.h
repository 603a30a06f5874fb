// Each command takes the words after its name, and gives a wait status for the process to end with.
#pragma once

#include "apps/cli/arguments.h"

namespace relan::admin {
class GameModule;
}

namespace relan::cli {

using GameFactory = std::unique_ptr<admin::GameModule> (*)();

// How --help presents a command that runs the server.
struct ServeCommand {
  std::string name = "relan serve";
  std::string summary = "Runs";  // continued by " a relay for any number of rooms"
};

int host(const Words& words);
int join(const Words& words);
int ipx_gateway(const Words& words);
int doctor(const Words& words);
int status(const Words& words);
int serve(const Words& words, const std::vector<GameFactory>& games, const ServeCommand& command = {});
// What the program is when it is called by that name.
int gasm_relay(const Words& words);

// On Windows, for a game with the drop-in DLLs, which start it.
int drop_in(const Words& words);

// Runs whichever the words name.
int dispatch(std::string_view program, const Words& words);

}  // namespace relan::cli
