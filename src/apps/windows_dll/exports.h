// The functions that stand in for the system's.
#pragma once

#include <span>

#include "platform/os/win32.h"

namespace relan::windows::dll {

struct Export {
  const char* name;
  void* function;
  void** original = nullptr;  // where to note the system's, for one that passes calls on
};

using Exports = std::span<const Export>;

// Ours must have the type that the system's headers give to theirs.
template <typename Function>
Export stand_in(const char* name, std::type_identity_t<Function*> ours, void** original = nullptr) {
  return {name, reinterpret_cast<void*>(ours), original};
}
#define RELAN_AS(name, ...) stand_in<decltype(::name)>(#name, __VA_ARGS__)
#define RELAN_OURS(name) RELAN_AS(name, &dll::name)

// Of ws2_32, wsock32 and mswsock.
Exports socket_exports();
Exports transfer_exports();
Exports extension_exports();
Exports event_exports();
Exports name_exports();
Exports address_exports();
Exports protocol_exports();
Exports lacking_socket_exports();
Exports wsock32_exports();  // these go first there
// Of iphlpapi.
Exports adapter_exports();
Exports lacking_adapter_exports();
// Of kernel32.
Exports process_exports();
Exports completion_exports();
// Of dplayx, and of ole32.
Exports directplay_exports();
Exports com_exports();

// Leads every module's imports of those to ours, and those of each module that comes later. Call it with the
// loader's lock held. It gives whether it could.
bool redirect(HMODULE own);

}  // namespace relan::windows::dll
