// The calls for DirectPlay that relan's DLL forwards from a game to relan.exe.
#pragma once

#include "apps/launcher/windows_ipc/mailbox.h"

namespace relan::windows {

// The comments list what `args` holds. By default, that is the integer arguments of the matching librelan
// function.
enum class SessionOp : uint8_t {
  kDpCreate,  // DirectPlay. Returns the object's handle, which the calls below pass in `socket`
  kDpRelease,
  kDpConnect,   // InitializeConnection()
  kDpSessions,  // EnumSessions()
  kDpHost,
  kDpJoin,  // the session's GUID is in `name` and the password in `data`
  kDpClose,
  kDpGetSession,
  kDpSetSession,
  kDpCreateEntry,  // an entry is a player or a group. This and the next three pass a relan_dp_entry
  kDpSetName,
  kDpSetData,
  kDpGetEntry,
  kDpDestroy,  // id, is group
  kDpLink,     // group, player, add (or else remove)
  kDpEntries,  // group whose players to list, whether to list groups instead
  kDpSend,
  kDpReceive,
  kDpWaitReady,  // blocks until the object has input
};

constexpr Service service_of(SessionOp /*op*/) { return Service::kSession; }

}  // namespace relan::windows
