// Entry point of relan32.dll and relan64.dll.
#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/broker_call.h"
#include "apps/windows_dll/broker_connection.h"

using namespace relan::windows::dll;

// Returns how many calls relan.exe has answered, so that a program can verify that it goes through relan.
extern "C" uint32_t relan_answers() { return answered_calls(); }

// For the functions of the drop-in wsock32.dll that relan refuses.
extern "C" void relan_log_unsupported(const char* function) { log_unsupported(function); }

// Returning FALSE keeps the game from starting.
extern "C" BOOL WINAPI DllMain(HINSTANCE dll_module, DWORD reason, void* /*reserved*/) {
  if (reason == DLL_THREAD_DETACH) end_thread();
  if (reason != DLL_PROCESS_ATTACH) return TRUE;
  // A drop-in may have loaded another copy first. The two copies would hook each other's calls.
  const HMODULE first = GetModuleHandleW(sizeof(void*) == 8 ? L"relan64.dll" : L"relan32.dll");
  if (first != nullptr && first != dll_module) return FALSE;
  HMODULE pinned = nullptr;  // the hooks point into this DLL, so it must never be unloaded
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<wchar_t*>(dll_module), &pinned);
  return install_hooks(dll_module) && connect_broker(dll_module) ? TRUE : FALSE;
}
