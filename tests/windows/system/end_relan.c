/* end_relan logoff|close: a 64-bit game that ends its relan.exe as Windows does at a logoff, or when the
 * console is closed. The game outlives relan.exe, which would otherwise leave the room because the game has
 * ended. */
#include <string.h>
#include <windows.h>

enum { PATIENCE_MS = 60000, POLL_MS = 20 };

int main(int count, char** words) {
  HWND window = NULL;
  DWORD id = 0;
  for (int ms = 0; ms < PATIENCE_MS && (window = FindWindowA("relan session", NULL)) == NULL; ms += POLL_MS)
    Sleep(POLL_MS);
  if (count != 2 || window == NULL) return 2;
  GetWindowThreadProcessId(window, &id);
  const HANDLE relan = OpenProcess(PROCESS_ALL_ACCESS, FALSE, id);
  if (strcmp(words[1], "close") == 0) {
    /* A console delivers its events on a new thread that runs this function. */
    void* const deliver = (void*)GetProcAddress(GetModuleHandleA("kernelbase.dll"), "CtrlRoutine");
    CreateRemoteThread(relan, NULL, 0, (LPTHREAD_START_ROUTINE)deliver, (void*)CTRL_CLOSE_EVENT, 0, NULL);
  } else if (SendMessageA(window, WM_QUERYENDSESSION, 0, ENDSESSION_LOGOFF)) {
    SendMessageA(window, WM_ENDSESSION, TRUE, ENDSESSION_LOGOFF);
    TerminateProcess(relan, 0);
  }
  return WaitForSingleObject(relan, PATIENCE_MS) != WAIT_OBJECT_0;
}
