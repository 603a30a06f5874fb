/* Host-clocked input exchange, as in racing games of the late 1990s: up to 8 racers simulate the same
 * controls, and nobody waits for a slow one. The host closes a row of everyone's controls 16 times a second
 * by its own clock, and repeats those of a racer who is late. A room holds one race. 32 times a second:
 *
 *   relan_exchange_give(race, &controls);
 *   while (relan_exchange_take(race, &tick) == 1) step(&game, &tick);
 *
 * Threads: any thread, at any time. No call blocks. What the others have said is taken in during calls, and
 * the host closes its rows then. Unless it says otherwise, a function gives a relan_result.
 */
#ifndef RELAN_EXCHANGE_H
#define RELAN_EXCHANGE_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relan_exchange relan_exchange;

enum { RELAN_EXCHANGE_MAX_RACERS = 8, RELAN_CONTROLS_MAX_COMMAND = 21, RELAN_CONTROLS_SIZE = 3 };

/* A value beyond its range is sent as the nearest within it, and such a command as none. */
typedef struct relan_controls {
  int8_t steering;  /* -64 to 62, in steps of 2 */
  uint8_t throttle; /* up to 124, in steps of 4 */
  uint8_t brake;    /* likewise */
  uint8_t command;  /* happens once, such as a gear shift. 0 is none */
  uint8_t handbrake, horn, toggle;
} relan_controls;

/* The three bytes of the wire. */
RELAN_API int relan_controls_encode(const relan_controls* controls, void* bytes, size_t capacity);
RELAN_API int relan_controls_decode(relan_controls* controls, const void* bytes, size_t size);

typedef struct relan_exchange_options {
  uint32_t size;
  uint32_t racer; /* our number, from the game's own lobby. Racer 0 is the host */
  uint32_t
      racers; /* for the host: the race starts when it has heard from this many, itself included. 0 is 2 */

  /* As for relan_room_join(). */
  const char* prefix;
  const char* default_room;
  int32_t hold_seconds;
} relan_exchange_options;

/* A row makes two ticks, and only the first has the commands. */
typedef struct relan_exchange_tick {
  uint32_t size;
  uint32_t number; /* from 0 */
  uint32_t racing; /* a bit for each racer. The others have full brake and command 1 */
  relan_controls controls[RELAN_EXCHANGE_MAX_RACERS];
} relan_exchange_tick;

/* With no URL, it comes from the switches. Gives NULL for a bad option, or as relan_room_join() does. */
RELAN_API relan_exchange* relan_exchange_join(const char* url, const relan_exchange_options* options);
/* The race ends with the host's leaving. */
RELAN_API int relan_exchange_leave(relan_exchange* race);

/* Each two are sent as one: their mean, with what either has pressed. Commands go one at a time. It gives
 * RELAN_AGAIN, and takes nothing, for a command while 16 are waiting. */
RELAN_API int relan_exchange_give(relan_exchange* race, const relan_controls* controls);
/* Gives 1 and the next tick, or 0 while there is none, or RELAN_CLOSED when there will be no more. A racer
 * who falls 128 rows behind is out, and a host who does holds the race up. */
RELAN_API int relan_exchange_take(relan_exchange* race, relan_exchange_tick* tick);

/* As relan_host_failure() and relan_host_drops(). Being out of the race is RELAN_FAILURE_REFUSED. */
RELAN_API int relan_exchange_failure(relan_exchange* race, char* text, size_t capacity);
RELAN_API int relan_exchange_drops(relan_exchange* race, char* text, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
