/* Runs the game in a lockstep match. This is all of its netcode, shared by the native and wasm builds. */
#ifndef ARENA_TABLE_H
#define ARENA_TABLE_H

#include "game.h"

/* Indexes into Table.settings. Each setting defaults to 0. README.md describes them. */
enum { BOT, PLAYERS, SEED, DELAY, RATE, FRAMES, FLIP, SETTING_COUNT };
extern const char* const setting_names[SETTING_COUNT];

typedef struct Table {
  uint32_t settings[SETTING_COUNT];
  uint32_t id; /* see ID_SHIFT */
  relan_lockstep* match;
  relan_lockstep_status status;
  Game game;
  uint32_t hash;
  uint32_t stalled; /* ticks since the last frame */
  char desync[200]; /* describes the first desync. Empty until there is one */
} Table;

/* Starts joining the match. A NULL `url` is read from the switches. Returns 0 on failure: see relan_error().
 */
int table_join(Table* table, const char* url, const char* name);
/* Submits the input `pad` and runs the frames that are due. Call it table_rate() times a second. */
void table_tick(Table* table, uint32_t pad);
uint32_t table_rate(const Table* table);
int table_is_over(const Table* table);

#endif
