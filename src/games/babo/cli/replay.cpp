#include <iostream>

#include "games/babo/cli/commands.h"
#include "games/babo/cli/map_loader.h"
#include "games/babo/cli/trace.h"

namespace relan::babo {

int replay_command(const cli::Words& words) {
  cli::Arguments arguments("relan babo replay [--maps DIR] < TRACE",
                           "Plays a trace's inputs on a Babo Violent game, and prints each frame's outputs.");
  std::optional<std::string> maps;
  arguments.option("--maps", "DIR", maps, "The folder of .bvm files (default: relan's own maps)");
  if (!arguments.parse_options(words)) return 0;
  const auto refuse = [](const std::string& line) { std::cerr << "relan: " + line + "\n"; };
  std::ios::sync_with_stdio(false);
  replay_trace(maps ? load_shelf(*maps, refuse) : own_shelf(), std::cin, std::cout);
  return 0;
}

}  // namespace relan::babo
