// What the two halves of the POSIX platform share.
#pragma once

#include <mutex>

namespace relan::api::platform {

std::mutex& library_mutex();

// A `stack_size` of zero is the system's default.
bool start_detached(void* (*run)(void*), void* argument, size_t stack_size);

}  // namespace relan::api::platform
