/* The bot. It reads only the game state, so it is deterministic and the rules can use it for the drone. */
#include "game.h"

static Vector nearest_spark(const Game* game, Vector from) {
  Vector best = {0, 0};
  int64_t least = INT64_MAX;
  for (const Spark* spark = game->sparks; spark < game->sparks + MAX_SPARKS; spark++) {
    const Vector way = minus(spark->place, from);
    if (spark->age == 0 || dot(way, way) >= least) continue;
    least = dot(way, way);
    best = spark->place;
  }
  return best;
}

static const Comet* find_prey(const Game* game, const Comet* own) {
  for (const Comet* other = game->comets; other < game->comets + MAX_COMETS; other++) {
    if (other != own && other->links > own->links && other->links > LEAST_TO_BANK &&
        within(other->tail[1], own->place, 170 * PIXEL))
      return other;
  }
  return NULL;
}

uint32_t pilot(const Game* game, int slot) {
  const Comet* own = &game->comets[slot];
  const int enough = game->clock > FINISH - 5 * SECOND ? LEAST_TO_BANK : 6 + slot % 3;
  const Comet* prey = own->rest == 0 ? find_prey(game, own) : NULL;
  Vector target = own->links >= enough ? game->gate : nearest_spark(game, own->place);
  if (prey != NULL) target = plus(prey->tail[1], scaled(prey->speed, 6, 1));

  /* The drone uses less thrust, so that a beginner has a chance. */
  const Vector way =
      with_length(minus(target, plus(own->place, scaled(own->speed, 10, 1))), own->is_drone ? 85 : 127);
  const int dashes = prey != NULL && within(target, own->place, 120 * PIXEL);
  return (uint8_t)way.x | (uint32_t)(uint8_t)way.y << 8 | (dashes ? PAD_DASH : 0U);
}
