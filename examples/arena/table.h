/* The game on a match: all of its netcode, for the native and the wasm build alike. */
#ifndef ARENA_TABLE_H
#define ARENA_TABLE_H

#include "game.h"

/* Each is 0 unless it is set. README.md says what they do. */
enum { BOT, PLAYERS, SEED, DELAY, RATE, FRAMES, FLIP, SETTING_COUNT };
extern const char* const setting_names[SETTING_COUNT];

typedef struct Table {
  uint32_t settings[SETTING_COUNT];
  relan_lockstep* match;
  relan_lockstep_status status;
  Game game;
  uint32_t hash;
  uint32_t stalled; /* ticks since the last frame */
  char desync[200]; /* a sentence, once there has been one */
} Table;

/* With no URL it comes from the switches. It gives 0 on failure: see relan_error(). */
int table_join(Table* table, const char* url, const char* name);
/* Call it at the table's rate. */
void table_tick(Table* table, uint32_t pad);
uint32_t table_rate(const Table* table);
int table_is_over(const Table* table);

#endif
