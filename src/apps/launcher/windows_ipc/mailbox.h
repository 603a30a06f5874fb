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

// Each service has its own enumeration of calls, in a header beside this one.
enum class Service : uint8_t { kProcess, kSocket, kName, kSession };

template <size_t Capacity>
struct Blob {
  static constexpr int32_t kCapacity = Capacity;

  int32_t size;      // may be negative: the game's argument is passed unchecked
  uint32_t present;  // the game's pointer was not null
  std::array<char, Capacity> bytes;
};

struct BrokerMailbox {
  static constexpr uint32_t kVersion = 2;

  static constexpr uint32_t kNeverBlocks = 1;  // flag: fail with WSAEWOULDBLOCK instead of blocking
  static constexpr uint32_t kHooked = 2;       // flag: the caller has used WSASetBlockingHook()

  uint32_t version;
  // 1 from request to reply. The events alone are not enough, since Wine may signal an event twice.
  std::atomic<uint32_t> request_pending;
  // Each is nonzero while its end polls `request_pending`, so that the other end can skip SetEvent().
  std::atomic<uint32_t> game_is_awake;
  std::atomic<uint32_t> broker_is_awake;
  std::atomic<uint32_t> call_blocks;  // set by the broker, so that the game stops polling
  Service service;
  uint8_t op;       // of the service's enumeration
  uint32_t socket;  // the game's handle. In the control mailbox, the broker's process id
  uint32_t flags;
  std::array<int32_t, 4> args;  // integer arguments; some calls return values here too
  int32_t result;
  int32_t error;                // the thread's last error, before and after the call
  volatile uint32_t cancelled;  // set by the game's blocking hook during a call
  Blob<256> name;               // usually a socket address, WinSock's `name` argument
  Blob<size_t{128} * 1024> data;
};

// Returns the name of a kernel object of the control mailbox. `part` is "memory", or an event: "asked" (a
// request), "done" (its reply), or "answered", on which a drop-in DLL waits for the broker to start.
inline std::wstring control_mailbox_name(uint32_t process, std::wstring_view part) {
  return (L"Local\\relan-" + std::to_wstring(process) + L"-").append(part);
}

}  // namespace relan::windows
