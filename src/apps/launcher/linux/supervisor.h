#pragma once

#include "apps/launcher/linux/shell_job.h"
#include "apps/launcher/linux/supervisor_channel.h"

namespace relan::launcher {

// Runs the supervisor, the process between relan and the game ("lan-keeper" in ps). It works inside the
// game's namespaces, because relan must stay outside them to reach the relay. It adopts the game's orphans.
// When relan exits for any reason, the supervisor kills all processes in the room.
//
// Call in a child that was forked from a single thread with every signal blocked. The supervisor first
// sends a descriptor of its /proc/self on `requests`, for map_ids().
[[noreturn]] void run_supervisor(SupervisorChannel requests, SupervisorChannel events,
                                 const JobIdentity& job);

}  // namespace relan::launcher
