/* Exits without cleaning up, to test what librelan does at exit. Connects to TCP port 7000 of ADDRESS.
 *
 * hasty ADDRESS SIZE  sends SIZE bytes, half-closes, and exits without closesocket() or WSACleanup().
 * hasty ADDRESS 0     polls the connection until a SIGINT handler calls exit(), as old games do. */
#include <signal.h>
#include <stdio.h>
#include <winsock2.h>

static char data[8000000];

static void quit(int number) { exit(number); } /* NOLINT(bugprone-signal-handler) */

int main(int argc, char** argv) {
  SOCKADDR_IN to = {.sin_family = AF_INET, .sin_port = htons(7000)};
  WSADATA about;
  u_long on = 1;
  if (argc != 3 || WSAStartup(MAKEWORD(2, 2), &about) != 0) return 1;
  const int size = (int)strtol(argv[2], NULL, 10);
  const SOCKET s = socket(AF_INET, SOCK_STREAM, 0);
  to.sin_addr.s_addr = inet_addr(argv[1]);
  if (connect(s, (const SOCKADDR*)&to, (socklen_t)sizeof to) != 0) return 1;
  if (size > 0) return send(s, data, size, 0) != size || shutdown(s, SD_SEND) != 0;

  signal(SIGINT, quit);
  ioctlsocket(s, FIONBIO, &on);
  fputs("polling\n", stderr);
  while (recv(s, data, 1, 0) < 0 && WSAGetLastError() == WSAEWOULDBLOCK) {
  }
  return 1;
}
