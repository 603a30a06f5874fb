// API hooks: the functions of this DLL that replace exports of the system's DLLs.
#pragma once

#include <vector>

#include "platform/os/win32.h"

namespace relan::windows::dll {

struct ApiHook {
  const char* name;
  void* function;
  void** original = nullptr;  // receives the system's function, for a hook that forwards calls
};

using ApiHooks = std::vector<ApiHook>;

// Checks at compile time that the replacement has the type that the system's headers declare.
template <typename Function>
ApiHook make_hook(const char* name, std::type_identity_t<Function*> replacement, void** original = nullptr) {
  return {name, reinterpret_cast<void*>(replacement), original};
}
#define RELAN_HOOK_AS(name, ...) make_hook<decltype(::name)>(#name, __VA_ARGS__)
#define RELAN_HOOK(name) RELAN_HOOK_AS(name, &dll::name)

// hooks_for() in api_hooks.cpp assigns these lists to the system's DLLs.
ApiHooks socket_hooks();
ApiHooks control_hooks();
ApiHooks transfer_hooks();
ApiHooks extension_hooks();
ApiHooks event_hooks();
ApiHooks name_hooks();
ApiHooks address_hooks();
ApiHooks protocol_hooks();
ApiHooks unsupported_socket_hooks();
ApiHooks wsock32_hooks();
ApiHooks adapter_hooks();
ApiHooks unsupported_adapter_hooks();
ApiHooks process_hooks();
ApiHooks shell_hooks();
ApiHooks handle_hooks();
ApiHooks directplay_hooks();
ApiHooks com_hooks();

// Hooks every EXE and DLL, loaded now or later. Call with the loader lock held. Returns false on failure.
bool install_hooks(HMODULE dll_module);

}  // namespace relan::windows::dll
