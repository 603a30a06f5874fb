// The calls on sockets that relan's DLL forwards from a game to relan.exe.
#pragma once

#include "apps/launcher/windows_ipc/mailbox.h"

namespace relan::windows {

// The comments list what `args` holds. By default, that is the integer arguments of the matching librelan
// function.
enum class SocketOp : uint8_t {
  kCleanUp,
  kStartUp,  // version. Returns the versions and limits of WSADATA
  kSocket,
  kClose,
  kBind,
  kListen,
  kAccept,  // handle for the accepted socket; replaces any socket with that handle
  kConnect,
  kConnectResult,  // the outcome of a non-blocking connect
  kShutdown,
  kLocalName,  // getsockname()
  kPeerName,
  kGetOption,
  kSetOption,
  kIoctlSocket,
  kIoctl,  // command. The input is in `name`
  kSend,   // flags; for data that does not fit the mailbox, also its size and its address (low, high)
  kReceive,
  kSelect,       // seconds, microseconds, has timeout. `data` is three sets, each a count and then sockets
  kEventSelect,  // WSAEventSelect()
  kAsyncSelect,  // WSAAsyncSelect()
  kEnumEvents,   // WSAEnumNetworkEvents()
  kWatch,        // registers one-shot interest in kReadable and kWritable
  kWaitReady,    // blocks, then returns the sockets that are ready as kWatch asked
};

constexpr Service service_of(SocketOp /*op*/) { return Service::kSocket; }

inline constexpr int32_t kReadable = 1;
inline constexpr int32_t kWritable = 2;

}  // namespace relan::windows
