// The calls about its processes that relan's DLL forwards from a game to relan.exe.
#pragma once

#include "apps/launcher/windows_ipc/mailbox.h"

namespace relan::windows {

// The comments list what `args` holds. By default, that is the integer arguments of the matching librelan
// function.
enum class ProcessOp : uint8_t {
  kHello,        // control mailbox: the DLL's hooks are installed
  kOpenMailbox,  // control mailbox: thread id. Returns handles of the memory and both events
  kLog,          // the text is in `data`
  kAdopt,        // inject the DLL into a suspended child: its process id, whether its parent may patch it
  kPost,         // PostMessage()
};

constexpr Service service_of(ProcessOp /*op*/) { return Service::kProcess; }

}  // namespace relan::windows
