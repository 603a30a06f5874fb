#include "game.h"

#include <stddef.h>
#include <string.h>

enum { LINK = 19 * PIXEL, REACH = HEAD + 9 * PIXEL, THRUST = 88, DASH_SPEED = 13 * PIXEL };
enum { SHIELD_TIME = 50, SPARK_RIPE = 20, SPARK_INTERVAL = 24 };

static const Vector centre = {0, 0};

static int32_t random_between(Game* game, int32_t low, int32_t high) {
  game->random = game->random * 1664525U + 1013904223U;
  return low + (int32_t)((game->random >> 8) % (uint32_t)(high - low + 1));
}

/* x and y are separate statements, because C does not specify the order in which an initializer is evaluated.
 */
static Vector random_vector(Game* game, int32_t shortest, int32_t longest) {
  const int32_t x = random_between(game, -1000, 1000);
  const int32_t y = random_between(game, -1000, 1000);
  return with_length((Vector){x, y}, random_between(game, shortest, longest));
}

static void note(Game* game, int32_t kind, const Comet* comet, int32_t amount) {
  game->events[game->event_count++ % MAX_EVENTS] =
      (Event){kind, game->frame, (int32_t)(comet - game->comets), amount, comet->place};
}

static void add_spark(Game* game, Vector place, Vector speed) {
  for (Spark* spark = game->sparks; spark < game->sparks + MAX_SPARKS; spark++) {
    if (spark->age != 0) continue;
    *spark = (Spark){1, place, speed};
    return;
  }
}

static void scatter_tail(Game* game, Comet* comet) {
  while (comet->links > 0)
    add_spark(game, comet->tail[--comet->links], random_vector(game, 2 * PIXEL, 7 * PIXEL));
}

static void move_gate(Game* game) {
  const Vector last = game->gate;
  do {
    game->gate = random_vector(game, RIM / 4, RIM - 2 * GATE);
  } while (within(game->gate, last, RIM * 3 / 4));
  game->gate_left = GATE_TIME;
}

static void launch(Game* game, int slot, int32_t is_drone, int32_t wins) {
  static const Vector places[MAX_COMETS] = {{-1, 0},  {1, 0}, {0, -1}, {0, 1},
                                            {-1, -1}, {1, 1}, {1, -1}, {-1, 1}};
  game->comets[slot] = (Comet){.flies = 1,
                               .is_drone = is_drone,
                               .place = with_length(scaled(places[slot], RIM, 1), RIM * 3 / 4),
                               .wins = wins};
}

static void start_round(Game* game) {
  game->clock = 0;
  game->gate = centre;
  game->gate_left = GATE_TIME;
  for (int i = 0; i < MAX_ABSENTEES; i++) game->absentees[i].score = 0;
  memset(game->sparks, 0, sizeof game->sparks);
  for (int i = 0; i < 12; i++) add_spark(game, random_vector(game, 2 * GATE, RIM * 2 / 3), centre);
  for (int slot = 0; slot < MAX_COMETS; slot++) {
    const Comet* comet = &game->comets[slot];
    if (comet->flies) launch(game, slot, comet->is_drone, comet->wins);
  }
}

static void finish_round(Game* game) {
  int32_t best = 1;
  for (int slot = 0; slot < MAX_COMETS; slot++) {
    if (game->comets[slot].score > best) best = game->comets[slot].score;
  }
  for (int slot = 0; slot < MAX_COMETS; slot++) game->comets[slot].wins += game->comets[slot].score == best;
}

static void note_absence(Game* game, int slot) {
  if (game->ids[slot] == 0) return;
  memmove(game->absentees + 1, game->absentees, (MAX_ABSENTEES - 1) * sizeof(Absentee));
  game->absentees[0] = (Absentee){game->ids[slot], game->comets[slot].score, game->comets[slot].wins};
  game->ids[slot] = 0;
}

