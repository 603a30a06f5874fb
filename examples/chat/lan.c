#include "lan.h"

#include <string.h>
#include <windows.h>

#include "chat.h"
#include "packet.h"

const Lan LAN_IP = {
    AF_INET, sizeof(SOCKADDR_IN), {"udp", IPPROTO_UDP, CHAT_PORT}, {"tcp", IPPROTO_TCP, CHAT_PORT}};

/* IPX and SPX share one space of socket numbers, so they need different numbers. */
const Lan LAN_IPX = {
    AF_IPX, sizeof(SOCKADDR_IPX), {"ipx", NSPROTO_IPX, 0x7345}, {"spx", NSPROTO_SPX, 0x7346}};

Address lan_with_port(const Address* address, u_short port) {
  Address result = *address;
  if (result.any.sa_family == AF_IPX) {
    result.ipx.sa_socket = htons(port);
  } else {
    result.ip.sin_port = htons(port);
  }
  return result;
}

/* In both families, an address of zeros means this machine. */
static Address here(const Lan* lan, u_short port) {
  Address address;
  ZeroMemory(&address, sizeof address);
  address.any.sa_family = (u_short)lan->family;
  return lan_with_port(&address, port);
}

Address lan_everyone(const Lan* lan, u_short port) {
  Address address = here(lan, port);
  if (lan->family == AF_IPX) {
    memset(address.ipx.sa_nodenum, 0xFF, sizeof address.ipx.sa_nodenum);
  } else {
    address.ip.sin_addr.s_addr = htonl(INADDR_BROADCAST);
  }
  return address;
}

int lan_same_machine(const Address* a, const Address* b) {
  if (a->any.sa_family == AF_IPX) {
    return memcmp(a->ipx.sa_nodenum, b->ipx.sa_nodenum, sizeof a->ipx.sa_nodenum) == 0;
  }
  return a->ip.sin_addr.s_addr == b->ip.sin_addr.s_addr;
}

static SOCKET fail(SOCKET s, const char* protocol, u_short port) {
  const int error = WSAGetLastError();
  const char* hint = "";
  if (error == WSAEADDRINUSE) hint = ". Is another chat running on this machine?";
  if (error == WSAEAFNOSUPPORT) hint = ". This machine lacks that protocol.";
  console_printf("! cannot open %s port %d: WinSock error %d%s", protocol, port, error, hint);
  if (s != INVALID_SOCKET) closesocket(s);
  return INVALID_SOCKET;
}

SOCKET lan_open_datagrams(const Lan* lan, u_short port) {
  const Address address = here(lan, port);
  const BOOL yes = TRUE;
  const SOCKET s = socket(lan->family, SOCK_DGRAM, lan->datagram.protocol);
  if (s == INVALID_SOCKET || setsockopt(s, SOL_SOCKET, SO_BROADCAST, (const char*)&yes, sizeof yes) != 0 ||
      bind(s, &address.any, lan->address_size) != 0) {
    return fail(s, lan->datagram.name, port);
  }
  return s;
}

SOCKET lan_open_listener(const Lan* lan) {
  const Address address = here(lan, lan->stream.port);
  const SOCKET s = socket(lan->family, SOCK_STREAM, lan->stream.protocol);
  if (s == INVALID_SOCKET || bind(s, &address.any, lan->address_size) != 0 || listen(s, SOMAXCONN) != 0) {
    return fail(s, lan->stream.name, lan->stream.port);
  }
  return s;
}

SOCKET lan_wait(SOCKET first, SOCKET second, int ms) {
  struct timeval timeout = {ms / 1000, ms % 1000 * 1000L};
  fd_set readable;
  FD_ZERO(&readable);
  FD_SET(first, &readable);
  if (second != INVALID_SOCKET) FD_SET(second, &readable);

  const int count = select(0, &readable, NULL, NULL, &timeout);
  if (count == SOCKET_ERROR) Sleep((DWORD)ms); /* otherwise the caller's loop would spin */
  if (count <= 0) return INVALID_SOCKET;
  return FD_ISSET(first, &readable) ? first : second;
}

int lan_read_all(SOCKET connection, char* bytes, int capacity) {
  const DWORD start = GetTickCount();
  for (int size = 0; size < capacity;) {
    const DWORD spent = GetTickCount() - start;
    if (spent >= STREAM_MS) break;
    if (lan_wait(connection, INVALID_SOCKET, (int)(STREAM_MS - spent)) == INVALID_SOCKET) break;
    const int got = recv(connection, bytes + size, capacity - size, 0);
    if (got == 0) return size;
    if (got == SOCKET_ERROR) break;
    size += got;
  }
  return -1;
}

int lan_deliver(const Lan* lan, const Address* to, const char* bytes, int size) {
  const Address address = lan_with_port(to, lan->stream.port);
  const SOCKET s = socket(lan->family, SOCK_STREAM, lan->stream.protocol);
  if (s == INVALID_SOCKET) return 0;

  const int sent = connect(s, &address.any, lan->address_size) == 0 && send(s, bytes, size, 0) == size;
  if (sent) {
    /* The peer closes the connection after printing the line. Wait for that, or a goodbye could overtake the
     * line. */
    shutdown(s, SD_SEND);
    lan_wait(s, INVALID_SOCKET, STREAM_MS);
  }
  closesocket(s);
  return sent;
}
