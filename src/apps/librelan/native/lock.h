// Declarations shared by native/threads.cpp and native/network.cpp.
#pragma once

#include "platform/os/sync.h"

namespace relan::librelan::sys {

os::Mutex& library_mutex();

// A `stack_size` of zero is the system's default.
bool start_detached(void* (*run)(void*), void* argument, size_t stack_size);

}  // namespace relan::librelan::sys
