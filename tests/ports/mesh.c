/* mesh COUNT: discovers COUNT - 1 other instances the way the game Blur does, and prints their addresses.
 * Runs until the end of standard input.
 *
 * Each instance broadcasts on UDP port 50001, and answers every broadcast with a packet to the sender's port
 * 3074. Each packet carries the sender's own address, which must match the packet's source address.
 * librelan's switches (environment variables) have the prefix BLUR_ here. */
#include <stdio.h>
#include <stdlib.h>
#include <winsock2.h>

enum { DISCOVERY_PORT = 50001, GAME_PORT = 3074, PAUSE_MS = 100 };

static u_long own_address;
static long missing;

static SOCKADDR_IN endpoint(u_long address, u_short port) {
  SOCKADDR_IN name = {.sin_family = AF_INET, .sin_port = htons(port)};
  name.sin_addr.s_addr = address;
  return name;
}

static void give_up(const char* what) {
  printf("%s failed: error %d\n", what, WSAGetLastError());
  exit(1);
}

static SOCKET open_port(u_short port) {
  const SOCKET s = socket(AF_INET, SOCK_DGRAM, 0);
  const SOCKADDR_IN name = endpoint(own_address, port);
  const BOOL on = TRUE;
  if (s == INVALID_SOCKET) give_up("socket");
  if (bind(s, (const SOCKADDR*)&name, sizeof name) != 0) give_up("bind");
  setsockopt(s, SOL_SOCKET, SO_BROADCAST, (const char*)&on, sizeof on);
  return s;
}

static void tell(SOCKET s, u_long address, u_short port) {
  const SOCKADDR_IN to = endpoint(address, port);
  if (sendto(s, (const char*)&own_address, sizeof own_address, 0, (const SOCKADDR*)&to, sizeof to) < 0)
    give_up("sendto");
}

static u_long hear(SOCKET s, u_short port) {
  SOCKADDR_IN from;
  int size = sizeof from;
  u_long claimed = 0;
  if (recvfrom(s, (char*)&claimed, sizeof claimed, 0, (SOCKADDR*)&from, &size) < 0) give_up("recvfrom");
  if (from.sin_addr.s_addr != claimed || from.sin_port != htons(port)) give_up("the sender's address");
  return claimed;
}

static void meet(u_long address) {
  static char met[256];
  char* known = &met[ntohl(address) & 0xFF];
  if (address == own_address || *known) return;
  *known = 1;
  printf("met %s\n%s", inet_ntoa(endpoint(address, 0).sin_addr), --missing == 0 ? "all here\n" : "");
}

static DWORD WINAPI play(LPVOID unused) {
  const SOCKET discovery = open_port(DISCOVERY_PORT);
  const SOCKET game = open_port(GAME_PORT);
  const struct timeval pause = {0, PAUSE_MS * 1000L};
  DWORD last_call = GetTickCount() - PAUSE_MS;
  (void)unused;
  for (;;) {
    fd_set ready;
    if (missing > 0 && GetTickCount() - last_call >= PAUSE_MS) {
      last_call = GetTickCount();
      tell(discovery, INADDR_BROADCAST, DISCOVERY_PORT);
    }
    FD_ZERO(&ready);
    FD_SET(discovery, &ready);
    FD_SET(game, &ready);
    if (select(0, &ready, NULL, NULL, &pause) < 0) give_up("select");
    if (FD_ISSET(discovery, &ready)) tell(game, hear(discovery, DISCOVERY_PORT), GAME_PORT);
    if (FD_ISSET(game, &ready)) meet(hear(game, GAME_PORT));
  }
  return 0;
}

int main(int argc, char** argv) {
  const relan_host_options options = {.size = sizeof options, .prefix = "BLUR_"};
  relan_host* host = relan_host_create(&options);
  WSADATA data;
  setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
  if (host == NULL || argc != 2) {
    printf("%s\n", host == NULL ? relan_error() : "Usage: mesh COUNT");
    return 2;
  }
  missing = strtol(argv[1], NULL, 10) - 1;
  relan_host_set_default(host);
  if (WSAStartup(MAKEWORD(2, 2), &data) != 0) give_up("WSAStartup");
  const HOSTENT* own = gethostbyname("");
  if (own == NULL) give_up("gethostbyname");
  memcpy(&own_address, own->h_addr, sizeof own_address);
  printf("I am %s\n", inet_ntoa(endpoint(own_address, 0).sin_addr));
  HANDLE thread = CreateThread(NULL, 0, play, NULL, 0, NULL);
  while (thread != NULL && getchar() != EOF) {
  }
  return thread == NULL;
}
