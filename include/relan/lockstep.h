/* Deterministic lockstep: every machine runs the same frames from the same inputs. A room holds one match,
 * with up to 16 players and any number of spectators, who may join and leave while it runs. Each player
 * occupies a numbered slot. Run this at each tick of the game's own clock:
 *
 *   while (relan_lockstep_wants_input(match, &number) == 1) relan_lockstep_give_input(match, &pad);
 *   if (relan_lockstep_next_frame(match, &frame) == 1) relan_lockstep_give_hash(match, step(&game, &frame));
 *
 * To catch up, run further frames in the same tick while the status's `ready` exceeds its `delay`.
 *
 * A player who holds up the match for its `hold_seconds` is dropped. Before a longer pause, such as loading a
 * level, call relan_lockstep_stay().
 *
 * Unless its comment states otherwise, a function returns a relan_result.
 *
 * Threads: any thread may call at any time, but only one should submit inputs and run frames. No call blocks.
 * Messages from peers are processed only during calls.
 */
#ifndef RELAN_LOCKSTEP_H
#define RELAN_LOCKSTEP_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relan_lockstep relan_lockstep;

enum { RELAN_LOCKSTEP_MAX_PLAYERS = 16, RELAN_LOCKSTEP_MAX_WORDS = 4, RELAN_LOCKSTEP_MAX_STAY = 600 };

typedef struct relan_lockstep_options {
  uint32_t size;
  /* The number of 32-bit words in one player's input for one frame. 0 means 1. */
  uint32_t words;
  /* Up to 63 bytes. Change it whenever the simulation changes: a match refuses other versions. */
  const char* version;
  const char* name; /* the player's name, up to 63 bytes */
  int32_t spectator;
  /* If nonzero, uses the two-player protocol of gasm's sumo game, which has 16 bits of input and none of the
   * settings below. */
  int32_t sumo;

  /* The first player in the room chooses these settings for everyone. */
  uint32_t max_players;   /* 0 means 16. Further players watch until a slot is free */
  uint32_t start_with;    /* start when this many have joined. 0 waits for relan_lockstep_start() */
  uint32_t delay;         /* input delay in frames, up to 120. 0 adapts it to the RTTs */
  uint32_t rate;          /* frames per second. 0 means 60 */
  uint32_t hash_interval; /* frames between hash reports, up to 1,024. 0 means 30 */
  uint32_t seed;          /* 0 means a random seed */

  /* These work as for relan_room_join(). `hold_seconds` is also how long the others wait for the caller's
   * input before they drop the caller: at least 5 s, at most 600 s, and 30 s for the values 0 and -1. */
  const char* prefix;
  const char* default_room;
  int32_t hold_seconds;
} relan_lockstep_options;

/* The inputs for one frame. `present`, `joined` and `left` are masks with a bit for each slot. */
typedef struct relan_lockstep_frame {
  uint32_t size;
  uint32_t number; /* counts from 0, also for a player who joined late */
  uint32_t seed;   /* the seed of the match */
  uint32_t present;
  uint32_t joined; /* players whose first frame this is */
  uint32_t left;   /* players whose last frame was the previous one. The slot may be in `joined` too */
  uint32_t inputs[RELAN_LOCKSTEP_MAX_PLAYERS][RELAN_LOCKSTEP_MAX_WORDS];
} relan_lockstep_frame;

enum relan_lockstep_state {
  RELAN_LOCKSTEP_JOINING = 0,
  RELAN_LOCKSTEP_LOBBY = 1,
  RELAN_LOCKSTEP_RUNNING = 2,
  /* The last player has left, the inputs have reached their limit of 64 MiB, the replay is over, or the match
   * has failed: see relan_lockstep_failure(). */
  RELAN_LOCKSTEP_ENDED = 3
};

typedef struct relan_lockstep_status {
  uint32_t size;
  int32_t state;
  int32_t slot; /* the caller's slot, or -1 while the caller is watching */
  uint32_t next_frame;
  uint32_t ready; /* frames that relan_lockstep_next_frame() could return now */
  uint32_t delay;
  uint32_t players;     /* mask of the players in the next frame and those about to join */
  uint32_t waiting_for; /* mask of the other players whose input for the next frame is missing */

  /* The first desync, meaning a frame whose hash differs between machines. The match continues unless the
   * game ends it. */
  int32_t desynced;
  uint32_t desync_frame; /* the first compared frame whose hashes differ */
  uint32_t desync_odd;   /* mask of the other players whose hash differs from the majority's */
  int32_t desync_ours;   /* nonzero if the caller's hash differs from the majority's */
  /* 0 if there is no majority. `desync_odd` then has the players who differ from the caller. */
  int32_t desync_majority;

  /* The caller's own link is down, and the library is reconnecting. `waiting_for` then blames nobody. */
  int32_t link_down;
} relan_lockstep_status;

typedef struct relan_lockstep_player {
  uint32_t size;
  uint32_t round_trip_us; /* RTT from the caller, including the tick latency of both games. 0 if unknown */
  int32_t away;           /* the player's link is down, or its game has stopped calling the library */
  char name[64];
  uint32_t
      drop_in_ms; /* the time until the player is dropped. 0 unless the match is waiting for the player */
} relan_lockstep_player;

