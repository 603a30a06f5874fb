/* Imitates an overlay such as Steam's. In the program that loads it, CreateProcessW() also runs a thread in
 * the suspended child, which makes Windows load the child's DLLs. The DLL also removes SystemRoot from that
 * program, since Wine gives the variable to each new process. */
#include <stdio.h>
#include <windows.h>

static BOOL WINAPI create(LPCWSTR path, LPWSTR line, SECURITY_ATTRIBUTES* process,
                          SECURITY_ATTRIBUTES* thread, BOOL inherit, DWORD flags, void* environment,
                          LPCWSTR folder, STARTUPINFOW* startup, PROCESS_INFORMATION* made) {
  if (!CreateProcessW(path, line, process, thread, inherit, flags, environment, folder, startup, made))
    return FALSE;
  char root[MAX_PATH] = "";
  GetEnvironmentVariableA("SystemRoot", root, sizeof root);
  BOOL is_32_bit = FALSE;
  IsWow64Process(made->hProcess, &is_32_bit);
  void* code = VirtualAllocEx(made->hProcess, NULL, 3, MEM_COMMIT, PAGE_EXECUTE_READWRITE);
  WriteProcessMemory(made->hProcess, code, is_32_bit ? "\xC2\x04\x00" : "\xC3\x00\x00", 3, NULL); /* ret */
  if (WaitForSingleObject(CreateRemoteThread(made->hProcess, NULL, 0, code, NULL, 0, NULL), 60000) ==
      WAIT_OBJECT_0)
    printf("the overlay is in, root %s\n", root);
  (void)fflush(stdout);
  return TRUE;
}

BOOL WINAPI DllMain(HINSTANCE own, DWORD reason, void* reserved) {
  (void)own, (void)reserved;
  if (reason != DLL_PROCESS_ATTACH) return TRUE;
  SetEnvironmentVariableA("SystemRoot", NULL);
  char* const base = (char*)GetModuleHandleA(NULL);
  const IMAGE_NT_HEADERS* header = (IMAGE_NT_HEADERS*)(base + ((IMAGE_DOS_HEADER*)base)->e_lfanew);
  const IMAGE_DATA_DIRECTORY table = header->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
  void** const slots = (void**)(base + table.VirtualAddress);
  DWORD protection = 0;
  VirtualProtect((void*)slots, table.Size, PAGE_READWRITE, &protection);
  for (size_t i = 0; i < table.Size / sizeof *slots; i++) {
    if (slots[i] == (void*)GetProcAddress(GetModuleHandleA("kernel32"), "CreateProcessW"))
      slots[i] = (void*)create;
  }
  return TRUE;
}
