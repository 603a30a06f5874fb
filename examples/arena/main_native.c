/* Headless Comets: runs a bot in a room, plays a replay, or runs the determinism self-test. */
#include <errno.h>
#include <relan/thread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"

enum { FAILED = 1, MISUSED = 2, DESYNCED = 3, MAX_REPLAY = 1 << 28 };

static const char usage[] =
    "Usage: arena INVITE [--name NAME] [--save FILE] [--frames N] [--flip FRAME]\n"
    "                    [--players N] [--seed N] [--delay FRAMES] [--rate N]\n"
    "       arena --replay FILE\n"
    "       arena --self-test\n"
    "INVITE is what \"relan host\" prints after \"relan join\", or ws://RELAY/ROOM.\n";

static Table table;
static volatile sig_atomic_t stopped;

static void stop(int number) { stopped = number; }

static int complain(const char* subject, const char* problem) {
  fprintf(stderr, "arena: %s: %s\n", subject, problem);
  return FAILED;
}

/* Replaces unprintable characters, because another player's name could contain terminal escape sequences. */
static void print_line(const char* text) {
  for (; *text != '\0'; text++) putchar(*text >= ' ' && *text <= '~' ? *text : '?');
  putchar('\n');
}

static int report(void) {
  char failure[300];
  printf("frame %u hash %08x scores", (unsigned)table.status.next_frame, (unsigned)table.hash);
  for (const Comet* comet = table.game.comets; comet < table.game.comets + MAX_COMETS; comet++) {
    if (comet->flies) printf(" %d", (int)comet->score);
  }
  putchar('\n');
  if (table.status.desynced) print_line(table.desync);
  if (relan_lockstep_failure(table.match, failure, sizeof failure) > 0)
    return complain("the match ended", failure);
  return table.status.desynced ? DESYNCED : 0;
}

static int save(const char* path) {
  size_t size = 0;
  relan_lockstep_save(table.match, NULL, &size);
  size *= 2; /* the replay may grow before the second call */
  void* bytes = malloc(size);
  FILE* file =
      bytes != NULL && relan_lockstep_save(table.match, bytes, &size) == RELAN_OK ? fopen(path, "wb") : NULL;
  const int written = file != NULL && fwrite(bytes, 1, size, file) == size;
  const int closed = file != NULL && fclose(file) == 0;
  free(bytes);
  return written && closed ? 0 : complain(path, strerror(errno));
}

static int play(const char* url, const char* name, const char* path) {
  table.settings[BOT] = 1;
  if (!table_join(&table, url, name)) return complain("cannot join", relan_error());
  signal(SIGINT, stop);
  signal(SIGTERM, stop);
  const uint64_t interval = 1000000 / table_rate(&table);
  for (uint64_t due = 1000 * relan_time_ms(); !stopped && !table_is_over(&table); due += interval) {
    const uint64_t now = 1000 * relan_time_ms();
    if (due > now) relan_sleep((uint32_t)((due - now) / 1000));
    if (due + 500000 < now) due = now;
    const int watched = table.status.size == 0 || table.status.slot < 0;
    table_tick(&table, 0);
    if (watched && table.status.slot >= 0) printf("playing in slot %d\n", (int)table.status.slot);
    fflush(stdout);
  }
  const int unsaved = path != NULL && table.status.next_frame > 0 ? save(path) : 0;
  const int result = report();
  relan_lockstep_leave(table.match);
  return result != 0 ? result : unsaved;
}

static int replay(const char* path) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) return complain(path, strerror(errno));
  void* bytes = malloc(MAX_REPLAY);
  const size_t size = bytes != NULL ? fread(bytes, 1, MAX_REPLAY, file) : 0;
  const int error = bytes == NULL || ferror(file) ? errno : 0;
  fclose(file);
  if (error == 0) table.match = relan_lockstep_replay(bytes, size, EARLIER_VERSION);
  if (error == 0 && table.match == NULL) table.match = relan_lockstep_replay(bytes, size, GAME_VERSION);
  free(bytes);
  if (table.match == NULL) return complain(path, error != 0 ? strerror(error) : relan_error());
  while (!table_is_over(&table)) table_tick(&table, 0);
  return report();
}

static void* create_game(void* user) {
  (void)user;
  return calloc(1, sizeof(Game));
}

static uint32_t step_game(void* game, const relan_lockstep_frame* frame) { return game_step(game, frame); }

static int self_test(void) {
  relan_lockstep_test test = {sizeof test, 0,         2 * ROUND, 1,   {PAD_BITS | 1 << ID_SHIFT},
                              create_game, step_game, free,      NULL};
  for (test.players = 1; test.players <= MAX_COMETS; test.players++) {
    uint32_t bad = 0;
    if (relan_lockstep_self_test(&test, &bad) == 0) continue;
    printf("two games of %u players differ in frame %u\n", (unsigned)test.players, (unsigned)bad);
    return DESYNCED;
  }
  puts("deterministic");
  return 0;
}

static int read_setting(const char* option, const char* value) {
  char* end = NULL;
  const unsigned long long number = strtoull(value, &end, 10);
  for (int i = PLAYERS; i < SETTING_COUNT; i++) {
    if (strncmp(option, "--", 2) != 0 || strcmp(option + 2, setting_names[i]) != 0) continue;
    table.settings[i] = (uint32_t)number;
    return end != value && *end == '\0' && number <= UINT32_MAX;
  }
  return 0;
}

int main(int count, char** words) {
  if (count == 2 && strcmp(words[1], "--self-test") == 0) return self_test();
  if (count == 3 && strcmp(words[1], "--replay") == 0) return replay(words[2]);
  const char* name = "bot";
  const char* path = NULL;
  int understood = count % 2 == 0 && words[1][0] != '-';
  for (int i = 2; understood && i < count; i += 2) {
    if (strcmp(words[i], "--name") == 0) {
      name = words[i + 1];
    } else if (strcmp(words[i], "--save") == 0) {
      path = words[i + 1];
    } else {
      understood = read_setting(words[i], words[i + 1]);
    }
  }
  if (understood) return play(words[1], name, path);
  fputs(usage, stderr);
  return MISUSED;
}