/* Launches the comet of a player who joins. Returns whether the player has been in this match before. */
static int welcome(Game* game, int slot, int32_t id) {
  launch(game, slot, 0, 0);
  game->ids[slot] = id;
  for (int i = 0; id != 0 && i < MAX_ABSENTEES; i++) {
    if (game->absentees[i].id != id) continue;
    game->comets[slot].score = game->absentees[i].score;
    game->comets[slot].wins = game->absentees[i].wins;
    memmove(game->absentees + i, game->absentees + i + 1, (size_t)(MAX_ABSENTEES - 1 - i) * sizeof(Absentee));
    game->absentees[MAX_ABSENTEES - 1] = (Absentee){0};
    return 1;
  }
  return 0;
}

/* Adds and removes comets as players join and leave. The second player replaces the drone and starts a new
 * round. Later players, and players who return, join the round in progress. */
static void seat_players(Game* game, const relan_lockstep_frame* frame) {
  int restarts = game->players < 2;
  for (int slot = 0; slot < MAX_COMETS; slot++) {
    Comet* comet = &game->comets[slot];
    if (!comet->is_drone && !(frame->left >> slot & 1)) continue;
    note_absence(game, slot);
    scatter_tail(game, comet);
    *comet = (Comet){0};
  }
  game->players = 0;
  for (int slot = 0; slot < MAX_COMETS; slot++) {
    if ((frame->joined >> slot & 1) && welcome(game, slot, (int32_t)(frame->inputs[slot][0] >> ID_SHIFT)))
      restarts = 0;
    game->players += game->comets[slot].flies;
  }
  if (game->players == 1) launch(game, game->comets[0].flies, 1, 0);
  if (restarts) start_round(game);
}

static void keep_inside(Vector* place, Vector* speed, int32_t radius) {
  if (within(*place, centre, radius)) return;
  *place = with_length(*place, radius);
  const int64_t outward = dot(*speed, *place) / radius;
  if (outward > 0) *speed = minus(*speed, scaled(*place, outward * 7 / 4, radius));
}

static void steer(Comet* comet, uint32_t pad) {
  const Vector wish = at_most((Vector){(int8_t)(pad & 255), (int8_t)(pad >> 8 & 255)}, 127);
  const int has_wish = wish.x != 0 || wish.y != 0;
  if ((pad & PAD_DASH) && comet->rest == 0) {
    comet->speed = with_length(has_wish ? wish : comet->speed, DASH_SPEED);
    comet->rest = DASH_REST;
  }
  /* A longer tail reduces the acceleration. */
  comet->speed = plus(comet->speed, scaled(wish, (int64_t)THRUST * 45, (int64_t)127 * (45 + comet->links)));
}

static void fly(Comet* comet) {
  if (comet->rest > 0) comet->rest--;
  if (comet->shield > 0) comet->shield--;
  comet->speed = scaled(comet->speed, is_dashing(comet) ? 62 : 60, 64);
  comet->place = plus(comet->place, comet->speed);
  keep_inside(&comet->place, &comet->speed, RIM - HEAD);
  Vector ahead = comet->place;
  for (int i = 0; i < comet->links; i++) {
    const Vector pulled = plus(ahead, at_most(minus(comet->tail[i], ahead), i == 0 ? REACH : LINK));
    ahead = comet->tail[i] = plus(comet->tail[i], at_most(minus(pulled, comet->tail[i]), 2 * DASH_SPEED));
  }
}

static void drift_sparks(Game* game) {
  int count = 0;
  for (Spark* spark = game->sparks; spark < game->sparks + MAX_SPARKS; spark++) {
    if (spark->age == 0) continue;
    count++;
    spark->age++;
    spark->speed = scaled(spark->speed, 61, 64);
    spark->place = plus(spark->place, spark->speed);
    keep_inside(&spark->place, &spark->speed, RIM - HEAD);
  }
  if (game->clock % SPARK_INTERVAL == 0 && count < 8 + 2 * game->players)
    add_spark(game, random_vector(game, RIM / 8, RIM - 2 * HEAD), centre);
}

