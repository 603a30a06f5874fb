/* A fake game that uses only WinSock 2. It runs the commands in its arguments, and prints the results:
 *
 *   where                  its host name, and whether use_library() works
 *   about                  its working folder, SteamAppId and SystemRoot
 *   stay                   waits for the end of standard input
 *   deny                   denies everyone access to its process and thread
 *   tcp HOST PORT          sends a line, and prints the answer's size and its own address
 *   udp HOST PORT COUNT MS sends datagrams one by one, waits that long for each echo, and prints the round
 * trips flood                  sends itself more datagrams than a socket holds delayed                calls a
 * delay-loaded gethostname() before and after loading winmm.dll ordinals               looks up wsock32.dll's
 * rare ordinals, and calls rcmd() box                    waits for relan's message box, prints its text and
 * closes it start HOW PROGRAM ARGUMENTS   see modern_starts.c exit CODE */
#include "modern.h"
/* Needs the Windows headers above. */
#include <aclapi.h>

static int number_in(const char* text) { return (int)strtol(text, NULL, 10); }

static void start_winsock(void) {
  WSADATA data;
  WSAStartup(MAKEWORD(2, 2), &data);
}

static int where(char** words) {
  char name[100] = "no network";
  (void)words;
  start_winsock();
  gethostname(name, sizeof name);
  return printf("on %s, library %d\n", name, use_library());
}

static int about(char** words) {
  char folder[MAX_PATH] = "";
  (void)words;
  GetCurrentDirectoryA(sizeof folder, folder);
  return printf("folder %s, app %s, root %s\n", folder, getenv("SteamAppId"), getenv("SystemRoot"));
}

static int stay(char** words) {
  (void)words;
  while (getchar() != EOF) {
  }
  return 0;
}

static int deny(char** words) {
  ACL empty;
  (void)words;
  InitializeAcl(&empty, sizeof empty, ACL_REVISION);
  SetSecurityInfo(GetCurrentProcess(), SE_KERNEL_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, &empty, NULL);
  SetSecurityInfo(GetCurrentThread(), SE_KERNEL_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, &empty, NULL);
  return printf("denied %d\n", OpenProcess(PROCESS_DUP_HANDLE, FALSE, GetCurrentProcessId()) == NULL);
}

/* Returns INVALID_SOCKET after printing the error. */
static SOCKET connect_to(int type, char** words) {
  start_winsock();
  const struct hostent* host = gethostbyname(words[0]);
  if (host != NULL) {
    const struct sockaddr_in to = {AF_INET, htons(number_in(words[1])), *(struct in_addr*)host->h_addr};
    const SOCKET own = socket(AF_INET, type, 0);
    if (connect(own, (const struct sockaddr*)&to, sizeof to) == 0) return own;
  }
  printf("%s:%s gave error %d\n", words[0], words[1], WSAGetLastError());
  return INVALID_SOCKET;
}

static int tcp(char** words) {
  static char data[1 << 20];
  const SOCKET own = connect_to(SOCK_STREAM, words);
  if (own == INVALID_SOCKET) return 0;
  struct sockaddr_in address;
  int size = sizeof address;
  getsockname(own, (struct sockaddr*)&address, &size);
  send(own, "hello\n", 6, 0);
  int total = 0;
  while ((size = recv(own, data, sizeof data, 0)) > 0) total += size;
  return printf("%s:%s sent %d bytes to %s\n", words[0], words[1], total, inet_ntoa(address.sin_addr));
}

static int udp(char** words) {
  const SOCKET own = connect_to(SOCK_DGRAM, words);
  const DWORD timeout = number_in(words[3]);
  if (own == INVALID_SOCKET) return 0;
  setsockopt(own, SOL_SOCKET, SO_RCVTIMEO, (const char*)&timeout, sizeof timeout);
  printf("round trips:");
  for (int i = 0; i < number_in(words[2]); i++) {
    LARGE_INTEGER start;
    LARGE_INTEGER end;
    LARGE_INTEGER rate;
    int number = i;
    QueryPerformanceFrequency(&rate);
    QueryPerformanceCounter(&start);
    send(own, (const char*)&number, sizeof number, 0);
    if (recv(own, (char*)&number, sizeof number, 0) < 0 || number != i) continue;
    QueryPerformanceCounter(&end);
    printf(" %d", (int)(1000 * (end.QuadPart - start.QuadPart) / rate.QuadPart));
  }
  return printf("\n");
}

