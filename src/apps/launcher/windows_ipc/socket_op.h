// The calls on sockets that relan's DLL forwards from a game to relan.exe.
#pragma once

#include "apps/launcher/windows_ipc/mailbox.h"
#include "core/winsock/native_layouts.h"

namespace relan::windows {

// The comments list what `args` holds. By default, that is the integer arguments of the matching librelan
// function.
enum class SocketOp : uint8_t {
  kCleanUp,
  kStartUp,   // version. Returns the versions and limits of WSADATA
  kSocket,    // family, type, protocol, whether overlapped. Returns a SocketDescription
  kDescribe,  // returns a SocketDescription
  kList,      // returns the handles of all of the process's sockets
  kShare,     // gives the socket a further handle: the id of that handle's process, and the handle
  kClose,
  kBind,
  kListen,
  kNextConnection,  // waits as accept() does. Returns the remote address in `name` and the local one in
                    // `data`
  kAccept,          // handle for the accepted socket. Returns a SocketDescription
  kAcceptInto,      // the handle of AcceptEx()'s second socket
  kConnect,
  kConnectResult,  // the outcome of a non-blocking connect
  kShutdown,
  kDisconnect,  // TF_REUSE_SOCKET
  kLocalName,   // getsockname()
  kPeerName,
  kGetOption,
  kSetOption,
  kIoctl,     // command. The input is in `name`. Returns the count of bytes, or -1 to leave that count alone
  kOwnNames,  // returns the adapter's sockaddrs, and the size of one
  // Flags; for data that does not fit the mailbox, also its size and its address (low, high). Returns whether
  // an overlapped send must wait for kWritable before it completes.
  kSend,
  kReceive,         // flags
  kReceiveMessage,  // flags. `name` is a MessageHead
  // Seconds, microseconds, has timeout, and the three sets' positions in `data`, a byte each. `data` is a
  // series of sets, each a count and then sockets.
  kSelect,
  kPoll,         // timeout. `data` is an array of relan_pollfd
  kEventSelect,  // WSAEventSelect()
  kAsyncSelect,  // WSAAsyncSelect()
  kEnumEvents,   // WSAEnumNetworkEvents()
  kWatch,        // the conditions, such as kReadable, that overlapped calls now wait for
  kWaitReady,    // blocks, then returns the handles whose conditions hold. Each then needs another kWatch
  kConditions,   // returns the conditions that hold
};

constexpr Service service_of(SocketOp /*op*/) { return Service::kSocket; }

inline constexpr int32_t kReadable = 1;
inline constexpr int32_t kWritable = 2;
inline constexpr int32_t kUrgent = 4;
inline constexpr int32_t kAddressChanged = 8;
inline constexpr int32_t kNonblocking = 16;  // only in the result of kConditions

// A flag of kReceive: see WinsockSocket::kResumed.
inline constexpr int32_t kResumed = 1 << 30;

struct SocketDescription {
  uint32_t id;  // the same for all handles of a socket
  int32_t family;
  int32_t type;
  int32_t protocol;
  int32_t is_overlapped;  // WSA_FLAG_OVERLAPPED
};

struct MessageHead {
  winsock::PacketInfo info;
  int32_t from_size;
  relan_sockaddr_in6 from;
};

}  // namespace relan::windows
