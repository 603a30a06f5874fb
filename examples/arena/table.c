#include "table.h"

#include <stdio.h>

/* The most frames that a late joiner runs per tick to catch up. They take a few milliseconds. */
enum { MOST_FRAMES = 600 };
/* How long the other players wait for a player whose link is down or whose game hangs. */
enum { HOLD_SECONDS = 10 };

const char* const setting_names[SETTING_COUNT] = {"bot",  "players", "seed", "delay",
                                                  "rate", "frames",  "flip"};

uint32_t table_rate(const Table* table) {
  return table->settings[RATE] != 0 ? table->settings[RATE] : SECOND;
}

int table_join(Table* table, const char* url, const char* name) {
  const uint32_t* settings = table->settings;
  const relan_lockstep_options options = {.size = sizeof options,
                                          .version = GAME_VERSION,
                                          .name = name,
                                          .max_players = MAX_COMETS,
                                          .start_with = settings[PLAYERS] != 0 ? settings[PLAYERS] : 1,
                                          .delay = settings[DELAY],
                                          .rate = table_rate(table),
                                          .seed = settings[SEED],
                                          .hold_seconds = HOLD_SECONDS};
  table->match = relan_lockstep_join(url, &options);
  return table->match != NULL;
}

static int has_run_enough(const Table* table) {
  return table->settings[FRAMES] != 0 && table->status.next_frame >= table->settings[FRAMES];
}

int table_is_over(const Table* table) {
  return table->status.state == RELAN_LOCKSTEP_ENDED || has_run_enough(table);
}

static void read_status(Table* table) {
  table->status.size = sizeof table->status;
  relan_lockstep_get_status(table->match, &table->status);
}

static void describe_desync(Table* table) {
  const relan_lockstep_status* status = &table->status;
  relan_lockstep_player odd = {.size = sizeof odd, .name = "one who has left"};
  int slot = 0;
  while (slot < MAX_COMETS && !(status->desync_odd >> slot & 1)) slot++;
  relan_lockstep_get_player(table->match, slot, &odd);
  const char* other = status->desync_odd != 0 ? odd.name : "the recording";
  snprintf(table->desync, sizeof table->desync, "Out of step since frame %u: %s differs from %s.",
           (unsigned)status->desync_frame, status->desync_ours ? "this game" : other,
           status->desync_majority ? "the others" : "this game");
}

void table_tick(Table* table, uint32_t pad) {
  relan_lockstep_frame frame = {.size = sizeof frame};
  table->stalled++;
  for (int count = 0; count < MOST_FRAMES && !has_run_enough(table); count++) {
    while (relan_lockstep_wants_input(table->match, NULL) == 1) {
      read_status(table);
      const uint32_t keys = table->settings[BOT] ? pilot(&table->game, table->status.slot) : pad;
      const uint32_t input = (keys & PAD_BITS) | table->id << ID_SHIFT;
      relan_lockstep_give_input(table->match, &input);
    }
    if (relan_lockstep_next_frame(table->match, &frame) != 1) break;
    if (frame.number != 0 && frame.number == table->settings[FLIP]) table->game.random ^= 1;
    table->hash = game_step(&table->game, &frame);
    relan_lockstep_give_hash(table->match, table->hash);
    table->stalled = 0;
    read_status(table);
    if (table->status.ready <= table->status.delay) break;
  }
  read_status(table);
  if (table->status.desynced && table->desync[0] == '\0') describe_desync(table);
}
