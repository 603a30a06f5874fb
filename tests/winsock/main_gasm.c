/* Runs the WinSock cases as a gasm guest, with the params mode, url and filter. Exits with their status. */
#include <relan/thread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"

#define EXPORT(name) __attribute__((export_name(name)))

__attribute__((import_module("gasm"), import_name("param"))) int gasm_param(const char* name,
                                                                            size_t name_size, char* value,
                                                                            size_t capacity);

static char mode[16];
static char url[256];
static char filter[256];
static relan_handle table;

static void read_param(const char* name, char* value, size_t capacity) {
  gasm_param(name, strlen(name), value, capacity - 1);
}

static uint32_t run(void* unused) {
  (void)unused;
  return (uint32_t)run_table(mode, url[0] ? url : NULL, filter[0] ? filter : NULL);
}

EXPORT("gasm_abi_version") int gasm_abi_version(void) { return 0; }

/* A simulation needs no frames, and must be started from the root thread. */
EXPORT("gasm_init") int gasm_init(void) {
  read_param("mode", mode, sizeof mode);
  read_param("url", url, sizeof url);
  read_param("filter", filter, sizeof filter);
  if (strcmp(mode, "sim") == 0) exit((int)run(NULL));
  table = relan_thread_create(run, NULL, 1 << 20);
  return table == NULL;
}

EXPORT("gasm_frame") void gasm_frame(void) {
  uint32_t status = 0;
  relan_frame();
  if (relan_thread_result(table, &status) == RELAN_OK) exit((int)status);
}
