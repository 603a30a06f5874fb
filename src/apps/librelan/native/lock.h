// What the two halves of the native platform share.
#pragma once

#include "platform/os/sync.h"

namespace relan::librelan::platform {

os::Mutex& library_mutex();

// A `stack_size` of zero is the system's default.
bool start_detached(void* (*run)(void*), void* argument, size_t stack_size);

}  // namespace relan::librelan::platform
