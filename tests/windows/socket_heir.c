/* Accepts connections on port 4000 over IPv6, and hands each to a child process, which answers the peer.
 * The first child inherits the socket, the second gets it from WSADuplicateSocket(), and the third from
 * DuplicateHandle(). The parent closes its own handle before the child runs. */
#include <stdio.h>
#include <stdlib.h>
#include <winsock2.h>
#include <ws2tcpip.h>

static int run_child(const char* way, SOCKET s) {
  WSAPROTOCOL_INFOA info;
  char line[100];
  DWORD size = 0;
  if (strcmp(way, "inherited") != 0 &&
      !ReadFile(GetStdHandle(STD_INPUT_HANDLE), &info, sizeof info, &size, NULL))
    return 1;
  if (strcmp(way, "shared") == 0)
    s = WSASocketA(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, &info, 0, 0);
  if (strcmp(way, "duplicated") == 0) s = info.dwProviderReserved;
  if (!ReadFile((HANDLE)s, line, sizeof line, &size, NULL)) return 2;
  return send(s, way, (int)strlen(way), 0) > 0 && WriteFile((HANDLE)s, line, size, &size, NULL) &&
                 CloseHandle((HANDLE)s)
             ? 0
             : 3;
}

static int hand_over(const char* program, const char* way, SOCKET s) {
  SECURITY_ATTRIBUTES inheritable = {sizeof inheritable, NULL, TRUE};
  STARTUPINFOA startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
  PROCESS_INFORMATION child;
  WSAPROTOCOL_INFOA info = {0};
  HANDLE pipe = NULL;
  HANDLE copy = NULL;
  DWORD status = 1;
  char line[600];
  CreatePipe(&startup.hStdInput, &pipe, &inheritable, 0);
  if (strcmp(way, "inherited") != 0) SetHandleInformation((HANDLE)s, HANDLE_FLAG_INHERIT, 0);
  (void)snprintf(line, sizeof line, "\"%s\" %s %u", program, way, (unsigned)s);
  if (!CreateProcessA(NULL, line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &startup, &child)) return 1;
  if (strcmp(way, "shared") == 0) WSADuplicateSocketA(s, child.dwProcessId, &info);
  if (strcmp(way, "duplicated") == 0 &&
      DuplicateHandle(GetCurrentProcess(), (HANDLE)s, child.hProcess, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS))
    info.dwProviderReserved = (DWORD)(ULONG_PTR)copy;
  closesocket(s);
  WriteFile(pipe, &info, sizeof info, &status, NULL);
  ResumeThread(child.hThread);
  WaitForSingleObject(child.hProcess, 60000);
  GetExitCodeProcess(child.hProcess, &status);
  return (int)status;
}

int main(int count, char** words) {
  static const char* const ways[] = {"inherited", "shared", "duplicated"};
  const SOCKADDR_IN6 name = {.sin6_family = AF_INET6, .sin6_port = htons(4000)};
  WSADATA data;
  WSAStartup(MAKEWORD(2, 2), &data);
  if (count == 3) return run_child(words[1], strtoul(words[2], NULL, 10));
  const SOCKET listening = socket(AF_INET6, SOCK_STREAM, 0);
  if (count != 2 || bind(listening, (const SOCKADDR*)&name, sizeof name) != 0 || listen(listening, 5) != 0)
    return 1;
  puts("listening");
  (void)fflush(stdout);
  int status = 0;
  for (int i = 0; i < 3 && status == 0; i++)
    status = hand_over(words[1], ways[i], accept(listening, NULL, NULL));
  return status;
}
