/* Implements DirectPlay 4 sessions in a room, with DirectPlay's result codes. A ported game keeps its
 * IDirectPlay4 interface and implements the methods with these functions.
 *
 * See <relan/session.h> for the threading rules and the meaning of "stock".
 */
#ifndef RELAN_DIRECTPLAY_H
#define RELAN_DIRECTPLAY_H

#include "session.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relan_dp relan_dp;
typedef uint32_t relan_dp_result;
/* Identifies a player or a group. As a sender, 0 means the system. As a destination, 0 means all players. */
typedef uint32_t relan_dp_id;

#define RELAN_DP_OK 0u
#define RELAN_DPERR_GENERIC 0x80004005u /* the limit on players or groups is reached */
#define RELAN_DPERR_OUTOFMEMORY 0x8007000Eu
#define RELAN_DPERR_INVALIDPARAMS 0x80070057u /* also returned for a closed handle */
#define RELAN_DPERR_ALREADYINITIALIZED 0x88770005u
#define RELAN_DPERR_ACCESSDENIED 0x8877000Au
#define RELAN_DPERR_BUFFERTOOSMALL 0x8877001Eu
#define RELAN_DPERR_INVALIDPLAYER 0x88770096u /* unknown player or group */
#define RELAN_DPERR_NOCONNECTION 0x887700AAu
#define RELAN_DPERR_NOMESSAGES 0x887700BEu
#define RELAN_DPERR_NOSESSIONS 0x887700DCu
/* 2 MiB are queued for sending, or 8 MiB are queued for relan_dp_receive(). */
#define RELAN_DPERR_BUSY 0x8877010Eu
#define RELAN_DPERR_UNINITIALIZED 0x88770140u
#define RELAN_DPERR_NONEWPLAYERS 0x8877014Au
#define RELAN_DPERR_INVALIDPASSWORD 0x88770154u
#define RELAN_DPERR_CONNECTING 0x8877015Eu /* not finished yet: call again */

/* The session flags that the library acts on. Other flags are passed to the peers unchanged. */
enum {
  RELAN_DPSESSION_MIGRATEHOST = 0x4,
  RELAN_DPSESSION_JOINDISABLED = 0x20,
  RELAN_DPSESSION_NODATAMESSAGES = 0x80,
  RELAN_DPSESSION_PASSWORDREQUIRED = 0x400 /* set by the library */
};

/* Limits in bytes. A name is UTF-8, and its limit does not count the terminator. */
enum { RELAN_DP_MAX_NAME = 1023, RELAN_DP_MAX_DATA = 61440, RELAN_DP_MAX_LARGE_MESSAGE = 1048547 };

/* Flags of a player or a group. The library shares them, and does not act on them. */
enum { RELAN_DPPLAYER_SPECTATOR = 0x200, RELAN_DPGROUP_STAGINGAREA = 0x800, RELAN_DPGROUP_HIDDEN = 0x1000 };

/* Describes a player or a group. A name that does not fit is cut off, and data that does not fit is left out.
 * relan_dp_get_details() has both in full. */
typedef struct relan_dp_entry {
  uint32_t size;
  relan_dp_id id;
  int32_t is_group;
  int32_t is_local; /* owned by the caller */
  int32_t is_hosts; /* owned by the session host */
  char short_name[64];
  char long_name[64];
  uint32_t data_size;
  uint8_t data[256];
} relan_dp_entry;

/* Called for each player or group. `entry` is valid only during the call. Return 0 to stop. */
typedef int (*relan_dp_callback)(void* user, const relan_dp_entry* entry);

/* Describes a player or a group in full. */
typedef struct relan_dp_details {
  uint32_t size;
  int32_t is_group;
  uint32_t flags;
  relan_dp_id parent; /* the group in which a group was created, or 0 */
  const char* short_name;
  const char* long_name;
  const void* data;
  size_t data_size;
} relan_dp_details;

/* `details`, and what it points to, is valid only during the call. */
typedef void (*relan_dp_details_callback)(void* user, const relan_dp_details* details);

