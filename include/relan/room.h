/* Joins a room on a relay, tracks its members, and sends messages to one member or to all.
 *
 * An invite names a room. relan://RELAY/CODE is a keyed room, and relans://RELAY/CODE is one on a wss://
 * relay. The members of a keyed room encrypt all messages with the secret in CODE, so keep the invite out of
 * logs. ws://RELAY/ROOM and wss://RELAY/ROOM are plain rooms, which the relay can read. Every `url` that
 * names a room, in any header, takes either kind of invite.
 *
 * A membership is the caller's place in the room. Identifiers here call having one SEATED. When the link (the
 * WebSocket connection) drops, the relay holds the membership while the library reconnects and resumes, so
 * only datagrams are lost. A stock relay or client is one of gasm's own, which lacks relan's protocol
 * extensions and can take part only in plain rooms.
 *
 * Unless its comment states otherwise, a function returns a relan_result.
 *
 * Threads: any thread may call at any time. Poll each room from one thread only, because an event's data is
 * valid only until the next poll. Only relan_room_wait() blocks.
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
  /* The largest message that can be sent. A longer one would stop a stock LAN peer in the same room from
   * receiving. */
  RELAN_ROOM_MAX_MESSAGE = 65534,
  RELAN_ROOM_MAX_INVITE = 2048 /* the most bytes that relan_room_make_invite() writes */
};

/* Delivery guarantees for a message. */
enum relan_class {
  RELAN_ORDERED = 0, /* Reliable. All members see the same order of these messages, joins and leaves. */
  /* Unreliable: may be lost or reordered, but is never duplicated. Sent ahead of the other classes, and
   * dropped when it has been queued too long. In a keyed room, a native member sends these over UDP if it
   * can. */
  RELAN_DATAGRAM = 1,
  RELAN_BULK = 2 /* Reliable, and in order for each sender. Sent after the other classes. */
};

typedef struct relan_room_options {
  uint32_t size;
  /* Seconds for which the relay holds the membership while the link is down. 0 means 30, and -1 means no
   * hold. */
  int32_t hold_seconds;
  /* If nonzero, losing the membership (for example when the relay restarts) ends the room. By default the
   * library rejoins as a new member. */
  int32_t no_rejoin;
  /* 0 to 255. Advertises the application's protocol to the peers: use the first byte of its messages. */
  int32_t tag;
  /* With a NULL `url`, the invite is read from the switches with this prefix: see <relan/host.h>. NULL means
   * "RELAN_". The switch NO_DIRECT is read with any `url`. */
  const char* prefix;
  /* The plain room to join when the switches name a relay but no room. NULL means "lobby". */
  const char* default_room;
} relan_room_options;

/* Writes the invite of a new keyed room on the relay at `relay_url`, such as "wss://relay.example.com", as a
 * null-terminated string. The call does not contact the relay: the room exists once a member joins. A relay
 * that requires a token refuses the room. Returns RELAN_TOO_SMALL if the invite does not fit in `capacity`.
 * The secret is predictable in a simulation and in gasm's headless runner, which have no real randomness. */
RELAN_API int relan_room_make_invite(const char* relay_url, char* invite, size_t capacity);

/* Starts joining the room of the invite `url` in the background. Returns a handle, which the caller releases
 * with relan_room_leave(). Returns NULL if the invite is missing or malformed, its host name is not allowed,
 * or 256 rooms are already open. */
RELAN_API relan_room* relan_room_join(const char* url, const relan_room_options* options);

/* Releases the handle at once. The library still sends the queued messages, and then leaves the room. */
RELAN_API int relan_room_leave(relan_room* room);

/* Queues a copy of the message for the member with index `to`, or for all other members if `to` is
 * RELAN_EVERYONE. A stock relay has no unicast and delivers every message to everyone. Returns RELAN_AGAIN
 * while the caller has no membership or 4 MiB are queued, and RELAN_CLOSED after the room has ended. */
