/* The machine beneath <relan/winsock.h>: its network, and the switches that choose it.
 *
 * A port needs none of this. Its first WinSock call makes the default host from the RELAN_ switches. A port
 * that wants its own prefix makes the default host itself, and a test can make several.
 *
 * Threads: any thread, at any time. A socket stays with the host that made it, whichever thread uses it.
 */
#ifndef RELAN_HOST_H
#define RELAN_HOST_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relan_host relan_host;

/* Each switch is text, as in the environment. docs/porters/porting.md says what they mean. With no URL, the
 * network is the machine's own; in wasm or a simulation it is only loopback. */
typedef struct relan_host_options {
  uint32_t size;
  /* Such as "BLUR_": the player's BLUR_URL, BLUR_OFFLINE and so on replace the fields below. They come from
   * the environment, or in wasm from gasm.param. With NULL, nothing is read. */
  const char* prefix;
  const char* default_room; /* for switches that name a relay and no room. NULL is "lobby" */
  const char* url;          /* "wss://relay.example/room" */
  const char* name;         /* "alice": the host name in the room */
  const char* offline;      /* "1" */
  const char* portmap;      /* "3074=3174,50001=50101" */
  const char* adapter_ip;   /* "10.77.0.2" */
  const char* lansim;       /* "1" to "20" */
  const char* nettrace;     /* "1" or "2" */
  const char* netdrop;      /* "1" */
  const char* alias;        /* "lobby.example.com=alice,master.example.com=10.0.0.1" */
} relan_host_options;

/* Gives NULL if a switch is malformed, or there are 256 hosts. It joins its room at its first WSAStartup(),
 * and keeps the seat until it is destroyed or the program ends. */
RELAN_API relan_host* relan_host_create(const relan_host_options* options);

/* Closes its sockets. What they have queued is still sent, and then the seat is freed. */
RELAN_API int relan_host_destroy(relan_host* host);

/* Makes it the host of this thread, and of threads that this one creates. NULL goes back to the default. */
RELAN_API int relan_host_use(relan_host* host);

/* Makes it the host of every thread that has none of its own. */
RELAN_API int relan_host_set_default(relan_host* host);

/* Gives a relan_failure: why the host is not in its room, or its link is down. It writes a sentence about it
 * to `text`, cut to fit. `text` may be NULL. A NULL host is this thread's. */
RELAN_API int relan_host_failure(relan_host* host, char* text, size_t capacity);

/* Writes what the host has dropped, as "name=count name=count", cut to fit. A NULL host is this thread's. */
RELAN_API int relan_host_drops(relan_host* host, char* text, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