static void gather(Game* game, Comet* comet) {
  for (Spark* spark = game->sparks; spark < game->sparks + MAX_SPARKS && comet->links < MAX_TAIL; spark++) {
    if (spark->age < SPARK_RIPE || !within(spark->place, comet->place, REACH + 4 * PIXEL)) continue;
    comet->tail[comet->links] = comet->links == 0 ? spark->place : comet->tail[comet->links - 1];
    comet->links++;
    spark->age = 0;
  }
}

/* Scores the tail of a comet at the gate. Each spark is worth one point more than the previous spark. */
static void bank(Game* game, Comet* comet) {
  if (comet->links < LEAST_TO_BANK || !within(comet->place, game->gate, GATE)) return;
  const int32_t worth = comet->links * (comet->links + 1) / 2;
  comet->score += worth;
  comet->links = 0;
  note(game, EVENT_BANK, comet, worth);
  move_gate(game);
}

static void rob(Game* game, Comet* thief, Comet* victim) {
  if (!is_dashing(thief) || victim->shield > 0 || victim->links == 0) return;
  if (within(thief->place, victim->place, 2 * HEAD)) {
    note(game, EVENT_CRASH, victim, victim->links);
    scatter_tail(game, victim);
    return;
  }
  int cut = 0;
  while (cut < victim->links && !within(thief->place, victim->tail[cut], REACH)) cut++;
  if (cut == victim->links) return;
  note(game, EVENT_THEFT, thief, victim->links - cut);
  for (int i = cut; i < victim->links && thief->links < MAX_TAIL; i++)
    thief->tail[thief->links++] = victim->tail[i];
  victim->links = cut;
  thief->shield = SHIELD_TIME;
}

static void bounce(Comet* one, Comet* other) {
  if (!within(one->place, other->place, 2 * HEAD)) return;
  const Vector apart = with_length(minus(other->place, one->place), 2 * HEAD);
  const Vector overlap = scaled(minus(apart, minus(other->place, one->place)), 1, 2);
  one->place = minus(one->place, overlap);
  other->place = plus(other->place, overlap);
  const int64_t closing = dot(minus(one->speed, other->speed), apart);
  if (closing <= 0) return;
  const Vector push = scaled(apart, closing, dot(apart, apart));
  one->speed = minus(one->speed, push);
  other->speed = plus(other->speed, push);
}

/* Handles contact between comets. The slot that goes first rotates, so that no slot wins every tie. */
static void meet(Game* game) {
  Comet* order[MAX_COMETS];
  int count = 0;
  for (int i = 0; i < MAX_COMETS; i++) {
    order[count] = &game->comets[(game->frame + i) % MAX_COMETS];
    count += order[count]->flies;
  }
  for (int i = 0; i < count; i++) {
    gather(game, order[i]);
    bank(game, order[i]);
    for (int j = i + 1; j < count; j++) {
      rob(game, order[i], order[j]);
      rob(game, order[j], order[i]);
      bounce(order[i], order[j]);
    }
  }
}

static uint32_t hash_of(const Game* game) {
  uint32_t words[offsetof(Game, ids) / sizeof(uint32_t)];
  uint32_t hash = 0x811C9DC5;
  memcpy(words, game, sizeof words);
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    hash = ((hash << 5 | hash >> 27) ^ words[i]) * 0x01000193;
  return hash;
}

uint32_t game_step(Game* game, const relan_lockstep_frame* frame) {
  game->frame = (int32_t)frame->number;
  if (frame->number == 0) game->random = frame->seed;
  if (frame->joined != 0 || frame->left != 0) seat_players(game, frame);
  if (++game->clock == ROUND) start_round(game);
  if (game->clock == FINISH) finish_round(game);

  const int plays = game->clock >= COUNTDOWN && game->clock < FINISH;
  for (int slot = 0; slot < MAX_COMETS; slot++) {
    Comet* comet = &game->comets[slot];
    if (!comet->flies) continue;
    if (plays) steer(comet, comet->is_drone ? pilot(game, slot) : frame->inputs[slot][0]);
    fly(comet);
  }
  drift_sparks(game);
  if (plays && --game->gate_left == 0) move_gate(game);
  if (plays) meet(game);
  return hash_of(game);
}
