/* Types shared by <relan/directplay.h> and <relan/activenet.h>. Both APIs implement the same kind of session,
 * but their wire formats conflict, so they cannot be used in the same room.
 *
 * In these headers, "host" means the session host. A stock host or peer is one without relan's protocol
 * extensions: OpenCMR2 for DirectPlay, or OpenI76 for Activenet.
 *
 * Threads: any thread may call at any time. No call blocks. A callback runs before the function that took it
 * returns, and may call the library. Messages from peers are processed only during calls, so a session host
 * must keep calling the API, even if only to receive.
 */
#ifndef RELAN_SESSION_H
#define RELAN_SESSION_H

#include "base.h"

enum { RELAN_SESSION_MAX_MESSAGE = 65520 };

typedef struct relan_session_options {
  uint32_t size;
  int32_t hold_seconds; /* this field and the next three work as for relan_room_join() */
  const char* url;
  const char* prefix;
  const char* default_room;
} relan_session_options;

typedef struct relan_guid {
  uint8_t bytes[16];
} relan_guid;

/* Describes a session. */
typedef struct relan_session_desc {
  uint32_t size;
  uint32_t flags;
  relan_guid instance;    /* identifies the session. Set by the library */
  relan_guid application; /* identifies the game. All zeros for a stock host's session */
  uint32_t max_players;   /* 0 means no maximum, but a member can then create players only up to 16 */
  uint32_t players;       /* the current number. Set by the library */
  uint32_t user[4];
  char name[64];
  char password[64];    /* what the caller joined with or, on the host, what the session requires */
  int32_t has_password; /* set by the library */
} relan_session_desc;

/* Called for each session that is enumerated. `session` is valid only during the call. Return 0 to stop. */
typedef int (*relan_session_callback)(void* user, const relan_session_desc* session);

#endif
