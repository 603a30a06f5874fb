/* Host-clocked input exchange, as in racing games of the late 1990s. Up to 8 racers simulate the same
 * controls, and nobody waits for a slow racer. 16 times a second by its own clock, the race host (racer 0)
 * broadcasts a row, which holds every racer's controls. If a racer's controls are late, the host repeats the
 * previous ones. A room holds one race. Run this 32 times a second:
 *
 *   relan_exchange_give(race, &controls);
 *   while (relan_exchange_take(race, &tick) == 1) step(&game, &tick);
 *
 * Unless its comment states otherwise, a function returns a relan_result.
 *
 * Threads: any thread may call at any time. No call blocks. Messages from peers are processed only during
 * calls, and the host sends its rows only during calls.
 */
#ifndef RELAN_EXCHANGE_H
#define RELAN_EXCHANGE_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relan_exchange relan_exchange;

enum { RELAN_EXCHANGE_MAX_RACERS = 8, RELAN_CONTROLS_MAX_COMMAND = 21, RELAN_CONTROLS_SIZE = 3 };

/* One racer's controls. When sent, a value out of range is clamped, and a command out of range becomes 0. */
typedef struct relan_controls {
  int8_t steering;  /* -64 to 62, in steps of 2 */
  uint8_t throttle; /* up to 124, in steps of 4 */
  uint8_t brake;    /* up to 124, in steps of 4 */
  uint8_t command;  /* a one-time action, such as a gear shift. 0 means none */
  uint8_t handbrake, horn, toggle;
} relan_controls;

/* Convert controls to and from their wire format, which has RELAN_CONTROLS_SIZE bytes. */
RELAN_API int relan_controls_encode(const relan_controls* controls, void* bytes, size_t capacity);
RELAN_API int relan_controls_decode(relan_controls* controls, const void* bytes, size_t size);

typedef struct relan_exchange_options {
  uint32_t size;
  uint32_t racer; /* the caller's number, 0 to 7, assigned by the game's own lobby. Racer 0 is the host */
  /* Host only: the race starts when this many racers, including the host, have sent controls. 0 means 2. */
  uint32_t racers;

  /* These work as for relan_room_join(). */
  const char* prefix;
  const char* default_room;
  int32_t hold_seconds;
} relan_exchange_options;

/* The controls for one step of the simulation. Each row produces two ticks, and only the first of them
 * carries the commands. */
typedef struct relan_exchange_tick {
  uint32_t size;
  uint32_t number; /* from 0 */
  /* A bit for each racer in the race. The controls of the other racers have full brake and command 1. */
  uint32_t racing;
  relan_controls controls[RELAN_EXCHANGE_MAX_RACERS];
} relan_exchange_tick;

/* Starts joining the room and its race. A NULL `url` is read from the switches. Returns a handle, which the
 * caller releases with relan_exchange_leave(). Returns NULL if an option is invalid, or for the same reasons
 * as relan_room_join(). */
RELAN_API relan_exchange* relan_exchange_join(const char* url, const relan_exchange_options* options);
/* Leaves the race and releases the handle. If the host leaves, the race ends for everyone. */
RELAN_API int relan_exchange_leave(relan_exchange* race);

/* Submits the caller's current controls. Every two submissions are sent as one sample, which has the mean of
 * their values and the buttons that either has pressed. Commands are queued and sent reliably, one per
 * sample. If `controls` has a command and 16 commands are already queued, returns RELAN_AGAIN and ignores
 * `controls`. */
RELAN_API int relan_exchange_give(relan_exchange* race, const relan_controls* controls);
/* Stores the next tick in `tick` and returns 1. Returns 0 if no tick is ready, and RELAN_CLOSED if no more
 * will come. A racer that falls 128 rows behind is removed from the race. If the host falls that far behind,
 * the race pauses. */
RELAN_API int relan_exchange_take(relan_exchange* race, relan_exchange_tick* tick);

/* These work like relan_host_failure() and relan_host_drops(). A racer that is out of the race gets
 * RELAN_FAILURE_REFUSED. */
RELAN_API int relan_exchange_failure(relan_exchange* race, char* text, size_t capacity);
RELAN_API int relan_exchange_drops(relan_exchange* race, char* text, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
