/* The entry point of each of relan's stand-ins for a system DLL. Importing relan_answers() makes Windows load
 * relan32.dll or relan64.dll before the game runs. The call's result is not needed. */
#include <stdint.h>
#include <windows.h>

__declspec(dllimport) uint32_t relan_answers(void);

BOOL WINAPI DllMain(HINSTANCE own, DWORD reason, void* reserved) {
  (void)own, (void)reason, (void)reserved;
  relan_answers();
  return TRUE;
}
