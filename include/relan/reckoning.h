/* Dead reckoning: where to show another player's body between its reports. It needs no network, and is not
 * deterministic, so keep it out of a simulation in lockstep. Time is in the game's steps, and y is up.
 *
 * Threads: any thread, at any time. Each function gives a relan_result, except the one that makes a
 * predictor.
 */
#ifndef RELAN_RECKONING_H
#define RELAN_RECKONING_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a body lacks stays zero. */
typedef struct relan_body {
  float position[3];
  float velocity[3];
  float right[3]; /* unit vectors */
  float forward[3];
  float spin[3];    /* radians a step, about the world's axes */
  float drag_speed; /* at which drag takes 7% of it each step. 0 is no drag */
  float revs;
  float revs_change;
} relan_body;

typedef struct relan_predictor relan_predictor;

RELAN_API relan_predictor* relan_predictor_create(void);
RELAN_API int relan_predictor_destroy(relan_predictor* predictor);

/* A report, with the sender's count of steps, which may wrap. Only the newest counts. With `snap` the shown
 * pose jumps to it, at most once in 100 steps. So it does after a gap of 100 steps. */
RELAN_API int relan_predictor_report(relan_predictor* predictor, uint16_t step, const relan_body* body,
                                     int snap);
/* Call it once in each of our steps. The shown pose moves halfway to the prediction. It gives RELAN_AGAIN
 * until there has been a report. */
RELAN_API int relan_predictor_step(relan_predictor* predictor, relan_body* shown);
/* After a step, if our own collisions have changed the shown body. */
RELAN_API int relan_predictor_collide(relan_predictor* predictor, const relan_body* shown);

enum { RELAN_CAR_STATE_SIZE = 30 };

/* OpenCMR2's car state. Height and vertical speed are not sent. */
typedef struct relan_car_state {
  /* `position` is from the centre of `cell`, up to 128 away. Speeds go up to 5, spins to 0.2, drag_speed to 1
   * and revs to 10. */
  relan_body body;
  float progress; /* in the route's segment, 0 to 1 */
  float steering; /* -1 to 1 */
  uint16_t step;
  uint16_t cell;
  uint16_t route_point; /* up to 1,023 */
  int8_t lap;           /* -15 to 15 */
  uint8_t upright, braking, throttle, loose, snap, paused;
} relan_car_state;

/* A value beyond its range is sent as the nearest within it. */
RELAN_API int relan_car_state_encode(const relan_car_state* state, void* bytes, size_t capacity);
RELAN_API int relan_car_state_decode(relan_car_state* state, const void* bytes, size_t size);

#ifdef __cplusplus
}
#endif

#endif
