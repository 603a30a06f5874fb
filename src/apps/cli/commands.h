// The commands' entry points. Each takes the words after its name, and returns an exit_status_for() value.
#pragma once

#include "apps/cli/arguments.h"

namespace relan::admin {
class GameModule;
}

namespace relan::launcher {
class JsonChannel;
}

namespace relan::cli {

using GameFactory = std::unique_ptr<admin::GameModule> (*)();  // makes the built-in server of one game title

// How --help presents a command that runs the server.
struct ServeCommand {
  std::string name = "relan serve";
  std::string summary = "Runs a relay, the server that carries players' traffic, for any number of rooms.";
  std::string example_options = "--tls-cert cert.pem --tls-key key.pem --token SECRET";
  std::string example_text = "Serve wss://, only for hosts who know the token.";
};

// With `window`, these two start no game, and serve the "relan ui" at the other end.
int host(const Words& words, launcher::JsonChannel* window);
int join(const Words& words, launcher::JsonChannel* window);
int rooms(const Words& words);
int run_in_room(const Words& words);
int invite_command(const Words& words);
int remove_command(const Words& words);
int ipx_gateway(const Words& words);
int doctor(const Words& words);
int status(const Words& words);
int serve(const Words& words, const std::vector<GameFactory>& games, const ServeCommand& command = {});
Words serve_variables(const std::vector<GameFactory>& games);  // the RELAN_ variables that serve() reads
// Imitates gasm-relay, the relay of the third-party wasm game runtime gasm. Chosen by argv[0].
int gasm_relay(const Words& words);

// Windows only. The first copies relan's DLLs into a game's folder. Those DLLs run the second, with a handle
// of the game's process.
int drop_in(const Words& words);
int serve_drop_in(const Words& words);

// Runs the command that `words` names. `program` is argv[0], and `words` are the arguments after it.
int dispatch(std::string_view program, const Words& words);

}  // namespace relan::cli
