/* Comets as a gasm guest (a wasm module). The page supplies the player's input and calls arena_view() for
 * what to draw. */
#include <relan/thread.h>
#include <stdlib.h>
#include <string.h>

#include "view.h"

#define IMPORT(module, name) __attribute__((import_module(module), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))

IMPORT("gasm", "log") void gasm_log(const char* text, size_t size);
IMPORT("gasm", "param") int gasm_param(const char* name, size_t name_size, char* value, size_t capacity);
IMPORT("gasm", "set_frame_rate") void gasm_set_frame_rate(double rate);
IMPORT("arena", "pad") uint32_t arena_pad(void);
IMPORT("arena", "stepped") void arena_stepped(void);

static Table table;

/* Reads a gasm parameter. `value` is left empty if the parameter is not set or does not fit. */
static void read_param(const char* name, char* value, size_t capacity) {
  memset(value, 0, capacity);
  gasm_param(name, strlen(name), value, capacity - 1);
}

EXPORT("gasm_abi_version") int gasm_abi_version(void) { return 0; }

EXPORT("gasm_init") int gasm_init(void) {
  char value[64];
  for (int i = 0; i < SETTING_COUNT; i++) {
    read_param(setting_names[i], value, sizeof value);
    table.settings[i] = (uint32_t)strtoul(value, NULL, 10);
  }
  gasm_set_frame_rate(table_rate(&table));
  read_param("id", value, sizeof value);
  table.id = (uint32_t)strtoul(value, NULL, 10);
  read_param("name", value, sizeof value);
  if (table_join(&table, NULL, value)) return 0;
  gasm_log(relan_error(), strlen(relan_error()));
  return 1;
}

EXPORT("gasm_frame") void gasm_frame(void) {
  relan_frame();
  table_tick(&table, arena_pad());
  if (table.stalled == 0) arena_stepped();
}

EXPORT("gasm_exit") void gasm_exit(void) {
  relan_lockstep_leave(table.match);
  relan_frame();
}

/* The page calls this after it has changed the parameter `name`. */
EXPORT("arena_rename") void arena_rename(void) {
  char name[64];
  read_param("name", name, sizeof name);
  relan_lockstep_set_name(table.match, name);
}

EXPORT("arena_view") const char* arena_view(void) { return view_of(&table); }
