/* The chat's console as a gasm guest (a wasm module), for a page or any other runner.
 *
 * The runner calls gasm_frame() once per frame, and that call must return, but the chat blocks. The former
 * main() therefore runs as a cooperative thread, and relan_frame() runs the threads.
 */
#include <relan/thread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "chat.h"
#include "packet.h"

#define IMPORT(name) __attribute__((import_module("gasm"), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))

IMPORT("log") void gasm_log(const char* text, size_t size);
IMPORT("param") int gasm_param(const char* name, size_t name_size, char* value, size_t capacity);

enum { INPUT_MS = 20, GOODBYE_MS = 5000 };

static relan_handle main_thread;
static relan_handle quit;
static int failed; /* needs no lock, since only one thread runs at a time */

void console_printf(const char* format, ...) {
  char line[2 * MAX_PACKET];
  va_list values;
  va_start(values, format);
  vsnprintf(line, sizeof line, format, values);
  va_end(values);
  gasm_log(line, strlen(line));
}

/* Reads a gasm parameter, and returns 0 if it is not set. `value` is left empty if the parameter does not
 * fit. */
static int read_param(const char* name, char* value, size_t capacity) {
  const int size = gasm_param(name, strlen(name), value, capacity - 1);
  const int too_long = size >= (int)capacity;
  if (too_long) console_printf("! %s is too long: the most is %d bytes", name, (int)capacity - 1);
  value[size < 0 || too_long ? 0 : size] = '\0';
  return size >= 0;
}

/* Sends the lines that the player has typed, which arrive as the parameters line.0, line.1 and so on. */
static void say_new_lines(void) {
  static unsigned next;
  for (;; next++) {
    char name[32];
    char line[MAX_TEXT + 1];
    snprintf(name, sizeof name, "line.%u", next);
    if (!read_param(name, line, sizeof line)) return;
    if (line[0] != '\0') chat_say(line);
  }
}

static uint32_t run_chat(void* unused) {
  char name[MAX_NAME + 1];
  char ipx[8];
  (void)unused;
  read_param("name", name, sizeof name);
  const int use_ipx = read_param("ipx", ipx, sizeof ipx) && strcmp(ipx, "0") != 0;

  failed = !chat_start(name, use_ipx);
  if (failed) return 1;
  while (relan_wait(&quit, 1, 0, INPUT_MS) == RELAN_TIMEOUT) say_new_lines();
  chat_stop();
  return 0;
}

EXPORT("gasm_abi_version") int gasm_abi_version(void) { return 0; }

EXPORT("gasm_init") int gasm_init(void) {
  quit = relan_event_create(1, 0, NULL);
  main_thread = quit != NULL ? relan_thread_create(run_chat, NULL, 0) : NULL;
  return main_thread == NULL;
}

EXPORT("gasm_frame") void gasm_frame(void) {
  relan_frame();
  if (failed) exit(1);
}

/* No frame follows this call, but the threads can still finish: during relan_wait() they run and their clock
 * jumps ahead. */
EXPORT("gasm_exit") void gasm_exit(void) {
  relan_event_set(quit);
  relan_wait(&main_thread, 1, 0, GOODBYE_MS);
  relan_frame();
}
