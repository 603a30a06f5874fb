// The calls for DirectPlay that relan's DLL forwards from a game to relan.exe.
#pragma once

#include "apps/launcher/windows_ipc/mailbox.h"

namespace relan::windows {

// The comments list what `args` holds. "Record" means a SessionRecord in `data`. Each result is an HRESULT.
enum class SessionOp : uint8_t {
  kDpCreate,  // returns a DirectPlay object's handle, which the calls below pass in `socket`
  kDpRelease,
  kDpSessions,  // `name` has an application's GUID and a password. Returns a record for each session
  kDpPreview,   // `name` has a session's GUID. Returns the records that would create its players and groups
  kDpHost,      // record
  kDpJoin,      // record
  kDpClose,
  kDpSetSession,   // record
  kDpCreateEntry,  // record. An entry is a player or a group. Returns its id
  kDpSetName,      // record
  kDpSetData,      // record
  kDpDestroy,      // id
  kDpLink,         // group, a player or a group, add (or else remove)
  kDpSend,         // from, to, flags, bytes of the message that further calls bring
  kDpReceive,      // returns a part of a record, whether the record continues, and whether more input waits
  kDpWaitReady,    // blocks until the object has input

  // For IDirectPlayLobby. An application is a process id, or zero for the caller.
  kLobbyAttach,       // application, event. Makes the caller the application's lobby
  kLobbyFindWaiting,  // `data` has a program's file name. Returns a process that waits for settings, or zero
  kLobbyWait,         // wait (or else cancel). `data` has the caller's file name
  kLobbySetSettings,  // application. `name` has the session's GUID
  kLobbyGetSettings,  // application
  kLobbyReport,       // the type of a system message for the caller's lobby
  kLobbySend,         // application, flags
  kLobbyReceive,      // application. Returns the message's flags and size, and takes the message if it fits
  kLobbySetEvent,     // application, event
};

constexpr Service service_of(SessionOp /*op*/) { return Service::kSession; }

}  // namespace relan::windows