enum relan_dp_system_type {
  RELAN_DPSYS_CREATEPLAYERORGROUP = 0x0003,
  RELAN_DPSYS_DESTROYPLAYERORGROUP = 0x0005,
  RELAN_DPSYS_ADDPLAYERTOGROUP = 0x0007,
  RELAN_DPSYS_DELETEPLAYERFROMGROUP = 0x0021,
  RELAN_DPSYS_SESSIONLOST = 0x0031,
  /* The caller has become the session host. `entry` is the caller's first player, if it has one. */
  RELAN_DPSYS_HOST = 0x0101,
  RELAN_DPSYS_SETPLAYERORGROUPDATA = 0x0102,
  RELAN_DPSYS_SETPLAYERORGROUPNAME = 0x0103,
  RELAN_DPSYS_SETSESSIONDESC = 0x0104,
  RELAN_DPSYS_ADDGROUPTOGROUP = 0x0105,
  RELAN_DPSYS_DELETEGROUPFROMGROUP = 0x0106
};

/* The payload of a message from id 0. One copy is delivered for all local players together. The caller's own
 * calls generate no system messages. Later versions of the library will not enlarge this struct. */
typedef struct relan_dp_system_message {
  uint32_t type;
  relan_dp_id group; /* the group that `entry` was added to or deleted from */
  relan_dp_entry entry;
  relan_session_desc session; /* `players` includes the player that is being created or destroyed */
} relan_dp_system_message;

/* Creates a DirectPlay object, which the caller releases with relan_dp_release(). Returns NULL if the invite
 * is malformed. Without an invite, the object behaves like a machine that has no service provider. */
RELAN_API relan_dp* relan_dp_create(const relan_session_options* options);
/* Closes the session, leaves the room and releases the handle. */
RELAN_API relan_dp_result relan_dp_release(relan_dp* dp);

/* Returns the name of the only connection (service provider), or NULL if there is no invite. The library owns
 * the string. */
RELAN_API const char* relan_dp_connection(relan_dp* dp);
/* Starts joining the room. If joining fails, the next call that enumerates, hosts or joins a session tries
 * again. */
RELAN_API relan_dp_result relan_dp_initialize_connection(relan_dp* dp);

/* Calls `callback` for each session discovered so far. Repeated calls query the room again, at most once a
 * second. A NULL `application` matches every session, and a stock host's session matches every application.
 */
RELAN_API relan_dp_result relan_dp_enum_sessions(relan_dp* dp, const relan_guid* application,
                                                 relan_session_callback callback, void* user);
/* Creates a session and hosts it, like Open with DPOPEN_CREATE. Returns RELAN_DPERR_ALREADYINITIALIZED if a
 * stock host has a session in the room, because such a room cannot hold a second session. */
RELAN_API relan_dp_result relan_dp_host(relan_dp* dp, const relan_session_desc* session);
/* Joins a session, like Open with DPOPEN_JOIN. Call it repeatedly while it returns RELAN_DPERR_CONNECTING.
 * Returns RELAN_DPERR_NOCONNECTION if the host does not answer within 10 s. */
RELAN_API relan_dp_result relan_dp_join(relan_dp* dp, const relan_guid* instance, const char* password);
/* Leaves the session but stays in the room. */
RELAN_API relan_dp_result relan_dp_close(relan_dp* dp);

/* Read and change the current session's description. Only the session host may change it. */
RELAN_API relan_dp_result relan_dp_get_session_desc(relan_dp* dp, relan_session_desc* session);
RELAN_API relan_dp_result relan_dp_set_session_desc(relan_dp* dp, const relan_session_desc* session);

/* Creates a player and stores its id in `id`. The calling member owns the player, and only the owner may
 * change or destroy it. In a session with a maximum, a member that already has a player must ask the host:
 * call again while the result is RELAN_DPERR_CONNECTING. Returns RELAN_DPERR_NOCONNECTION if the host does
 * not answer within 10 s. */
RELAN_API relan_dp_result relan_dp_create_player(relan_dp* dp, relan_dp_id* id, const char* short_name,
                                                 const char* long_name, const void* data, size_t size);
RELAN_API relan_dp_result relan_dp_destroy_player(relan_dp* dp, relan_dp_id id);
/* Change the names or the data of a player, or of a group that the caller created. */
RELAN_API relan_dp_result relan_dp_set_player_name(relan_dp* dp, relan_dp_id id, const char* short_name,
                                                   const char* long_name);