RELAN_API int relan_room_send(relan_room* room, int to, int message_class, const void* data, size_t size);

enum relan_room_event_type {
  /* The caller has become a member, and `member` is its index. A RELAN_EVENT_JOINED follows for each peer
   * that is already in the room. */
  RELAN_EVENT_SEATED = 1,
  RELAN_EVENT_JOINED = 2,
  RELAN_EVENT_MESSAGE = 3,
  RELAN_EVENT_LEFT = 4,
  /* The link of `member` is down or its game has stopped polling, and the relay holds its membership.
   * `member` may be the caller. Datagrams still cross a direct path. */
  RELAN_EVENT_AWAY = 5,
  RELAN_EVENT_BACK = 6, /* `member` is no longer away */
  /* The caller has lost its membership. Forget all peers. Queued messages were discarded. */
  RELAN_EVENT_UNSEATED = 7,
  RELAN_EVENT_ENDED = 8 /* the final event: relan_room_failure() returns the reason */
};

typedef struct relan_room_event {
  uint32_t size;
  int32_t type;
  int32_t member;
  int32_t message_class;
  const void* data; /* owned by the library, and valid until the room is next polled or is left */
  size_t data_size;
} relan_room_event;

/* Stores the next event in `event` and returns 1, or returns 0 if there is none. Peers see the caller as away
 * while events have been unread for 2 s, or while 8 MiB of events are unread. */
RELAN_API int relan_room_poll(relan_room* room, relan_room_event* event);

/* Blocks until an event can be polled. Returns RELAN_OK, RELAN_TIMEOUT, or RELAN_CLOSED after the final event
 * has been polled. */
RELAN_API int relan_room_wait(relan_room* room, uint32_t timeout_ms);

/* Returns a file descriptor that is readable while events are waiting, for use in the application's event
 * loop. The library owns the descriptor: do not read or close it. In wasm, returns RELAN_INVALID. */
RELAN_API int relan_room_wait_handle(relan_room* room);

/* Returns the milliseconds after which the room should be polled even if the wait handle is not readable, or
 * RELAN_FOREVER. */
RELAN_API uint32_t relan_room_timeout(relan_room* room);

enum relan_room_state {
  RELAN_ROOM_JOINING = 0, /* not yet a member, or rejoining after the membership was lost */
  RELAN_ROOM_SEATED = 1,  /* a member of the room */
  RELAN_ROOM_AWAY = 2,    /* the membership is held, and messages are queued until the link is back */
  RELAN_ROOM_ENDED = 3
};

/* `state`, `index` and the list of members reflect the last event that was polled. */
typedef struct relan_room_status {
  uint32_t size;
  int32_t state;
  int32_t index;    /* the caller's index in the room, or -1 */
  int32_t extended; /* nonzero if the relay has the extensions: unicast, classes and a member list */
  /* Members that a stock relay counted without listing them. Each is reported as joined when it first sends a
   * message or leaves. */
  int32_t unlisted;
  uint32_t backlog; /* bytes of ordered and bulk messages that the relay has not received yet */
  uint64_t shed;    /* datagrams dropped by this client, outgoing and incoming */
} relan_room_status;

/* Fills in `status`. */
RELAN_API int relan_room_get_status(relan_room* room, relan_room_status* status);

typedef struct relan_member {
  uint8_t index;
  uint8_t tag;
  uint8_t away;
  uint8_t extended; /* nonzero if the member has the extensions, 0 for a stock client */
} relan_member;

/* Returns the number of other members, and stores up to `capacity` of them in ascending order of index. */
RELAN_API int relan_room_members(relan_room* room, relan_member* members, size_t capacity);

/* Returns the relan_failure for which the room ended, the membership was lost or the link is down. Unless
 * `text` is NULL, also writes an explanation there, truncated to `capacity`. */
RELAN_API int relan_room_failure(relan_room* room, char* text, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
