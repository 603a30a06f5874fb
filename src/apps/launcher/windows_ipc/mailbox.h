// How a game's DLL calls the broker: through shared memory, and an event for each direction. Each thread has
// a mailbox of its own, which it gets at the door, a mailbox that is named after the process.
//
// Both ends are of one build, and the layout is the same for 32 and 64 bits.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

namespace relan::windows {

// `numbers` hold the arguments of the library's call of that name, in their order. The rest is noted.
enum class Op : uint8_t {
  kHello,        // at the door: the DLL has taken hold
  kOpenMailbox,  // at the door: a thread's id. It gives handles of the memory and of both events
  kLog,          // data
  kAdopt,        // a suspended child's id, and whether its parent may patch it too
  kPost,         // as PostMessage()

  kCleanUp,
  kStartUp,  // the version. It gives a WSADATA's versions and limits
  kSocket,
  kClose,
  kBind,
  kListen,
  kAccept,  // the handle of the new socket, which replaces any that had it
  kConnect,
  kConnectResult,
  kShutdown,
  kLocalName,
  kPeerName,
  kGetOption,
  kSetOption,
  kIoctlSocket,
  kIoctl,  // the command. The input is in `name`
  kSend,   // flags; and for more than fits, its size and the two halves of its address
  kReceive,
  kSelect,  // seconds, microseconds, whether those count. The data is three sets, each a count and its
            // sockets
  kEventSelect,
  kAsyncSelect,
  kEnumEvents,
  kWant,   // kReadable and kWritable, for one kAwait to tell of
  kAwait,  // it gives the sockets that have what was wanted

  kHostName,
  kHostByName,  // each of these three gives Names
  kHostByAddress,
  kAddressInfo,  // flags, family, type, whether there is a node. That is in `data` and the service in `name`
  kAdapter,      // it gives our address in network order, or zero
  kEcho,         // the address and the timeout. It gives in `numbers` who answered, and after how long

  kDpCreate,  // `socket` is the object's handle for those that follow
  kDpRelease,
  kDpConnect,
  kDpSessions,
  kDpHost,
  kDpJoin,  // the instance is in `name` and the password in `data`
  kDpClose,
  kDpGetSession,
  kDpSetSession,
  kDpCreateEntry,  // these four have a relan_dp_entry
  kDpSetName,
  kDpSetData,
  kDpGetEntry,
  kDpDestroy,  // the id, and whether it is a group
  kDpLink,     // the group, the player, and whether to add
  kDpEntries,  // the group, or with the second number the groups
  kDpSend,
  kDpReceive,
  kDpAwait,
};

inline constexpr int32_t kReadable = 1;
inline constexpr int32_t kWritable = 2;

template <size_t Capacity>
struct Blob {
  static constexpr int32_t kCapacity = Capacity;

  int32_t size;      // it may be negative, as a game's argument may
  uint32_t present;  // the game's pointer was not null
  std::array<char, Capacity> bytes;
};

struct Names {
  std::array<char, 256> name;
  uint32_t address;  // in network order, as the port is. A member has one
  uint16_t port;
};

struct Mailbox {
  static constexpr uint32_t kVersion = 1;

  static constexpr uint32_t kNeverBlocks = 1;  // these two are `flags`
  static constexpr uint32_t kHooked = 2;

  uint32_t version;
  // It says whose turn it is, since Wine may signal an event twice.
  std::atomic<uint32_t> is_asking;
  // An end that is not asleep needs no event.
  std::atomic<uint32_t> game_is_awake;
  std::atomic<uint32_t> broker_is_awake;
  std::atomic<uint32_t> call_blocks;
  Op op;
  uint32_t socket;  // the game's handle for it. At the door it is the broker's process id
  uint32_t flags;
  std::array<int32_t, 4> numbers;
  int32_t result;
  int32_t error;
  volatile uint32_t cancelled;  // by the blocking hook, while the call lasts
  Blob<128> name;
  Blob<size_t{128} * 1024> data;
};

// `part` is "memory", "asked" or "done"; or "answered", which a drop-in DLL makes to wait for its broker.
inline std::wstring door_name(uint32_t process, std::wstring_view part) {
  return (L"Local\\relan-" + std::to_wstring(process) + L"-").append(part);
}

}  // namespace relan::windows
