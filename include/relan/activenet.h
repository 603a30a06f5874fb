/* Implements Activenet sessions in a room. A ported game keeps its dp* functions and implements them with
 * these. When the session host leaves, another member always takes over.
 *
 * Unless its comment states otherwise, a function returns a relan_anet_result. See <relan/session.h> for the
 * threading rules and the meaning of "stock".
 */
#ifndef RELAN_ACTIVENET_H
#define RELAN_ACTIVENET_H

#include "session.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relan_anet relan_anet;
/* Identifies a player or a group. As a sender, 0 means the system. As a destination, 0 means all other
 * players. */
typedef uint16_t relan_anet_id;

enum relan_anet_result {
  RELAN_ANET_OK = 0,
  RELAN_ANET_NOMEM = 1,
  RELAN_ANET_EMPTY = 2,
  RELAN_ANET_FULL = 3,
  RELAN_ANET_BADSIZE = 4,
  RELAN_ANET_BAD = 5,  /* also returned for a closed handle or a wrong password */
  RELAN_ANET_BUSY = 7, /* not finished or not possible yet: call again */
  RELAN_ANET_CLOSED = 9
};

enum {
  RELAN_ANET_ID_NONE = 0xFA01,
  RELAN_ANET_MAX_SESSION_NAME = 31,
  RELAN_ANET_MAX_NAME = 23,
  RELAN_ANET_MAX_PASSWORD = 9,
  RELAN_ANET_MAX_KEYS = 8, /* data keys per player */
  RELAN_ANET_MAX_DATA = 512,
  RELAN_ANET_MAX_GROUPS = 8
};

/* Types of system packet. A system packet comes from id 0 and consists of 'd', the type, and the 16-bit
 * little-endian ids noted below. Each local player receives a copy. The caller's own calls also generate
 * these packets. */
enum relan_anet_packet {
  RELAN_ANET_PLAYER_ADDED = '1',   /* the player */
  RELAN_ANET_PLAYER_REMOVED = '2', /* the player */
  RELAN_ANET_GROUP_ADDED = '3',    /* the group */
  RELAN_ANET_GROUP_REMOVED = '4',  /* the group */
  RELAN_ANET_GROUP_ENTERED = '5',  /* the group, the player */
  RELAN_ANET_GROUP_LEFT = '6',     /* the group, the player */
  RELAN_ANET_NEW_HOST = 'H',       /* the new host's first player, or RELAN_ANET_ID_NONE */
  RELAN_ANET_SESSION_LOST = 'L'
};

/* Called for each player or group, and then once more with RELAN_ANET_ID_NONE and a NULL name. `name` is
 * valid only during the call. */
typedef void (*relan_anet_callback)(void* user, relan_anet_id id, const char* name);

/* Starts joining the room. Returns a handle, which the caller releases with relan_anet_destroy(), or NULL if
 * the invite is missing or malformed. */
RELAN_API relan_anet* relan_anet_create(const relan_session_options* options);
/* Leaves the session and the room, and releases the handle. */
RELAN_API int relan_anet_destroy(relan_anet* anet);

/* Works like relan_dp_enum_sessions(), and finally calls `callback` once more with a NULL session. */
RELAN_API int relan_anet_enum_sessions(relan_anet* anet, const relan_guid* application,
                                       relan_session_callback callback, void* user);
/* Creates a session and hosts it, like dpOpen. Returns RELAN_ANET_FULL if a stock host has a session in the
 * room, because such a room cannot hold a second session. */
RELAN_API int relan_anet_host(relan_anet* anet, const relan_session_desc* session);
/* Joins a session, like dpOpen. Call it repeatedly while it returns RELAN_ANET_BUSY. Returns
 * RELAN_ANET_CLOSED if the host does not answer within 10 s. */
RELAN_API int relan_anet_join(relan_anet* anet, const relan_guid* instance, const char* password);
/* Leaves the session but stays in the room. */
RELAN_API int relan_anet_close(relan_anet* anet);

/* Read and change the current session's description. Only the session host may change it. */
RELAN_API int relan_anet_get_session_desc(relan_anet* anet, relan_session_desc* session);
RELAN_API int relan_anet_set_session_desc(relan_anet* anet, const relan_session_desc* session);

/* Creates a player and stores its id in `id`. The calling member owns the player, and only the owner may
 * change or destroy it. In a session with a maximum, a member that already has a player must ask the host:
 * call again while the result is RELAN_ANET_BUSY. Returns RELAN_ANET_CLOSED if the host does not answer
 * within 10 s. */
RELAN_API int relan_anet_create_player(relan_anet* anet, relan_anet_id* id, const char* name);
RELAN_API int relan_anet_destroy_player(relan_anet* anet, relan_anet_id id);
/* Copies the player's name. Returns RELAN_ANET_EMPTY for an unknown id, and RELAN_ANET_BADSIZE if the name
 * does not fit. */
RELAN_API int relan_anet_get_player_name(relan_anet* anet, relan_anet_id id, char* name, size_t capacity);
/* Stores a copy of `data` under `key` for one of the caller's players, and sends it to the other members. */
RELAN_API int relan_anet_set_player_data(relan_anet* anet, relan_anet_id id, uint16_t key, const void* data,
                                         size_t size);
/* Copies the player's data for `key`. `*size` is the buffer's capacity on entry and the data's size on
 * return. Returns RELAN_ANET_EMPTY for an unknown id or key, and RELAN_ANET_BADSIZE if the data does not fit.
 */
RELAN_API int relan_anet_get_player_data(relan_anet* anet, relan_anet_id id, uint16_t key, void* buffer,
                                         size_t* size);

/* Groups. A group can be destroyed by its creator or the session host. A player can be added or removed by
 * its owner or the session host. Stock peers are not notified when a group is destroyed or a player is
 * removed. */
RELAN_API int relan_anet_create_group(relan_anet* anet, relan_anet_id* id, const char* name);
RELAN_API int relan_anet_destroy_group(relan_anet* anet, relan_anet_id id);
RELAN_API int relan_anet_add_player_to_group(relan_anet* anet, relan_anet_id group, relan_anet_id player);
RELAN_API int relan_anet_remove_player_from_group(relan_anet* anet, relan_anet_id group,
                                                  relan_anet_id player);

/* Calls `callback` for each player in `group`, or for every player if `group` is 0. */
RELAN_API int relan_anet_enum_players(relan_anet* anet, relan_anet_id group, relan_anet_callback callback,
                                      void* user);
/* Calls `callback` for each group. */
RELAN_API int relan_anet_enum_groups(relan_anet* anet, relan_anet_callback callback, void* user);

/* Sends a message from one of the caller's players. Delivery is always reliable and in order. A message
 * addressed to its own sender or to an unknown id is silently discarded. */
RELAN_API int relan_anet_send(relan_anet* anet, relan_anet_id from, relan_anet_id to, const void* data,
                              size_t size);
/* Works like relan_dp_receive(). Returns RELAN_ANET_EMPTY if no message is waiting, and RELAN_ANET_BADSIZE if
 * the message does not fit. */
RELAN_API int relan_anet_receive(relan_anet* anet, relan_anet_id* from, relan_anet_id* to, void* buffer,
                                 size_t* size);

/* These work like relan_host_failure() and relan_host_drops(), and return the same values. */
RELAN_API int relan_anet_failure(relan_anet* anet, char* text, size_t capacity);
RELAN_API int relan_anet_drops(relan_anet* anet, char* text, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
