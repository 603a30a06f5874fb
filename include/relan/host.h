/* Creates and selects WinSock hosts. A host is the virtual machine behind <relan/winsock.h>: a set of sockets
 * and the network that they are on. Settings called switches choose that network.
 *
 * Most applications do not need this header, because the first WinSock call creates the default host from the
 * RELAN_ switches. Create the default host yourself to use another prefix, or create several hosts to
 * simulate several machines in a test.
 *
 * Unless its comment states otherwise, a function returns a relan_result.
 *
 * Threads: any thread may call at any time. A socket belongs to the host that created it, whichever thread
 * uses the socket.
 */
#ifndef RELAN_HOST_H
#define RELAN_HOST_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relan_host relan_host;

/* Each switch is a string, written as in the environment. docs/porters/porting.md describes them. Without an
 * invite the host uses the machine's real network, or only loopback in wasm and in a simulation. */
typedef struct relan_host_options {
  uint32_t size;
  /* With a prefix such as "BLUR_", the player's BLUR_URL, BLUR_OFFLINE and so on override the fields below.
   * They are read from the environment, or from gasm.param in wasm. With NULL, only the fields are used.
   * RELAN_NO_DIRECT is honoured with any prefix. */
  const char* prefix;
  const char* default_room; /* used if the switches name a relay but no room. NULL means "lobby" */
  const char* url;          /* an invite: "relans://relay.example/CODE". See <relan/room.h> */
  const char* name;         /* "alice": the host name in the room */
  const char* offline;      /* "1" */
  const char* portmap;      /* "3074=3174,50001=50101" */
  const char* adapter_ip;   /* "10.77.0.2" */
  const char* lansim;       /* "1" to "20" */
  const char* nettrace;     /* "1" or "2" */
  const char* netdrop;      /* "1" */
  const char* alias;        /* "lobby.example.com=alice,master.example.com=10.0.0.1" */
} relan_host_options;

/* Creates a host, which the caller releases with relan_host_destroy(). Returns NULL if a switch is malformed
 * or 256 hosts exist. The host joins its room at its first WSAStartup(), and stays a member until the host is
 * destroyed or the program ends. */
RELAN_API relan_host* relan_host_create(const relan_host_options* options);

/* Destroys the host and closes its sockets. The library still sends their queued data, and then leaves the
 * room. */
RELAN_API int relan_host_destroy(relan_host* host);

/* Selects the host for the calling thread and for threads that it creates. NULL selects the default host. */
RELAN_API int relan_host_use(relan_host* host);

/* Sets the default host, which every thread uses unless it has selected another. */
RELAN_API int relan_host_set_default(relan_host* host);

/* Returns the relan_failure for which the host is not in its room or its link is down. Unless `text` is NULL,
 * also writes an explanation there, truncated to `capacity`. A NULL `host` means the calling thread's host.
 */
RELAN_API int relan_host_failure(relan_host* host, char* text, size_t capacity);

/* Writes the host's drop counters to `text` as "name=count name=count", truncated to `capacity`. A NULL
 * `host` means the calling thread's host. */
RELAN_API int relan_host_drops(relan_host* host, char* text, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
