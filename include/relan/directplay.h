/* DirectPlay 4's sessions in a room, with its results. A port keeps its IDirectPlay4 and calls these from it.
 *
 * Threads: see <relan/session.h>.
 */
#ifndef RELAN_DIRECTPLAY_H
#define RELAN_DIRECTPLAY_H

#include "session.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relan_dp relan_dp;
typedef uint32_t relan_dp_result;
typedef uint32_t relan_dp_id; /* 0 is the system as a sender, and all players as a destination */

#define RELAN_DP_OK 0u
#define RELAN_DPERR_GENERIC 0x80004005u /* no more players or groups fit */
#define RELAN_DPERR_OUTOFMEMORY 0x8007000Eu
#define RELAN_DPERR_INVALIDPARAMS 0x80070057u /* also for a stale handle */
#define RELAN_DPERR_ALREADYINITIALIZED 0x88770005u
#define RELAN_DPERR_ACCESSDENIED 0x8877000Au
#define RELAN_DPERR_BUFFERTOOSMALL 0x8877001Eu
#define RELAN_DPERR_INVALIDPLAYER 0x88770096u /* or group */
#define RELAN_DPERR_NOCONNECTION 0x887700AAu
#define RELAN_DPERR_NOMESSAGES 0x887700BEu
#define RELAN_DPERR_NOSESSIONS 0x887700DCu
#define RELAN_DPERR_BUSY 0x8877010Eu /* 2 MiB wait for the link, or 8 MiB for relan_dp_receive() */
#define RELAN_DPERR_UNINITIALIZED 0x88770140u
#define RELAN_DPERR_NONEWPLAYERS 0x8877014Au
#define RELAN_DPERR_INVALIDPASSWORD 0x88770154u
#define RELAN_DPERR_CONNECTING 0x8877015Eu /* call again */

/* A session's flags. Others are carried untouched. */
enum {
  RELAN_DPSESSION_MIGRATEHOST = 0x4,
  RELAN_DPSESSION_JOINDISABLED = 0x20,
  RELAN_DPSESSION_NODATAMESSAGES = 0x80,
  RELAN_DPSESSION_PASSWORDREQUIRED = 0x400 /* given by the library */
};

/* A player or a group. A name has up to 63 bytes. */
typedef struct relan_dp_entry {
  uint32_t size;
  relan_dp_id id;
  int32_t is_group;
  int32_t is_local;
  int32_t is_hosts;
  char short_name[64];
  char long_name[64];
  uint32_t data_size;
  uint8_t data[256];
} relan_dp_entry;

/* Gives 0 to stop. */
typedef int (*relan_dp_callback)(void* user, const relan_dp_entry* entry);

enum relan_dp_system_type {
  RELAN_DPSYS_CREATEPLAYERORGROUP = 0x0003,
  RELAN_DPSYS_DESTROYPLAYERORGROUP = 0x0005,
  RELAN_DPSYS_ADDPLAYERTOGROUP = 0x0007,
  RELAN_DPSYS_DELETEPLAYERFROMGROUP = 0x0021,
  RELAN_DPSYS_SESSIONLOST = 0x0031,
  RELAN_DPSYS_HOST = 0x0101, /* we are the host now. `entry` is our first player, if we have one */
  RELAN_DPSYS_SETPLAYERORGROUPDATA = 0x0102,
  RELAN_DPSYS_SETPLAYERORGROUPNAME = 0x0103,
  RELAN_DPSYS_SETSESSIONDESC = 0x0104
};

/* What comes from id 0, once for all local players. Our own calls raise none. It never grows. */
typedef struct relan_dp_system_message {
  uint32_t type;
  relan_dp_id group; /* that a player was added to or deleted from */
  relan_dp_entry entry;
  relan_session_desc session; /* its count includes a player that has just come, or is just going */
} relan_dp_system_message;

/* Gives NULL if the URL is malformed. With no URL, it is a machine with no service provider. */
RELAN_API relan_dp* relan_dp_create(const relan_session_options* options);
/* Closes the session, and leaves the room. */
RELAN_API relan_dp_result relan_dp_release(relan_dp* dp);

