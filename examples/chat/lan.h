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

/* Both give INVALID_SOCKET if they fail, and have then printed why. */
SOCKET lan_open_datagrams(const Lan* lan, u_short port);
SOCKET lan_open_listener(const Lan* lan);

/* Gives whichever becomes readable in time, or INVALID_SOCKET. If both are, it gives the first. The second
 * may be INVALID_SOCKET. */
SOCKET lan_wait(SOCKET first, SOCKET second, int ms);

/* Carries one packet to a machine on a connection of its own. Gives 0 if there was no getting through. */
int lan_deliver(const Lan* lan, const Address* to, const char* bytes, int size);

/* Reads a connection to its end, and gives the size. It gives -1 if that is too large or takes too long. */
int lan_read_all(SOCKET connection, char* bytes, int capacity);

/* Gives the same machine's address with another port. */
Address lan_with_port(const Address* address, u_short port);

#endif
