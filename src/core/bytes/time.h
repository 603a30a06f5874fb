// Time as the core sees it: a value that the caller passes in, and that never runs backwards.
#pragma once

#include <chrono>

namespace relan {

using Duration = std::chrono::microseconds;

// Has no now(), so that core code cannot read it. Only differences mean anything.
struct CallerClock {};
using Time = std::chrono::time_point<CallerClock, Duration>;

inline constexpr Time kNever = Time::max();

}  // namespace relan
