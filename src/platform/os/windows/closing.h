#pragma once

#include <functional>

namespace relan::os {

// Has `action` run, on another thread, before Windows ends the process for a closed console, Ctrl-Break, a
// logoff or a shutdown. The actions run side by side, because Windows allows only 5 s in all.
void before_process_is_closed(std::function<void()> action);

}  // namespace relan::os
