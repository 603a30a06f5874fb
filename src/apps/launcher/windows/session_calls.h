// What the rest of relan.exe needs from the code that serves DirectPlay. broker_client.h has the calls.
#pragma once

#include <string>

namespace relan::windows {

// Returns " directplay_NAME=COUNT" for each drop counter that is not zero, over all DirectPlay objects so
// far. `only_faults` leaves out what any room causes. Call with the library lock held.
std::string session_drop_summary(bool only_faults);

}  // namespace relan::windows