/* Starts joining the room and its match. A NULL `url` is read from the switches. Returns a handle, which the
 * caller releases with relan_lockstep_leave(). Returns NULL if an option is invalid, or for the same reasons
 * as relan_room_join(). */
RELAN_API relan_lockstep* relan_lockstep_join(const char* url, const relan_lockstep_options* options);
/* Leaves the match and releases the handle. The others continue without the caller from the first frame for
 * which it submitted no input. */
RELAN_API int relan_lockstep_leave(relan_lockstep* match);

/* Starts the match. Any player may call this. Returns RELAN_AGAIN until the caller has a slot. */
RELAN_API int relan_lockstep_start(relan_lockstep* match);

/* Asks the others not to drop the caller for the next `seconds`, up to RELAN_LOCKSTEP_MAX_STAY, even if the
 * caller submits no input or makes no calls. Each call replaces the previous one, so 0 ends the request. In
 * wasm, let the current frame end before the pause, so that the request is sent. Has no effect with `sumo`.
 */
RELAN_API int relan_lockstep_stay(relan_lockstep* match, uint32_t seconds);
/* Changes the caller's name, which has up to 63 bytes. Names are not synchronized with frames, so keep them
 * out of the game's state. Has no effect with `sumo`. */
RELAN_API int relan_lockstep_set_name(relan_lockstep* match, const char* name);

/* Returns 1 if an input from the caller is due, and stores the number of its frame unless `number` is NULL.
 * Otherwise returns 0. */
RELAN_API int relan_lockstep_wants_input(relan_lockstep* match, uint32_t* number);
/* Submits the input that is due, which has as many words as the options specify. Returns RELAN_AGAIN if no
 * input is due. */
RELAN_API int relan_lockstep_give_input(relan_lockstep* match, const uint32_t* words);

/* Stores the next frame in `frame` and returns 1, or returns 0 if the frame is not ready. Returns
 * RELAN_INVALID if the previous frame's hash has not been submitted. */
RELAN_API int relan_lockstep_next_frame(relan_lockstep* match, relan_lockstep_frame* frame);
/* Submits a hash of the whole game state after the frame that was just run. */
RELAN_API int relan_lockstep_give_hash(relan_lockstep* match, uint32_t hash);

/* Fills in `status`. */
RELAN_API int relan_lockstep_get_status(relan_lockstep* match, relan_lockstep_status* status);
/* Fills in `player`. Returns RELAN_INVALID unless `slot` is in the status's `players`. */
RELAN_API int relan_lockstep_get_player(relan_lockstep* match, int slot, relan_lockstep_player* player);

/* Like relan_host_failure() and relan_host_drops(). A version mismatch is RELAN_FAILURE_REFUSED. After
 * RELAN_FAILURE_DROPPED, RELAN_FAILURE_OVERFLOW or RELAN_FAILURE_LOST, leave and join again with a new game
 * state. */
RELAN_API int relan_lockstep_failure(relan_lockstep* match, char* text, size_t capacity);
RELAN_API int relan_lockstep_drops(relan_lockstep* match, char* text, size_t capacity);

/* Writes a replay of the frames run so far to `buffer`, for the application to store. `*size` is the buffer's
 * capacity on entry and the replay's size on return, also when the result is RELAN_TOO_SMALL. */
RELAN_API int relan_lockstep_save(relan_lockstep* match, void* buffer, size_t* size);
/* Opens a replay as a match to watch, and keeps no pointer to `data`. The hashes that the caller submits are
 * compared with the recorded ones. Returns a handle, which the caller releases with relan_lockstep_leave(),
 * or NULL if the replay is damaged or has another version. */
RELAN_API relan_lockstep* relan_lockstep_replay(const void* data, size_t size, const char* version);

typedef struct relan_lockstep_test {
  uint32_t size;
  uint32_t players; /* 0 means 2 */
  uint32_t frames;  /* 0 means 3,600 */
  uint32_t seed;
  /* The input bits that the game uses. All zeros means the low 16 bits of the first word. */
  uint32_t input_masks[RELAN_LOCKSTEP_MAX_WORDS];
  void* (*create)(void* user);
  uint32_t (*step)(void* game, const relan_lockstep_frame* frame); /* runs a frame and returns the hash */
  void (*destroy)(void* game);
  void* user;
} relan_lockstep_test;

/* Tests the game for non-determinism on one machine, without a network. Plays the same random inputs, joins
 * and leaves on one instance of the game, and then on two instances side by side. Returns 0 if all hashes
 * agree. Otherwise returns 1 and stores the first differing frame in `bad_frame`. This detects state that is
 * shared between instances, left over or uninitialized, and any dependence on clocks or addresses. */
RELAN_API int relan_lockstep_self_test(const relan_lockstep_test* test, uint32_t* bad_frame);

#ifdef __cplusplus
}
#endif

#endif
