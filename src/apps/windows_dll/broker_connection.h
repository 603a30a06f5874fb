// The process's connection to the broker: relan.exe, which makes the game's network calls.
#pragma once

#include "apps/launcher/windows_ipc/mailbox_handles.h"

namespace relan::windows::dll {

// Called from DllMain(). Returns false if the handshake fails, for example because relan.exe is another
// version. Returns true if there is no broker yet: the first call then starts one.
bool connect_broker(HMODULE dll_module);
// Asks the broker for the calling thread's mailbox. Returns false on failure.
bool open_mailbox(MailboxHandles& mailbox);
// Returns whether the broker has exited or could not start, as far as is known without a system call.
bool is_broker_lost();
// Returns whether the broker's process is running. If not, is_broker_lost() is true from then on.
bool check_broker();

}  // namespace relan::windows::dll