static int flood(char** words) {
  static const char data[60000];
  const struct sockaddr_in address = {AF_INET, htons(4000), {{{127, 0, 0, 1}}}};
  (void)words;
  start_winsock();
  const SOCKET own = socket(AF_INET, SOCK_DGRAM, 0);
  if (bind(own, (const struct sockaddr*)&address, sizeof address) != 0) return 0;
  for (int i = 0; i < 30; i++)
    sendto(own, data, sizeof data, 0, (const struct sockaddr*)&address, sizeof address);
  return printf("flooded\n");
}

/* GNU ld leaves delay-loaded imports out of the program's header, so this function makes its own table. */
static int delayed(char** words) {
  static int(WINAPI* volatile slots[2])(char*, int);
  static IMAGE_DELAYLOAD_DESCRIPTOR table[2];
  char* const base = (char*)GetModuleHandleA(NULL);
  IMAGE_NT_HEADERS* header = (IMAGE_NT_HEADERS*)(base + ((IMAGE_DOS_HEADER*)base)->e_lfanew);
  char before[100] = "";
  char after[100] = "";
  DWORD protection = 0;
  (void)words;
  slots[0] = (int(WINAPI*)(char*, int))(void*)GetProcAddress(GetModuleHandleA("ws2_32"), "gethostname");
  table[0] = (IMAGE_DELAYLOAD_DESCRIPTOR){{1}, (const char*)"ws2_32.dll" - base, 0, (char*)slots - base};
  VirtualProtect(header, sizeof *header, PAGE_READWRITE, &protection);
  header->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT] =
      (IMAGE_DATA_DIRECTORY){(char*)table - base, sizeof table};
  start_winsock();
  slots[0](before, sizeof before);
  LoadLibraryA("winmm.dll");
  /* The compiler may have kept the address of Windows' WSAStartup() in a register. */
  WSADATA data;
  ((int(WINAPI*)(WORD, WSADATA*))(void*)GetProcAddress(GetModuleHandleA("ws2_32"), "WSAStartup"))(2, &data);
  slots[0](after, sizeof after);
  return printf("first %s, then %s\n", before, after);
}

static int ordinals(char** words) {
  static const int rare[] = {24,   500,  1000, 1005, 1100, 1101, 1102, 1103,
                             1104, 1105, 1106, 1108, 1115, 1116, 1130};
  HMODULE dll = LoadLibraryA("wsock32.dll");
  (void)words;
  for (size_t i = 0; i < sizeof rare / sizeof *rare; i++) {
    if (GetProcAddress(dll, MAKEINTRESOURCEA(rare[i])) == NULL) printf("%d is missing\n", rare[i]);
  }
  int(WINAPI * call)(void*, int, void*, void*, void*, void*) =
      (void*)GetProcAddress(dll, MAKEINTRESOURCEA(1102));
  return printf("rcmd gave %d\n", call(NULL, 0, NULL, NULL, NULL, NULL));
}

static BOOL CALLBACK print_text(HWND window, LPARAM unused) {
  char text[1000] = "";
  (void)unused;
  SendMessageA(window, WM_GETTEXT, sizeof text, (LPARAM)text);
  return printf("%s\n", text) > 0;
}

static int box(char** words) {
  (void)words;
  for (int tries = 0; tries < 600; tries++, Sleep(100)) {
    HWND window = FindWindowA(NULL, "relan");
    if (window == NULL || !IsWindowVisible(window)) continue;
    EnumChildWindows(window, print_text, 0);
    return PostMessageA(window, WM_CLOSE, 0, 0);
  }
  return 0;
}

static int start(char** words) {
  return printf("%s gave %d\n", words[0], start_program(words[0], words[1], words[2]));
}

static int end(char** words) { exit(number_in(words[0])); }

int main(int count, char** words) {
  static const struct {
    const char* name;
    int (*run)(char**);
    int arguments;
  } commands[] = {{"where", where, 0}, {"about", about, 0},       {"stay", stay, 0},
                  {"deny", deny, 0},   {"tcp", tcp, 2},           {"udp", udp, 4},
                  {"flood", flood, 0}, {"delayed", delayed, 0},   {"box", box, 0},
                  {"start", start, 3}, {"ordinals", ordinals, 0}, {"exit", end, 1}};
  for (int at = 1; at < count; at++) {
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
      if (strcmp(words[at], commands[i].name) != 0) continue;
      commands[i].run(words + at + 1);
      (void)fflush(stdout);
      at += commands[i].arguments;
      break;
    }
  }
  return 0;
}
