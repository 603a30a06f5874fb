#include "apps/windows_dll/call.h"
#include "apps/windows_dll/exports.h"

using namespace relan::windows::dll;

// A program can tell by it that its calls are ours.
extern "C" uint32_t relan_answers() { return answers(); }

// A failure here keeps the game from starting.
extern "C" BOOL WINAPI DllMain(HINSTANCE own, DWORD reason, void* /*reserved*/) {
  if (reason == DLL_THREAD_DETACH) end_thread();
  if (reason != DLL_PROCESS_ATTACH) return TRUE;
  HMODULE pinned = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<wchar_t*>(own), &pinned);
  return redirect(own) && greet_broker(own) ? TRUE : FALSE;
}
