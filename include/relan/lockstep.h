/* Lockstep: every machine runs the same frames from the same inputs. A room holds one match, of up to 16
 * players and any spectators, who may come and go while it runs. At each tick of the game's own clock:
 *
 *   while (relan_lockstep_wants_input(match, &number) == 1) relan_lockstep_give_input(match, &pad);
 *   if (relan_lockstep_next_frame(match, &frame) == 1) relan_lockstep_give_hash(match, step(&game, &frame));
 *
 * Take further frames in a tick while the status has more of them ready than its delay.
 *
 * Threads: any thread, at any time, but one should play. No call blocks. What the others have said is taken
 * in during calls. Unless it says otherwise, a function gives a relan_result.
 */
#ifndef RELAN_LOCKSTEP_H
#define RELAN_LOCKSTEP_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relan_lockstep relan_lockstep;

enum { RELAN_LOCKSTEP_MAX_PLAYERS = 16, RELAN_LOCKSTEP_MAX_WORDS = 4 };

typedef struct relan_lockstep_options {
  uint32_t size;
  /* Of one player's input to one frame. 0 is 1. */
  uint32_t words;
  /* Up to 63 bytes that change whenever the simulation does. A match of another version is refused. */
  const char* version;
  const char* name; /* up to 63 bytes */
  int32_t spectator;
  /* Speaks the two-player wire of gasm's sumo, which has 16 bits of input and none of the settings below. */
  int32_t sumo;

  /* The first player in the room sets these for everyone. */
  uint32_t max_players;   /* 0 is 16. Further ones watch until a slot is free */
  uint32_t start_with;    /* players. 0 waits for relan_lockstep_start() */
  uint32_t delay;         /* frames, up to 120, from an input to its frame. 0 follows the round trips */
  uint32_t rate;          /* frames a second. 0 is 60 */
  uint32_t hash_interval; /* frames between reports of their hashes, up to 1,024. 0 is 30 */
  uint32_t seed;          /* 0 is a random one */

  /* As for relan_room_join(). Everyone waits for a player whose link is down, for up to its hold. */
  const char* prefix;
  const char* default_room;
  int32_t hold_seconds;
} relan_lockstep_options;

/* Each mask has a bit for each slot. */
typedef struct relan_lockstep_frame {
  uint32_t size;
  uint32_t number; /* from 0, for a latecomer too */
  uint32_t seed;   /* the match's */
  uint32_t present;
  uint32_t joined; /* this is their first frame */
  uint32_t left;   /* the last was their last. Another may have joined in the same slot */
  uint32_t inputs[RELAN_LOCKSTEP_MAX_PLAYERS][RELAN_LOCKSTEP_MAX_WORDS];
} relan_lockstep_frame;

enum relan_lockstep_state {
  RELAN_LOCKSTEP_JOINING = 0,
  RELAN_LOCKSTEP_LOBBY = 1,
  RELAN_LOCKSTEP_RUNNING = 2,
  /* The last player has left, the inputs have filled their 64 MiB, a replay is over, or see
     relan_lockstep_failure(). */
  RELAN_LOCKSTEP_ENDED = 3
};

typedef struct relan_lockstep_status {
  uint32_t size;
  int32_t state;
  int32_t slot; /* ours, or -1 while we watch */
  uint32_t next_frame;
  uint32_t ready; /* frames that could be taken now */
  uint32_t delay;
  uint32_t players;     /* a mask: those of the next frame, and those who are about to join */
  uint32_t waiting_for; /* a mask: the others whose input the next frame lacks */

  /* The first desync. The match goes on, unless the game ends it. */
  int32_t desynced;
  uint32_t desync_frame;   /* the first whose hashes differ, of those that were compared */
  uint32_t desync_odd;     /* a mask: the others who are outside the majority */
  int32_t desync_ours;     /* we are outside it */
  int32_t desync_majority; /* without one, `desync_odd` are those who differ from us */
} relan_lockstep_status;

typedef struct relan_lockstep_player {
  uint32_t size;
  uint32_t round_trip_us; /* from us, and so including both games' ticks. 0 if it is not known */
  int32_t away;           /* its link is down, or its game stands still */
  char name[64];
} relan_lockstep_player;

/* With no URL, it comes from the switches. Gives NULL for a bad option, or as relan_room_join() does. */
RELAN_API relan_lockstep* relan_lockstep_join(const char* url, const relan_lockstep_options* options);
/* The others go on without us from the first frame for which we gave no input. */
RELAN_API int relan_lockstep_leave(relan_lockstep* match);

/* Any player may. It gives RELAN_AGAIN until we are one. */
RELAN_API int relan_lockstep_start(relan_lockstep* match);

/* Gives 1 while an input of ours is due, and the number of its frame unless `number` is NULL; or else 0. */
RELAN_API int relan_lockstep_wants_input(relan_lockstep* match, uint32_t* number);
RELAN_API int relan_lockstep_give_input(relan_lockstep* match, const uint32_t* words);

/* Gives 1 and the next frame, or 0. It is an error while the hash of the last one is owed. */
RELAN_API int relan_lockstep_next_frame(relan_lockstep* match, relan_lockstep_frame* frame);
/* Of all the state that the frame has left behind. */
RELAN_API int relan_lockstep_give_hash(relan_lockstep* match, uint32_t hash);

RELAN_API int relan_lockstep_get_status(relan_lockstep* match, relan_lockstep_status* status);
/* For a slot of the status's `players`. */
RELAN_API int relan_lockstep_get_player(relan_lockstep* match, int slot, relan_lockstep_player* player);

/* As relan_host_failure() and relan_host_drops(). Another version is RELAN_FAILURE_REFUSED. */
RELAN_API int relan_lockstep_failure(relan_lockstep* match, char* text, size_t capacity);
RELAN_API int relan_lockstep_drops(relan_lockstep* match, char* text, size_t capacity);

/* A replay of the frames that we have run, for the port to store. `size` is the buffer's, and becomes the
 * replay's, also with RELAN_TOO_SMALL. */
RELAN_API int relan_lockstep_save(relan_lockstep* match, void* buffer, size_t* size);
/* A match to watch, whose hashes are compared with the recorded ones. Gives NULL if it is damaged, or of
 * another version. */
RELAN_API relan_lockstep* relan_lockstep_replay(const void* data, size_t size, const char* version);

typedef struct relan_lockstep_test {
  uint32_t size;
  uint32_t players; /* 0 is 2 */
  uint32_t frames;  /* 0 is 3,600 */
  uint32_t seed;
  uint32_t
      input_masks[RELAN_LOCKSTEP_MAX_WORDS]; /* the bits that the game knows. All zeros is 16 of the first */
  void* (*create)(void* user);
  uint32_t (*step)(void* game, const relan_lockstep_frame* frame); /* gives the hash */
  void (*destroy)(void* game);
  void* user;
} relan_lockstep_test;

/* Looks for non-determinism on one machine, with no network. It plays the same random inputs, joins and
 * leaves on one game, and then on two side by side. Gives 0 if they all agree, or 1 and the first frame where
 * they do not. So it finds state that is shared, left over or unset, and the use of clocks and addresses. */
RELAN_API int relan_lockstep_self_test(const relan_lockstep_test* test, uint32_t* bad_frame);

#ifdef __cplusplus
}
#endif

#endif
