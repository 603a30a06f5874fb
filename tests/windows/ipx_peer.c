/* Broadcasts to IPX socket 0x4545 until a peer echoes the packet, then exchanges a second packet. */
#include <stdio.h>
#include <string.h>
#include <winsock.h>
/* Needs winsock.h. */
#include <wsipx.h>

static int exchange(SOCKET s, SOCKADDR_IPX* peer, const char* text) {
  char answer[100] = "";
  int size = sizeof *peer;
  for (int tries = 0; tries < 100; tries++) {
    sendto(s, text, (int)strlen(text), 0, (SOCKADDR*)peer, sizeof *peer);
    if (recvfrom(s, answer, sizeof answer - 1, 0, (SOCKADDR*)peer, &size) <= 0 || answer[1] != text[1])
      continue;
    const unsigned char* node = (unsigned char*)peer->sa_nodenum;
    printf("%s from node %02x%02x%02x%02x%02x%02x\n", answer, node[0], node[1], node[2], node[3], node[4],
           node[5]);
    return 1;
  }
  return 0;
}

int main(void) {
  WSADATA data;
  const int on = 1;
  const int patience_ms = 300;
  SOCKADDR_IPX peer = {AF_IPX, {0}, {-1, -1, -1, -1, -1, -1}, 0x4545};
  WSAStartup(MAKEWORD(1, 1), &data);
  const SOCKET s = socket(AF_IPX, SOCK_DGRAM, NSPROTO_IPX + 4);
  setsockopt(s, SOL_SOCKET, SO_BROADCAST, (const char*)&on, sizeof on);
  setsockopt(s, SOL_SOCKET, SO_RCVTIMEO, (const char*)&patience_ms, sizeof patience_ms);
  return exchange(s, &peer, "anyone there") && exchange(s, &peer, "good, only you") ? 0 : 1;
}
