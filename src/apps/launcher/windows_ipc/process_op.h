// The calls about its processes that relan's DLL forwards from a game to relan.exe.
#pragma once

#include "apps/launcher/windows_ipc/mailbox.h"

namespace relan::windows {

// The comments list what `args` holds. By default, that is the integer arguments of the matching librelan
// function.
enum class ProcessOp : uint8_t {
  kHello,        // control mailbox: the DLL's hooks are installed
  kOpenMailbox,  // control mailbox: a handle of the thread. Returns handles of the memory and both events
  kLog,          // the text is in `data`
  // Inject the DLL into a suspended child: its handle, whether its parent may patch it. `data` has its
  // command line.
  kAdopt,
  kPost,  // PostMessage()
};

constexpr Service service_of(ProcessOp /*op*/) { return Service::kProcess; }

// The `part` of control_mailbox_name() for an event that the DLL sets once its hooks are installed.
inline constexpr std::wstring_view kHookedEvent = L"hooked";

// Beside a drop-in DLL, the folder that holds relan.exe. In the game's own folder, relan.exe would load the
// drop-in winmm.dll itself.
inline constexpr std::wstring_view kBrokerFolder = L"relan-drop-in";

}  // namespace relan::windows
