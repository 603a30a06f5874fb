// Any 30 bytes must decode to a state that the predictor accepts, and that survives re-encoding.
#include "core/netcode/car_state.h"

#include <bit>

#include "core/bytes/reader.h"
#include "core/netcode/predictor.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::car_state_fuzz {
namespace {

void body(ByteView input) {
  netcode::Predictor predictor;
  for (Reader script(input); script.remaining() > 0;) {
    const auto state = netcode::decode_car_state(script.bytes(RELAN_CAR_STATE_SIZE));
    if (!state) return;
    const relan_car_state again = netcode::decode_car_state(netcode::encode_car_state(*state)).value();
    check(again.step == state->step && again.lap == state->lap && again.body.revs == state->body.revs);
    predictor.report(state->step, std::bit_cast<netcode::Body>(state->body), state->snap != 0);
    for (int steps = state->cell % 128; steps >= 0; --steps)
      check(std::isfinite(predictor.step().value().position.length()));
  }
}

Bytes sample(Random& random) { return random.bytes(RELAN_CAR_STATE_SIZE * random.between(1, 5)); }

const Target kTarget("car_state", body, sample);

}  // namespace
}  // namespace relan::fuzz::car_state_fuzz
