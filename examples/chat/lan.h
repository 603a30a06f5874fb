/* The chat's sockets: UDP and TCP, or IPX and SPX. WinSock makes the two families nearly alike. */
#ifndef LAN_H
#define LAN_H

#include <winsock2.h>
#include <wsipx.h>

typedef union {
  SOCKADDR any;
  SOCKADDR_IN ip;
  SOCKADDR_IPX ipx;
} Address;

typedef struct {
  int family;
  int address_size;
  struct {
    const char* name;
    int protocol;
    u_short port; /* IPX calls it a socket number */
  } datagram, stream;
} Lan;

extern const Lan LAN_IP;
extern const Lan LAN_IPX;

Address lan_everyone(const Lan* lan, u_short port);
int lan_same_machine(const Address* a, const Address* b);

/* Open a datagram socket and a listening socket. On failure, both print the reason and return INVALID_SOCKET.
 */
SOCKET lan_open_datagrams(const Lan* lan, u_short port);
SOCKET lan_open_listener(const Lan* lan);

/* Waits up to `ms` for either socket to become readable, and returns that socket or INVALID_SOCKET. If both
 * are readable, returns `first`. `second` may be INVALID_SOCKET. */
SOCKET lan_wait(SOCKET first, SOCKET second, int ms);

/* Sends one packet over a new connection. Returns 0 on failure. */
int lan_deliver(const Lan* lan, const Address* to, const char* bytes, int size);

/* Reads until the end of the stream and returns the size, or -1 if the data is too large or takes too long.
 */
int lan_read_all(SOCKET connection, char* bytes, int capacity);

/* Returns a copy of `address` with another port. */
Address lan_with_port(const Address* address, u_short port);

#endif
