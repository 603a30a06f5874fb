/* What <relan/directplay.h> and <relan/activenet.h> share. They are two APIs, and two wire formats, for one
 * kind of session. The two cannot share a room.
 *
 * Threads: any thread, at any time. No call blocks. A callback runs before its call returns, and may call the
 * library. What the others have said is taken in during calls, so a host must keep calling, if only to
 * receive.
 */
#ifndef RELAN_SESSION_H
#define RELAN_SESSION_H

#include "base.h"

enum { RELAN_SESSION_MAX_MESSAGE = 65520 };

typedef struct relan_session_options {
  uint32_t size;
  int32_t hold_seconds; /* these are as for relan_room_join() */
  const char* url;
  const char* prefix;
  const char* default_room;
} relan_session_options;

typedef struct relan_guid {
  uint8_t bytes[16];
} relan_guid;

typedef struct relan_session_desc {
  uint32_t size;
  uint32_t flags;
  relan_guid instance;    /* given by the library */
  relan_guid application; /* zeros from a stock host */
  uint32_t max_players;   /* 0 lets a member create up to 16 */
  uint32_t players;       /* given by the library */
  uint32_t user[4];
  char name[64];
  char password[64];    /* only ever our own */
  int32_t has_password; /* given by the library */
} relan_session_desc;

/* Gives 0 to stop. */
typedef int (*relan_session_callback)(void* user, const relan_session_desc* session);

#endif