RELAN_API relan_dp_result relan_dp_set_player_data(relan_dp* dp, relan_dp_id id, const void* data,
                                                   size_t size);

/* Groups. A session has at most 64, and stock peers do not see them. A group can be destroyed by its creator
 * or the session host. A player can be added or deleted by its owner or the session host. */
RELAN_API relan_dp_result relan_dp_create_group(relan_dp* dp, relan_dp_id* id, const char* short_name,
                                                const char* long_name, const void* data, size_t size);
RELAN_API relan_dp_result relan_dp_destroy_group(relan_dp* dp, relan_dp_id id);
RELAN_API relan_dp_result relan_dp_add_player_to_group(relan_dp* dp, relan_dp_id group, relan_dp_id player);
RELAN_API relan_dp_result relan_dp_delete_player_from_group(relan_dp* dp, relan_dp_id group,
                                                            relan_dp_id player);

/* Like relan_dp_create_player() or relan_dp_create_group(), with flags and a parent. Destroying a group also
 * destroys the groups that were created in it. */
RELAN_API relan_dp_result relan_dp_create_entry(relan_dp* dp, relan_dp_id* id,
                                                const relan_dp_details* details);
/* Add and delete a shortcut to `group` in `parent`, which the caller must have created. */
RELAN_API relan_dp_result relan_dp_add_group_to_group(relan_dp* dp, relan_dp_id parent, relan_dp_id group);
RELAN_API relan_dp_result relan_dp_delete_group_from_group(relan_dp* dp, relan_dp_id parent,
                                                           relan_dp_id group);
/* Calls `callback` for each group that was created in `parent`, or has a shortcut there. */
RELAN_API relan_dp_result relan_dp_enum_groups_in_group(relan_dp* dp, relan_dp_id parent,
                                                        relan_dp_callback callback, void* user);

/* Calls `callback` once, for a player or a group. Returns RELAN_DPERR_INVALIDPLAYER for an unknown id. */
RELAN_API relan_dp_result relan_dp_get_details(relan_dp* dp, relan_dp_id id,
                                               relan_dp_details_callback callback, void* user);
/* Fills in `entry` for a player or a group. Returns RELAN_DPERR_INVALIDPLAYER for an unknown id. */
RELAN_API relan_dp_result relan_dp_get_entry(relan_dp* dp, relan_dp_id id, relan_dp_entry* entry);
/* Calls `callback` for each player in `group`, or for every player if `group` is 0. The session host's
 * players come first. */
RELAN_API relan_dp_result relan_dp_enum_players(relan_dp* dp, relan_dp_id group, relan_dp_callback callback,
                                                void* user);
/* Calls `callback` for each group. */
RELAN_API relan_dp_result relan_dp_enum_groups(relan_dp* dp, relan_dp_callback callback, void* user);

/* Sends a message from one of the caller's players. Delivery is always guaranteed and in order. */
RELAN_API relan_dp_result relan_dp_send(relan_dp* dp, relan_dp_id from, relan_dp_id to, const void* data,
                                        size_t size);
/* Raises this object's limit for sending and receiving from RELAN_SESSION_MAX_MESSAGE to
 * RELAN_DP_MAX_LARGE_MESSAGE. A member without the higher limit drops a larger message. */
RELAN_API relan_dp_result relan_dp_allow_large_messages(relan_dp* dp);
/* Copies the next message to `buffer`, or returns RELAN_DPERR_NOMESSAGES. `*size` is the buffer's capacity on
 * entry and the message's size on return. If the message does not fit, returns RELAN_DPERR_BUFFERTOOSMALL and
 * leaves it first in the queue. `from` and `to` may be NULL. */
RELAN_API relan_dp_result relan_dp_receive(relan_dp* dp, relan_dp_id* from, relan_dp_id* to, void* buffer,
                                           uint32_t* size);

/* Report why the room connection failed, and the drop counters. These work like relan_host_failure() and
 * relan_host_drops(), and return the same values. */
RELAN_API int relan_dp_failure(relan_dp* dp, char* text, size_t capacity);
RELAN_API int relan_dp_drops(relan_dp* dp, char* text, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
