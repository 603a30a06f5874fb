/* The ways in which modern.c starts a program:
 *
 *   plain, user, token, logon   CreateProcess(), and its forms AsUser, WithToken and WithLogon
 *   open, runas                 ShellExecuteEx() with that verb
 *   closed                      with a DACL that denies everyone access to the child
 *   bare                        with an empty environment
 *   overlay                     with overlay.dll, as Steam starts a launch option */
#include "modern.h"
/* Needs the Windows headers above. */
#include <shellapi.h>

static int exit_code_of(HANDLE process) {
  DWORD code = STILL_ACTIVE;
  WaitForSingleObject(process, 60000);
  GetExitCodeProcess(process, &code);
  return (int)code;
}

static void add_overlay(HANDLE process) {
  char path[MAX_PATH] = "";
  GetModuleFileNameA(NULL, path, sizeof path - 20);
  lstrcpyA(strrchr(path, '\\'), "\\overlay.dll");
  void* remote = VirtualAllocEx(process, NULL, sizeof path, MEM_COMMIT, PAGE_READWRITE);
  WriteProcessMemory(process, remote, path, sizeof path, NULL);
  void* load = (void*)GetProcAddress(GetModuleHandleA("kernel32"), "LoadLibraryA");
  WaitForSingleObject(CreateRemoteThread(process, NULL, 0, load, remote, 0, NULL), 60000);
}

static BOOL create(const char* how, wchar_t* line, PROCESS_INFORMATION* made) {
  STARTUPINFOW startup = {.cb = sizeof startup};
  HANDLE token = NULL;
  OpenProcessToken(GetCurrentProcess(), TOKEN_ALL_ACCESS, &token);
  if (strcmp(how, "user") == 0)
    return CreateProcessAsUserW(token, NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, made);
  if (strcmp(how, "token") == 0)
    return CreateProcessWithTokenW(token, 0, NULL, line, 0, NULL, NULL, &startup, made);
  if (strcmp(how, "logon") == 0)
    return CreateProcessWithLogonW(L"guest", L".", L"", 0, NULL, line, 0, NULL, NULL, &startup, made);
  ACL empty;
  SECURITY_DESCRIPTOR rules;
  InitializeAcl(&empty, sizeof empty, ACL_REVISION);
  InitializeSecurityDescriptor(&rules, SECURITY_DESCRIPTOR_REVISION);
  SetSecurityDescriptorDacl(&rules, TRUE, &empty, FALSE);
  SECURITY_ATTRIBUTES attributes = {sizeof attributes, strcmp(how, "closed") == 0 ? &rules : NULL};
  char environment[] = "BARE=1\0";
  if (!CreateProcessW(NULL, line, &attributes, &attributes, TRUE, CREATE_SUSPENDED,
                      strcmp(how, "bare") == 0 ? environment : NULL, NULL, &startup, made))
    return FALSE;
  if (strcmp(how, "overlay") == 0) add_overlay(made->hProcess);
  return ResumeThread(made->hThread) == 1;
}

int start_program(const char* how, const char* program, const char* arguments) {
  if (strcmp(how, "open") == 0 || strcmp(how, "runas") == 0) {
    SHELLEXECUTEINFOA request = {
        sizeof request, SEE_MASK_NOCLOSEPROCESS | SEE_MASK_NO_CONSOLE | SEE_MASK_FLAG_NO_UI,
        NULL,           how,
        program,        arguments};
    return ShellExecuteExA(&request) ? exit_code_of(request.hProcess) : -1;
  }
  wchar_t line[1024];
  PROCESS_INFORMATION made;
  wsprintfW(line, L"\"%hs\" %hs", program, arguments);
  return create(how, line, &made) ? exit_code_of(made.hProcess) : -1;
}
