/* The list of peers and the route to each. Prints a line when a peer joins or leaves. Thread-safe. */
#ifndef PEERS_H
#define PEERS_H

#include "lan.h"
#include "packet.h"

typedef enum { ROUTE_UNKNOWN, ROUTE_DATAGRAM, ROUTE_STREAM } Route;

typedef struct {
  Address address; /* the address of the peer's datagram socket */
  char name[MAX_NAME + 1];
  Route route;
  int probes;  /* sent so far */
  DWORD heard; /* GetTickCount() when the peer's last packet arrived */
} Peer;

void peers_init(void);
void peers_free(void);

void peers_heard(const Address* address, const char* name);
void peers_answered(const Address* address);
void peers_left(const Address* address);

/* Call this every TICK_MS. It removes silent peers, switches peers that answered no probe to ROUTE_STREAM,
 * and counts one more probe for each peer whose route is still unknown. */
void peers_tick(void);

/* Copies the peers to an array of MAX_PEERS and returns their number. Working on a copy lets the caller block
 * without holding the lock. */
int peers_copy(Peer* copy);

#endif
