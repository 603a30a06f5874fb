#include "peers.h"

#include <string.h>
#include <windows.h>

#include "chat.h"

static CRITICAL_SECTION lock;
static Peer peers[MAX_PEERS];
static int count;

void peers_init(void) {
  InitializeCriticalSection(&lock);
  count = 0;
}

void peers_free(void) { DeleteCriticalSection(&lock); }

/* The caller of the next three functions must hold the lock. */

static Peer* find(const Address* address) {
  for (int i = 0; i < count; i++) {
    if (lan_same_machine(&peers[i].address, address)) return &peers[i];
  }
  return NULL;
}

static Peer* add(const Address* address, const char* name) {
  if (count == MAX_PEERS) return NULL;
  Peer* peer = &peers[count++];
  ZeroMemory(peer, sizeof *peer);
  peer->address = *address;
  copy_printable(peer->name, name, MAX_NAME);
  console_printf("* %s joined", peer->name);
  return peer;
}

static void forget(Peer* peer) {
  console_printf("* %s left", peer->name);
  *peer = peers[--count];
}

void peers_heard(const Address* address, const char* name) {
  EnterCriticalSection(&lock);
  Peer* peer = find(address);
  if (peer != NULL && strcmp(peer->name, name) != 0) {
    forget(peer); /* another peer now has this address */
    peer = NULL;
  }
  if (peer == NULL) peer = add(address, name);
  if (peer != NULL) peer->heard = GetTickCount();
  LeaveCriticalSection(&lock);
}

void peers_answered(const Address* address) {
  EnterCriticalSection(&lock);
  Peer* peer = find(address);
  if (peer != NULL) peer->route = ROUTE_DATAGRAM;
  LeaveCriticalSection(&lock);
}

void peers_left(const Address* address) {
  EnterCriticalSection(&lock);
  Peer* peer = find(address);
  if (peer != NULL) forget(peer);
  LeaveCriticalSection(&lock);
}

void peers_tick(void) {
  EnterCriticalSection(&lock);
  for (int i = count - 1; i >= 0; i--) {
    Peer* peer = &peers[i];
    if (peer->route == ROUTE_UNKNOWN && peer->probes++ == MAX_PROBES) peer->route = ROUTE_STREAM;
    if (GetTickCount() - peer->heard > SILENCE_MS) forget(peer);
  }
  LeaveCriticalSection(&lock);
}

int peers_copy(Peer* copy) {
  EnterCriticalSection(&lock);
  const int copied = count;
  CopyMemory(copy, peers, (size_t)count * sizeof *peers);
  LeaveCriticalSection(&lock);
  return copied;
}
