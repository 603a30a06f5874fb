// Babo Violent's entries in the command table: the "relan babo" commands, and the module for "relan serve".
#pragma once

#include "apps/cli/commands.h"

namespace relan::babo {

int serve_command(const cli::Words& words);
int bots_command(const cli::Words& words);
int replay_command(const cli::Words& words);

std::unique_ptr<admin::GameModule> make_module();

}  // namespace relan::babo
