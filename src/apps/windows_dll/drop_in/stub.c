/* The only code of the drop-in DLLs. Importing from relan32.dll loads that DLL before the game runs. */
#include <stdint.h>
#include <windows.h>

__declspec(dllimport) uint32_t relan_answers(void);

BOOL WINAPI DllMain(HINSTANCE own, DWORD reason, void* reserved) {
  (void)own, (void)reason, (void)reserved;
  relan_answers();
  return TRUE;
}
