/* A seat in a room: its members, and messages to one or all of them. A link that drops is resumed, and
 * nothing but datagrams is lost.
 *
 * Threads: any thread, at any time, but only one should poll a room, since an event's data lasts only
 * until the next poll. Only relan_room_wait() blocks.
 */
#ifndef RELAN_ROOM_H
#define RELAN_ROOM_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relan_room relan_room;

enum {
  RELAN_EVERYONE = 255,
  RELAN_ROOM_MAX_MESSAGE = 65534 /* for sending: more would jam a stock LAN peer in the same room */
};

enum relan_class {
  RELAN_ORDERED = 0,  /* arrives once, in one order for everyone, which includes joins and leaves */
  RELAN_DATAGRAM = 1, /* overtakes the others, and is shed when it has waited too long */
  RELAN_BULK = 2      /* arrives once, in order for each sender, after the others */
};

typedef struct relan_room_options {
  uint32_t size;
  /* How long the relay keeps the seat while the link is down. 0 is 30, and -1 is not at all. */
  int32_t hold_seconds;
  /* Whether to end when the seat is gone, as after a relay's restart, rather than take a new one. */
  int32_t no_rejoin;
  /* 0 to 255: tells the others what we speak, by the first byte of our messages. */
  int32_t tag;
  /* With no URL, it comes from the switches of this prefix: see <relan/host.h>. NULL is "RELAN_". */
  const char* prefix;
  /* For switches that name a relay and no room. NULL is "lobby". */
  const char* default_room;
} relan_room_options;

/* Starts to join ws://RELAY/ROOM or wss://RELAY/ROOM. Gives NULL if there is no URL or it is malformed, the
 * host is not allowed, or 256 rooms are open. */
RELAN_API relan_room* relan_room_join(const char* url, const relan_room_options* options);

/* Ends the handle at once. What is queued is still sent, and then the seat is freed. */
RELAN_API int relan_room_leave(relan_room* room);

/* Queues a message for the member `to`, or RELAN_EVERYONE else. A stock relay has no unicast, and gives every
 * message to everyone. It fails with RELAN_AGAIN while we have no seat or 4 MiB are queued, and with
 * RELAN_CLOSED once the room has ended. */
RELAN_API int relan_room_send(relan_room* room, int to, int message_class, const void* data, size_t size);

enum relan_room_event_type {
  RELAN_EVENT_SEATED = 1, /* `member` is our index. RELAN_EVENT_JOINED follows for those who are there */
  RELAN_EVENT_JOINED = 2,
  RELAN_EVENT_MESSAGE = 3,
  RELAN_EVENT_LEFT = 4,
  RELAN_EVENT_AWAY = 5, /* its link is down or its game stands still, and its seat is held. It may be us */
  RELAN_EVENT_BACK = 6,
  RELAN_EVENT_UNSEATED = 7, /* our seat is gone, and with it everyone else and what was queued */
  RELAN_EVENT_ENDED = 8     /* the last one: see relan_room_failure() */
};

typedef struct relan_room_event {
  uint32_t size;
  int32_t type;
  int32_t member;
  int32_t message_class;
  const void* data; /* valid until the room is next polled, or left */
  size_t data_size;
} relan_room_event;

/* Gives 1 and the next event, or 0 if there is none. While events have waited for 2 s, or 8 MiB of them wait,
 * the others see us as away. */
RELAN_API int relan_room_poll(relan_room* room, relan_room_event* event);

/* Blocks until there is an event, and gives RELAN_OK, or RELAN_TIMEOUT. After the last event it gives
 * RELAN_CLOSED. */
RELAN_API int relan_room_wait(relan_room* room, uint32_t timeout_ms);

/* For a port's own event loop: a descriptor that is readable while there are events. Do not read or close it.
 * In wasm there is none, and this gives RELAN_INVALID. */
RELAN_API int relan_room_wait_handle(relan_room* room);

/* The milliseconds until the room should be polled, whatever the wait handle says, or RELAN_FOREVER. */
RELAN_API uint32_t relan_room_timeout(relan_room* room);

enum relan_room_state {
  RELAN_ROOM_JOINING = 0, /* also after a lost seat */
  RELAN_ROOM_SEATED = 1,
  RELAN_ROOM_AWAY = 2, /* what is sent waits for the link */
  RELAN_ROOM_ENDED = 3
};

/* `state`, `index` and the members are as of the last event that was polled. */
typedef struct relan_room_status {
  uint32_t size;
  int32_t state;
  int32_t index;    /* ours, or -1 */
  int32_t extended; /* whether the relay has unicast, classes and a member list */
  int32_t unlisted; /* members that a stock relay only counted. Each joins when it first speaks, or leaves */
  uint32_t backlog; /* bytes of ordered and bulk messages that the relay has yet to get */
  uint64_t shed;    /* datagrams that were dropped at this end, in either direction */
} relan_room_status;

RELAN_API int relan_room_get_status(relan_room* room, relan_room_status* status);

typedef struct relan_member {
  uint8_t index;
  uint8_t tag;
  uint8_t away;
  uint8_t extended; /* not a stock client */
} relan_member;

/* Gives how many others there are, and writes as many as fit, by rising index. */
RELAN_API int relan_room_members(relan_room* room, relan_member* members, size_t capacity);

/* Gives a relan_failure: why the room has ended, the seat is gone or the link is down. It writes a sentence
 * about it to `text`, cut to fit. `text` may be NULL. */
RELAN_API int relan_room_failure(relan_room* room, char* text, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
