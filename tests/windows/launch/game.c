/* A fake game that runs the commands in its arguments and prints the results:
 *
 *   where            host name and address through WinSock 1 by ordinal, and whether its options work
 *   late             the same through a DLL that it loads, and through GetProcAddress()
 *   words ...        prints the command line and each argument
 *   start LINE       runs LINE and waits. "shell LINE" does the same through the C runtime
 *   leave LINE       runs LINE and exits at once
 *   call PORT        sends its host name to that UDP port of alice, and crashes when an answer comes
 *   exit CODE */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>
#include <winsock.h>

static void print(const char* label, const wchar_t* text) {
  char bytes[2000];
  WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, sizeof bytes, NULL, NULL);
  printf("%s [%s]\n", label, bytes);
}

static int where(void) {
  WSADATA data;
  char name[100];
  if (WSAStartup(MAKEWORD(1, 1), &data) != 0 || gethostname(name, sizeof name) != 0)
    return printf("no network: error %lu\n", GetLastError()) > 0;
  /* In WinSock 1 that option is 5, and 5 is nothing in WinSock 2. */
  const struct ip_mreq group = {{{{239, 1, 2, 3}}}};
  const int joined = setsockopt(socket(AF_INET, SOCK_DGRAM, 0), IPPROTO_IP, IP_ADD_MEMBERSHIP,
                                (const char*)&group, sizeof group);
  printf("%d-bit %s is %s, and joining gave %d\n", (int)(8 * sizeof(void*)), name,
         inet_ntoa(*(struct in_addr*)gethostbyname(name)->h_addr), joined);
  return 0;
}

static int late(void) {
  typedef int(WINAPI * GetName)(char*, int);
  char name[100] = "";
  char by_ordinal[100] = "";
  if (LoadLibraryA("plugin.dll") == NULL) return 1;
  ((GetName)(void*)GetProcAddress(LoadLibraryA("ws2_32"), "gethostname"))(name, sizeof name);
  ((GetName)(void*)GetProcAddress(LoadLibraryA("ws2_32"), MAKEINTRESOURCEA(57)))(by_ordinal,
                                                                                 sizeof by_ordinal);
  printf("looked up: %s %s\n", name, by_ordinal);
  return 0;
}

static int call(int port) {
  WSADATA data;
  char name[100];
  if (WSAStartup(MAKEWORD(1, 1), &data) != 0 || gethostname(name, sizeof name) != 0) return 1;
  const struct sockaddr_in alice = {AF_INET, htons((u_short)port),
                                    *(struct in_addr*)gethostbyname("alice")->h_addr};
  const SOCKET own = socket(AF_INET, SOCK_DGRAM, 0);
  sendto(own, name, (int)strlen(name), 0, (const struct sockaddr*)&alice, sizeof alice);
  if (recv(own, name, sizeof name, 0) < 0) return 2;
  SetErrorMode(SEM_NOGPFAULTERRORBOX);
  RaiseException(EXCEPTION_ACCESS_VIOLATION, 0, 0, NULL);
  return 3;
}

static int start(wchar_t* line, int waits) {
  STARTUPINFOW startup = {.cb = sizeof startup};
  PROCESS_INFORMATION made;
  wchar_t environment[] = L"BARE=1\0";
  DWORD code = 0;
  if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, CREATE_UNICODE_ENVIRONMENT, environment, NULL, &startup,
                      &made))
    return printf("not started: error %lu\n", GetLastError()) > 0;
  if (waits && WaitForSingleObject(made.hProcess, 60000) == WAIT_OBJECT_0)
    GetExitCodeProcess(made.hProcess, &code);
  return (int)code;
}

int wmain(int count, wchar_t** words) {
  const wchar_t* command = count > 1 ? words[1] : L"";
  if (wcscmp(command, L"where") == 0) {
    if (count > 2) Sleep(_wtoi(words[2]));
    return where();
  }
  if (wcscmp(command, L"late") == 0) return late();
  if (wcscmp(command, L"start") == 0) return start(words[2], 1);
  if (wcscmp(command, L"leave") == 0) return start(words[2], 0);
  if (wcscmp(command, L"shell") == 0) return _wsystem(words[2]);
  if (wcscmp(command, L"call") == 0) return call(_wtoi(words[2]));
  if (wcscmp(command, L"exit") == 0) return _wtoi(words[2]);
  print("line", GetCommandLineW());
  for (int i = 2; i < count; i++) print("word", words[i]);
  return 0;
}
