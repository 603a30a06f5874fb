/* The rules of Comets. The next state follows from the last one and the frame's inputs, and from nothing
 * else. */
#ifndef ARENA_GAME_H
#define ARENA_GAME_H

#include <relan/lockstep.h>

#include "vector.h"

/* Raise it with any change to the rules, so that old and new builds refuse each other. */
#define GAME_VERSION "comets 1"

enum { MAX_COMETS = 8, MAX_TAIL = 20, MAX_SPARKS = 48, MAX_EVENTS = 12, LEAST_TO_BANK = 3 };

/* Lengths. The rim's centre is at 0, 0. */
enum { PIXEL = 256, RIM = 420 * PIXEL, HEAD = 16 * PIXEL, GATE = 44 * PIXEL };

/* Times, in frames. */
enum {
  SECOND = 60,
  COUNTDOWN = 3 * SECOND,
  FINISH = COUNTDOWN + 75 * SECOND,
  ROUND = FINISH + 6 * SECOND,
  DASH_TIME = 14,
  DASH_REST = 90,
  GATE_TIME = 15 * SECOND
};

typedef struct Comet {
  int32_t flies;
  int32_t is_drone; /* company for one who is alone */
  Vector place, speed;
  int32_t rest;   /* until it can dash again */
  int32_t shield; /* until it can be robbed again */
  int32_t score, wins;
  int32_t links;
  Vector tail[MAX_TAIL];
} Comet;

typedef struct Spark {
  int32_t age; /* 0 if there is none */
  Vector place, speed;
} Spark;

enum { EVENT_BANK = 1, EVENT_THEFT, EVENT_CRASH };

/* For the page to show. */
typedef struct Event {
  int32_t kind, frame, slot, amount;
  Vector place;
} Event;

/* All zeros at the start. It has only 32-bit fields, so that there is no padding to hash. */
typedef struct Game {
  uint32_t random;
  int32_t frame, players;
  int32_t clock; /* of the round */
  Vector gate;
  int32_t gate_left;
  Comet comets[MAX_COMETS];
  Spark sparks[MAX_SPARKS];
  int32_t event_count;
  Event events[MAX_EVENTS];
} Game;

/* An input is the direction's x and y, from -127 to 127, in a byte each, and then this bit. */
enum { PAD_DASH = 1 << 16, PAD_BITS = 2 * PAD_DASH - 1 };

static inline int is_dashing(const Comet* comet) { return comet->rest > DASH_REST - DASH_TIME; }

/* Gives the new state's hash. */
uint32_t game_step(Game* game, const relan_lockstep_frame* frame);

/* What a bot would press. */
uint32_t pilot(const Game* game, int slot);

#endif
