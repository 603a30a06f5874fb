// "relan babo replay": replays a recorded trace on the game's rules.
#include <iostream>

#include "games/babo/cli/commands.h"
#include "games/babo/cli/map_loader.h"
#include "games/babo/cli/trace.h"

namespace relan::babo {

int replay_command(const cli::Words& words) {
  cli::Arguments arguments(
      "relan babo replay [--maps DIR] < TRACE",
      "Replays a recorded Babo Violent game, to test the rules. Reads each frame's inputs from\n"
      "standard input, and prints the messages that the server sends in that frame.");
  arguments.example("zcat trace.jsonl.gz | relan babo replay", "Replay a compressed trace.");
  std::optional<std::string> maps;
  arguments.option("--maps", "DIR", maps, "Folder of .bvm maps (default: the built-in maps)");
  if (!arguments.parse_options(words)) return 0;
  const auto warn = [](const std::string& line) { std::cerr << "relan: " + line + "\n"; };
  std::ios::sync_with_stdio(false);
  replay_trace(maps ? load_maps(*maps, warn) : builtin_maps(), std::cin, std::cout);
  return 0;
}

}  // namespace relan::babo
