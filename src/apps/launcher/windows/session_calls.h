// What the rest of relan.exe needs from the code that serves DirectPlay. broker_client.h has the calls.
#pragma once

#include <string>

namespace relan::windows {

// Returns " directplay_NAME=COUNT" for each drop counter that is not zero, over all DirectPlay objects so
// far. Call with the library lock held.
std::string session_drop_summary();

}  // namespace relan::windows
