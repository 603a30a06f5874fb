#include "view.h"

#include <stdarg.h>
#include <stdio.h>

/* The JSON output. The buffer is twice the size that a full arena needs. */
static char text[32768];
static size_t used;

__attribute__((format(printf, 1, 2))) static void put(const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int size = vsnprintf(text + used, sizeof text - used, format, values);
  va_end(values);
  if (size > 0 && (size_t)size < sizeof text - used) used += (size_t)size;
}

static void put_string(const char* key, const char* value) {
  put("\"%s\":\"", key);
  for (const unsigned char* c = (const unsigned char*)value; *c != '\0'; c++)
    put(*c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
  put("\",");
}

static void put_number(const char* key, long value) { put("\"%s\":%ld,", key, value); }

/* Writes a vector in the units of game.h. */
static void put_vector(Vector v) { put("[%d,%d],", (int)v.x, (int)v.y); }

static void put_place(const char* key, Vector v) {
  put("\"%s\":", key);
  put_vector(v);
}

/* Closes an array or object. Every value is written with a trailing comma, so the last comma is removed. */
static void finish(char bracket) {
  if (text[used - 1] == ',') used--;
  put("%c,", bracket);
}

static void put_comet(const Table* table, int slot) {
  const Comet* comet = &table->game.comets[slot];
  relan_lockstep_player player = {.size = sizeof player, .name = "Drone"};
  if (!comet->is_drone) relan_lockstep_get_player(table->match, slot, &player);
  put("{");
  put_number("slot", slot);
  put_string("name", player.name);
  put_number("drone", comet->is_drone);
  put_number("roundTrip", (long)player.round_trip_us);
  put_number("away", player.away);
  put_number("score", comet->score);
  put_number("wins", comet->wins);
  put_number("charge", 100 - 100 * comet->rest / DASH_REST);
  put_number("dashing", is_dashing(comet));
  put_number("shielded", comet->shield > 0);
  put_place("place", comet->place);
  put_place("speed", comet->speed);
  put("\"tail\":[");
  for (int i = 0; i < comet->links; i++) put_vector(comet->tail[i]);
  finish(']');
  finish('}');
}

/* Lists the players whose input is missing. They are listed separately because a newly admitted player has no
 * comet yet. */
static void put_awaited(const Table* table) {
  put("\"awaited\":[");
  for (int slot = 0; slot < MAX_COMETS; slot++) {
    relan_lockstep_player player = {.size = sizeof player};
    if (!(table->status.waiting_for >> slot & 1)) continue;
    relan_lockstep_get_player(table->match, slot, &player);
    put("{");
    put_number("slot", slot);
    put_string("name", player.name);
    put_number("dropIn", (long)player.drop_in_ms);
    finish('}');
  }
  finish(']');
}

static void put_arena(const Table* table) {
  const Game* game = &table->game;
  put_place("gate", game->gate);
  put_number("gateLeft", 1000 * game->gate_left / GATE_TIME);
  put("\"comets\":[");
  for (int slot = 0; slot < MAX_COMETS; slot++) {
    if (game->comets[slot].flies) put_comet(table, slot);
  }
  finish(']');
  put("\"sparks\":[");
  for (const Spark* spark = game->sparks; spark < game->sparks + MAX_SPARKS; spark++) {
    if (spark->age != 0) put("[%d,%d,%d],", (int)spark->place.x, (int)spark->place.y, (int)spark->age);
  }
  finish(']');
  put("\"events\":[");
  for (const Event* event = game->events; event < game->events + MAX_EVENTS && event->kind != 0; event++) {
    put("{");
    put_number("kind", event->kind);
    put_number("age", game->frame - event->frame);
    put_number("slot", event->slot);
    put_number("amount", event->amount);
    put_place("place", event->place);
    finish('}');
  }
  finish(']');
}

const char* view_of(const Table* table) {
  char line[300];
  used = 0;
  put("{\"rules\":{\"pixel\":%d,\"rim\":%d,\"head\":%d,\"gate\":%d,\"leastToBank\":%d},", PIXEL, RIM, HEAD,
      GATE, LEAST_TO_BANK);
  put("\"hash\":\"%08x\",", (unsigned)table->hash);
  put_number("state", table_is_over(table) ? RELAN_LOCKSTEP_ENDED : table->status.state);
  put_number("slot", table->status.slot);
  put_number("frame", (long)table->status.next_frame);
  put_number("ready", (long)table->status.ready);
  put_number("delay", (long)table->status.delay);
  put_number("stalled", (long)table->stalled);
  put_number("untilStart", COUNTDOWN - table->game.clock);
  put_number("untilFinish", FINISH - table->game.clock);
  put_number("linkDown", table->status.link_down);
  put_number("failureCode", relan_lockstep_failure(table->match, line, sizeof line));
  put_string("failure", line);
  put_string("desync", table->desync);
  put_awaited(table);
  put_arena(table);
  finish('}');
  text[used - 1] = '\0';
  return text;
}
