// Monotonic time types. The core reads no clock: callers pass the current time in.
#pragma once

#include <chrono>

namespace relan {

using Duration = std::chrono::microseconds;

// Has no now(), so core code cannot read the time. The epoch is arbitrary.
struct CallerClock {};
using Time = std::chrono::time_point<CallerClock, Duration>;

inline constexpr Time kNever = Time::max();

}  // namespace relan
