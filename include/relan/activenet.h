/* Activenet's sessions in a room. A port keeps its dp* functions and calls these from them. A session always
 * outlives its host.
 *
 * Threads: see <relan/session.h>.
 */
#ifndef RELAN_ACTIVENET_H
#define RELAN_ACTIVENET_H

#include "session.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relan_anet relan_anet;
typedef uint16_t relan_anet_id; /* 0 is the system as a sender, and all other players as a destination */

enum relan_anet_result {
  RELAN_ANET_OK = 0,
  RELAN_ANET_NOMEM = 1,
  RELAN_ANET_EMPTY = 2,
  RELAN_ANET_FULL = 3,
  RELAN_ANET_BADSIZE = 4,
  RELAN_ANET_BAD = 5,  /* also for a stale handle or a wrong password */
  RELAN_ANET_BUSY = 7, /* call again */
  RELAN_ANET_CLOSED = 9
};

enum {
  RELAN_ANET_ID_NONE = 0xFA01,
  RELAN_ANET_MAX_SESSION_NAME = 31,
  RELAN_ANET_MAX_NAME = 23,
  RELAN_ANET_MAX_PASSWORD = 9,
  RELAN_ANET_MAX_KEYS = 8, /* of a player */
  RELAN_ANET_MAX_DATA = 512,
  RELAN_ANET_MAX_GROUPS = 8
};

/* A packet from id 0 is 'd', one of these, and then 16-bit little-endian ids. Each local player gets a copy,
 * and our own calls raise them too. */
enum relan_anet_packet {
  RELAN_ANET_PLAYER_ADDED = '1',   /* the player */
  RELAN_ANET_PLAYER_REMOVED = '2', /* the player */
  RELAN_ANET_GROUP_ADDED = '3',    /* the group */
  RELAN_ANET_GROUP_REMOVED = '4',  /* the group */
  RELAN_ANET_GROUP_ENTERED = '5',  /* the group, the player */
  RELAN_ANET_GROUP_LEFT = '6',     /* the group, the player */
  RELAN_ANET_NEW_HOST = 'H',       /* its first player, or RELAN_ANET_ID_NONE */
  RELAN_ANET_SESSION_LOST = 'L'
};

/* After the last there is a call with RELAN_ANET_ID_NONE and a NULL name. */
typedef void (*relan_anet_callback)(void* user, relan_anet_id id, const char* name);

/* Starts to join the room. Gives NULL if there is no URL, or it is malformed. */
RELAN_API relan_anet* relan_anet_create(const relan_session_options* options);
RELAN_API int relan_anet_destroy(relan_anet* anet);

/* As relan_dp_enum_sessions(). After the last there is a call with NULL. */
RELAN_API int relan_anet_enum_sessions(relan_anet* anet, const relan_guid* application,
                                       relan_session_callback callback, void* user);
/* dpOpen, to create. A room with a stock host's session takes no other: FULL. */
RELAN_API int relan_anet_host(relan_anet* anet, const relan_session_desc* session);
/* dpOpen, to join. It gives BUSY until it gives the answer, and CLOSED after 10 s with none. */
RELAN_API int relan_anet_join(relan_anet* anet, const relan_guid* instance, const char* password);
RELAN_API int relan_anet_close(relan_anet* anet);

RELAN_API int relan_anet_get_session_desc(relan_anet* anet, relan_session_desc* session);
RELAN_API int relan_anet_set_session_desc(relan_anet* anet, const relan_session_desc* session);

/* Only its owner changes or destroys a player. */
RELAN_API int relan_anet_create_player(relan_anet* anet, relan_anet_id* id, const char* name);
RELAN_API int relan_anet_destroy_player(relan_anet* anet, relan_anet_id id);
RELAN_API int relan_anet_get_player_name(relan_anet* anet, relan_anet_id id, char* name, size_t capacity);
RELAN_API int relan_anet_set_player_data(relan_anet* anet, relan_anet_id id, uint16_t key, const void* data,
                                         size_t size);
/* `size` is the buffer's, and becomes the data's. */
RELAN_API int relan_anet_get_player_data(relan_anet* anet, relan_anet_id id, uint16_t key, void* buffer,
                                         size_t* size);

/* A group is destroyed by its maker or the host, and a player is added or removed by its owner or the host. A
 * stock peer does not hear of destroying or removing. */
RELAN_API int relan_anet_create_group(relan_anet* anet, relan_anet_id* id, const char* name);
RELAN_API int relan_anet_destroy_group(relan_anet* anet, relan_anet_id id);
RELAN_API int relan_anet_add_player_to_group(relan_anet* anet, relan_anet_id group, relan_anet_id player);
RELAN_API int relan_anet_remove_player_from_group(relan_anet* anet, relan_anet_id group,
                                                  relan_anet_id player);

/* Those of a group, or with 0 all of them. */
RELAN_API int relan_anet_enum_players(relan_anet* anet, relan_anet_id group, relan_anet_callback callback,
                                      void* user);
RELAN_API int relan_anet_enum_groups(relan_anet* anet, relan_anet_callback callback, void* user);

/* Every message is reliable, and in order. One for the sender itself, or for nobody, goes nowhere. */
RELAN_API int relan_anet_send(relan_anet* anet, relan_anet_id from, relan_anet_id to, const void* data,
                              size_t size);
/* As relan_dp_receive(). */
RELAN_API int relan_anet_receive(relan_anet* anet, relan_anet_id* from, relan_anet_id* to, void* buffer,
                                 size_t* size);

RELAN_API int relan_anet_failure(relan_anet* anet, char* text, size_t capacity);
RELAN_API int relan_anet_drops(relan_anet* anet, char* text, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
