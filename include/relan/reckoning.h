/* Dead reckoning: predicts where to draw another player's body, such as a car, between that player's reports.
 * These functions do not use the network. They are not deterministic, so keep their results out of a lockstep
 * simulation. Time is measured in the game's steps, and the y axis points up.
 *
 * Every function except relan_predictor_create() returns a relan_result.
 *
 * Threads: any thread may call at any time.
 */
#ifndef RELAN_RECKONING_H
#define RELAN_RECKONING_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The pose and motion of a body. Leave fields that do not apply at zero. */
typedef struct relan_body {
  float position[3];
  float velocity[3];
  float right[3]; /* `right` and `forward` are unit vectors */
  float forward[3];
  float spin[3];    /* radians per step, about the world's axes */
  float drag_speed; /* the speed at which drag removes 7% of the speed per step. 0 means no drag */
  float revs;
  float revs_change;
} relan_body;

typedef struct relan_predictor relan_predictor;

/* Creates a predictor for one body, or returns NULL. The caller releases it with relan_predictor_destroy().
 */
RELAN_API relan_predictor* relan_predictor_create(void);
RELAN_API int relan_predictor_destroy(relan_predictor* predictor);

/* Passes a received report to the predictor. `step` is the sender's step counter, which may wrap. Only the
 * newest report is used. With `snap`, the shown pose jumps to the report instead of moving gradually, at most
 * once in 100 steps. The pose also jumps after a gap of 100 steps. */
RELAN_API int relan_predictor_report(relan_predictor* predictor, uint16_t step, const relan_body* body,
                                     int snap);
/* Call this once per local step. It moves the shown pose halfway to the prediction and stores the pose in
 * `shown`. Returns RELAN_AGAIN until the first report. */
RELAN_API int relan_predictor_step(relan_predictor* predictor, relan_body* shown);
/* Passes the changed body back to the predictor. Call this after a step if local collision handling has
 * changed the shown body. */
RELAN_API int relan_predictor_collide(relan_predictor* predictor, const relan_body* shown);

enum { RELAN_CAR_STATE_SIZE = 30 };

/* The car state that OpenCMR2 sends. Height and vertical speed are not sent. */
typedef struct relan_car_state {
  /* `position` is relative to the centre of `cell`, and at most 128 away. The largest values are 5 for
   * speeds, 0.2 for spins, 1 for drag_speed and 10 for revs. */
  relan_body body;
  float progress; /* along the current segment of the route, 0 to 1 */
  float steering; /* -1 to 1 */
  uint16_t step;
  uint16_t cell;
  uint16_t route_point; /* up to 1,023 */
  int8_t lap;           /* -15 to 15 */
  uint8_t upright, braking, throttle, loose, snap, paused;
} relan_car_state;

/* Writes the state as RELAN_CAR_STATE_SIZE bytes. Values out of range are clamped. */
RELAN_API int relan_car_state_encode(const relan_car_state* state, void* bytes, size_t capacity);
/* Parses exactly RELAN_CAR_STATE_SIZE bytes into `state`. */
RELAN_API int relan_car_state_decode(relan_car_state* state, const void* bytes, size_t size);

#ifdef __cplusplus
}
#endif

#endif
