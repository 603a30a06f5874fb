#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "apps/launcher/linux/channel.h"

namespace relan::launcher {

// The keeper is the process between relan and the game. It lives in the namespaces that relan itself
// must stay out of to reach the relay, and it adopts whatever the game leaves running. When relan
// dies, however it dies, the keeper kills them all.
//
// Call this in a child forked from a single thread with every signal blocked. `mask` is the signal mask
// for the game. The first note on `calls` is the keeper's: it brings its /proc folder, for map_ids().
[[noreturn]] void run_keeper(Channel calls, Channel news, std::vector<std::string> command,
                             const sigset_t& mask);

}  // namespace relan::launcher
