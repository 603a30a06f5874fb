/* The rules of Comets. The next state depends only on the previous state and the frame's inputs. */
#ifndef ARENA_GAME_H
#define ARENA_GAME_H

#include <relan/lockstep.h>

#include "vector.h"

/* Change this with any change to the rules, so that old and new builds refuse to play together. */
#define GAME_VERSION "comets 2"
/* That version has the same rules, except that no input has a player's id. So its replays still play. */
#define EARLIER_VERSION "comets 1"

enum {
  MAX_COMETS = 8,
  MAX_ABSENTEES = 16,
  MAX_TAIL = 20,
  MAX_SPARKS = 48,
  MAX_EVENTS = 12,
  LEAST_TO_BANK = 3
};

/* Lengths, in 1/256 of a pixel. The arena is a circle of radius RIM around 0, 0. */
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
  int32_t is_drone; /* the computer opponent of a player who is alone */
  Vector place, speed;
  int32_t rest;   /* frames until the comet can dash again */
  int32_t shield; /* frames until the comet can be robbed again */
  int32_t score, wins;
  int32_t links;
  Vector tail[MAX_TAIL];
} Comet;

typedef struct Spark {
  int32_t age; /* 0 if this entry is unused */
  Vector place, speed;
} Spark;

enum { EVENT_BANK = 1, EVENT_THEFT, EVENT_CRASH };

/* A recent event that the page animates. */
typedef struct Event {
  int32_t kind, frame, slot, amount;
  Vector place;
} Event;

/* A player who has left, and who gets the score and the wins back on returning. */
typedef struct Absentee {
  int32_t id, score, wins;
} Absentee;

/* The whole game state, initially all zeros. Every field has 32 bits, so that the hash covers no padding. */
typedef struct Game {
  uint32_t random;
  int32_t frame, players;
  int32_t clock; /* frames since the round began */
  Vector gate;
  int32_t gate_left;
  Comet comets[MAX_COMETS];
  Spark sparks[MAX_SPARKS];
  int32_t event_count;
  Event events[MAX_EVENTS];
  /* The hash ends here, because ids are random and a seed should fix the hash. A difference in these fields
   * shows in the scores. */
  int32_t ids[MAX_COMETS];
  Absentee absentees[MAX_ABSENTEES]; /* the most recent first */
} Game;

/* An input word has the direction's x and y, from -127 to 127, in a byte each, followed by the dash bit.
 * The remaining bits are the player's id, which stays the same when the player joins again. 0 means none. */
enum { PAD_DASH = 1 << 16, PAD_BITS = 2 * PAD_DASH - 1, ID_SHIFT = 17 };

static inline int is_dashing(const Comet* comet) { return comet->rest > DASH_REST - DASH_TIME; }

/* Runs one frame and returns the hash of the new state. */
uint32_t game_step(Game* game, const relan_lockstep_frame* frame);

/* Returns the input word that the bot chooses for the comet in `slot`. */
uint32_t pilot(const Game* game, int slot);

#endif