/* Gives the name of the one connection, or NULL if there is none. */
RELAN_API const char* relan_dp_connection(relan_dp* dp);
/* Starts to join the room. Once that has failed, enumerating or opening tries again. */
RELAN_API relan_dp_result relan_dp_initialize_connection(relan_dp* dp);

/* Gives what has been heard so far, and asks again once a second. A NULL `application` is any, and a stock
 * host's session is of every application. */
RELAN_API relan_dp_result relan_dp_enum_sessions(relan_dp* dp, const relan_guid* application,
                                                 relan_session_callback callback, void* user);
/* Open with DPOPEN_CREATE. A room with a stock host's session takes no other: ALREADYINITIALIZED. */
RELAN_API relan_dp_result relan_dp_host(relan_dp* dp, const relan_session_desc* session);
/* Open with DPOPEN_JOIN. It gives CONNECTING until it gives the answer, and NOCONNECTION after 10 s with
 * none. */
RELAN_API relan_dp_result relan_dp_join(relan_dp* dp, const relan_guid* instance, const char* password);
RELAN_API relan_dp_result relan_dp_close(relan_dp* dp);

RELAN_API relan_dp_result relan_dp_get_session_desc(relan_dp* dp, relan_session_desc* session);
RELAN_API relan_dp_result relan_dp_set_session_desc(relan_dp* dp, const relan_session_desc* session);

/* Only its owner changes or destroys a player. The two setters also take a group of our own making. */
RELAN_API relan_dp_result relan_dp_create_player(relan_dp* dp, relan_dp_id* id, const char* short_name,
                                                 const char* long_name, const void* data, size_t size);
RELAN_API relan_dp_result relan_dp_destroy_player(relan_dp* dp, relan_dp_id id);
RELAN_API relan_dp_result relan_dp_set_player_name(relan_dp* dp, relan_dp_id id, const char* short_name,
                                                   const char* long_name);
RELAN_API relan_dp_result relan_dp_set_player_data(relan_dp* dp, relan_dp_id id, const void* data,
                                                   size_t size);

/* There can be 64, and a stock peer knows of none. A group is destroyed by its maker or the host, and a
 * player is added or deleted by its owner or the host. */
RELAN_API relan_dp_result relan_dp_create_group(relan_dp* dp, relan_dp_id* id, const char* short_name,
                                                const char* long_name, const void* data, size_t size);
RELAN_API relan_dp_result relan_dp_destroy_group(relan_dp* dp, relan_dp_id id);
RELAN_API relan_dp_result relan_dp_add_player_to_group(relan_dp* dp, relan_dp_id group, relan_dp_id player);
RELAN_API relan_dp_result relan_dp_delete_player_from_group(relan_dp* dp, relan_dp_id group,
                                                            relan_dp_id player);

RELAN_API relan_dp_result relan_dp_get_entry(relan_dp* dp, relan_dp_id id, relan_dp_entry* entry);
/* Those of a group, or with 0 all of them, the host's first. */
RELAN_API relan_dp_result relan_dp_enum_players(relan_dp* dp, relan_dp_id group, relan_dp_callback callback,
                                                void* user);
RELAN_API relan_dp_result relan_dp_enum_groups(relan_dp* dp, relan_dp_callback callback, void* user);

/* Every message is guaranteed, and in order. */
RELAN_API relan_dp_result relan_dp_send(relan_dp* dp, relan_dp_id from, relan_dp_id to, const void* data,
                                        size_t size);
/* `size` is the buffer's and becomes the message's, which stays first if it does not fit. `from` and `to` may
 * be NULL. */
RELAN_API relan_dp_result relan_dp_receive(relan_dp* dp, relan_dp_id* from, relan_dp_id* to, void* buffer,
                                           uint32_t* size);

/* Gives a relan_failure about the room, with a sentence, and what was dropped: as relan_host_failure() and
 * relan_host_drops(). */
RELAN_API int relan_dp_failure(relan_dp* dp, char* text, size_t capacity);
RELAN_API int relan_dp_drops(relan_dp* dp, char* text, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
