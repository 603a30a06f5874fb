// IPC between relan's DLL in a game and the broker (relan.exe, which makes the game's network calls). A
// mailbox is shared memory for one call at a time, with an event for each direction. Each game thread
// requests its own mailbox through the process's control mailbox, whose name contains the process id. Both
// ends must be the same version of relan. The 32-bit and 64-bit layouts are identical.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

namespace relan::windows {

// The comments list what `args` holds. By default, that is the integer arguments of the matching librelan
// function. Do not reorder the enumerators: the broker dispatches on ranges of them.
enum class BrokerOp : uint8_t {
  kHello,        // control mailbox: the DLL's hooks are installed
  kOpenMailbox,  // control mailbox: thread id. Returns handles of the memory and both events
  kLog,          // the text is in `data`
  kAdopt,        // inject the DLL into a suspended child: its process id, whether its parent may patch it
  kPost,         // PostMessage()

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

  kHostName,
  kHostByName,  // this and the next two return a LookupResult
  kHostByAddress,
  kAddressInfo,  // flags, family, type, has node. The node is in `data` and the service in `name`
  kAdapter,      // returns the local address in network order, or zero
  kEcho,         // ping: address, timeout. Returns the replier's address and the RTT in `args`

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

inline constexpr int32_t kReadable = 1;
inline constexpr int32_t kWritable = 2;

template <size_t Capacity>
struct Blob {
  static constexpr int32_t kCapacity = Capacity;

  int32_t size;      // may be negative: the game's argument is passed unchecked
  uint32_t present;  // the game's pointer was not null
  std::array<char, Capacity> bytes;
};

// Result of a name lookup.
struct LookupResult {
  std::array<char, 256> name;
  uint32_t address;  // network order, like `port`
  uint16_t port;
};

struct BrokerMailbox {
  static constexpr uint32_t kVersion = 1;

  static constexpr uint32_t kNeverBlocks = 1;  // flag: fail with WSAEWOULDBLOCK instead of blocking
  static constexpr uint32_t kHooked = 2;       // flag: the caller has used WSASetBlockingHook()

  uint32_t version;
  // 1 from request to reply. The events alone are not enough, since Wine may signal an event twice.
  std::atomic<uint32_t> request_pending;
  // Each is nonzero while its end polls `request_pending`, so that the other end can skip SetEvent().
  std::atomic<uint32_t> game_is_awake;
  std::atomic<uint32_t> broker_is_awake;
  std::atomic<uint32_t> call_blocks;  // set by the broker, so that the game stops polling
  BrokerOp op;
  uint32_t socket;  // the game's handle. In the control mailbox, the broker's process id
  uint32_t flags;
  std::array<int32_t, 4> args;  // integer arguments; some calls return values here too
  int32_t result;
  int32_t error;                // the call's WinSock error, or zero
  volatile uint32_t cancelled;  // set by the game's blocking hook during a call
  Blob<128> name;               // usually a socket address, WinSock's `name` argument
  Blob<size_t{128} * 1024> data;
};

// Returns the name of a kernel object of the control mailbox. `part` is "memory", or an event: "asked" (a
// request), "done" (its reply), or "answered", on which a drop-in DLL waits for the broker to start.
inline std::wstring control_mailbox_name(uint32_t process, std::wstring_view part) {
  return (L"Local\\relan-" + std::to_wstring(process) + L"-").append(part);
}

}  // namespace relan::windows
