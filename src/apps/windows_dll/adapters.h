// What the hooks for iphlpapi share. A game sees two interfaces: the virtual adapter, and loopback.
#pragma once

#include "apps/windows_dll/sockets.h"
// Needs the WinSock headers above.
#include <iphlpapi.h>

#include "apps/windows_dll/addresses.h"
#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/game_memory.h"
#include "core/winsock/addresses.h"

namespace relan::windows::dll {

inline constexpr Ipv4 kLoopbackNetmask = ipv4(255, 0, 0, 0);

// The address is zero while the game is in no room.
inline winsock::AdapterInfo room_adapter() {
  return winsock::virtual_adapter(winsock::from_windows(own_address()));
}

// Checks that the game's buffer can hold `needed` bytes, and zeroes that much. Returns zero or a Windows
// error.
inline DWORD prepare_adapter_buffer(void* out, ULONG* size, size_t needed, DWORD too_small) {
  if (!can_write(size)) return ERROR_INVALID_PARAMETER;
  if (own_address() == 0) return ERROR_NO_DATA;
  if (out == nullptr || *size < needed) {
    *size = static_cast<ULONG>(needed);
    return too_small;
  }
  if (!can_write(out, needed)) return ERROR_INVALID_PARAMETER;
  std::memset(out, 0, needed);
  return 0;
}

// Writes one of iphlpapi's tables: a 32-bit count, and then the rows. Returns zero or a Windows error.
template <typename Row>
DWORD write_mib_table(const std::vector<Row>& rows, void* out, ULONG* size) {
  static_assert(alignof(Row) == sizeof(DWORD));
  const auto count = static_cast<DWORD>(rows.size());
  const DWORD error =
      prepare_adapter_buffer(out, size, sizeof count + count * sizeof(Row), ERROR_INSUFFICIENT_BUFFER);
  if (error != 0) return error;
  *static_cast<DWORD*>(out) = count;
  std::ranges::copy(rows, reinterpret_cast<Row*>(static_cast<DWORD*>(out) + 1));
  return 0;
}

// adapter_hooks() includes these lists.
ApiHooks route_hooks();
ApiHooks ping_hooks();

}  // namespace relan::windows::dll
