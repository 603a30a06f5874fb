/* A DLL that uses the network as soon as it is loaded. */
#include <stdio.h>
#include <winsock2.h>

BOOL WINAPI DllMain(HINSTANCE own, DWORD reason, void* reserved) {
  WSADATA data;
  char name[100] = "";
  (void)own, (void)reserved;
  if (reason != DLL_PROCESS_ATTACH || WSAStartup(MAKEWORD(2, 2), &data) != 0) return TRUE;
  gethostname(name, sizeof name);
  printf("the plugin is on %s\n", name);
  return TRUE;
}
