// The commands of "relan babo".
#pragma once

#include "apps/cli/arguments.h"

namespace relan::cli {

int babo_serve(const Words& words);
int babo_bots(const Words& words);
int babo_replay(const Words& words);

}  // namespace relan::cli
