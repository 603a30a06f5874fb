/* Who is here, and how to reach them. It prints who joins and leaves. Any thread may call it. */
#ifndef PEERS_H
#define PEERS_H

#include "lan.h"
#include "packet.h"

typedef enum { ROUTE_UNKNOWN, ROUTE_DATAGRAM, ROUTE_STREAM } Route;

typedef struct {
  Address address; /* of its datagram socket */
  char name[MAX_NAME + 1];
  Route route;
  int probes;  /* sent so far */
  DWORD heard; /* when, by GetTickCount() */
} Peer;

void peers_init(void);
void peers_free(void);

void peers_heard(const Address* address, const char* name);
void peers_answered(const Address* address);
void peers_left(const Address* address);

/* Call it every TICK_MS. It forgets the silent, gives up on probes, and counts one more for each peer whose
 * route is still unknown. */
void peers_tick(void);

/* Fills an array of MAX_PEERS and gives the count. With a copy, nobody holds the lock while blocking. */
int peers_copy(Peer* copy);

#endif
