// Implements <relan/reckoning.h>: dead reckoning. A predictor extrapolates a remote body between updates.
#include <bit>

#include "apps/librelan/call.h"
#include "core/netcode/car_state.h"
#include "core/netcode/predictor.h"

namespace relan::librelan {
namespace {

struct PredictorHandle final : OfKind<HandleKind::kPredictor> {
  static constexpr std::string_view kName = "predictor";

  netcode::Predictor core;
};

// Rejects NaN and huge values in an input body, since a single NaN would corrupt the shown pose permanently.
template <typename Action>
int with_body(relan_predictor* handle, const relan_body* body_arg, bool is_input, Action action) {
  return handle_call<PredictorHandle>(handle, [&](PredictorHandle& predictor) -> int {
    if (body_arg == nullptr) return fail_null("the body");
    using Values = std::array<float, sizeof *body_arg / sizeof(float)>;
    if (is_input && !std::ranges::all_of(std::bit_cast<Values>(*body_arg),
                                         [](float value) { return std::abs(value) < 1e15F; })) {
      return fail(RELAN_INVALID, "a value of the body is no number, or is beyond 1e15.");
    }
    return invoke_body<int>(action, predictor.core);
  });
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;
using relan::netcode::Body;

relan_predictor* relan_predictor_create() {
  return call<relan_predictor*>(
      nullptr, [] { return static_cast<relan_predictor*>(add_handle(std::make_shared<PredictorHandle>())); });
}

int relan_predictor_destroy(relan_predictor* predictor) { return close_handle<PredictorHandle>(predictor); }

int relan_predictor_report(relan_predictor* predictor, uint16_t step, const relan_body* body, int snap) {
  return with_body(predictor, body, true,
                   [&](auto& core) { core.report(step, std::bit_cast<Body>(*body), snap != 0); });
}

int relan_predictor_step(relan_predictor* predictor, relan_body* shown) {
  return with_body(predictor, shown, false, [&](auto& core) -> int {
    const auto body = core.step();
    if (!body) return fail(RELAN_AGAIN, "the predictor has had no report yet.");
    *shown = std::bit_cast<relan_body>(*body);
    return RELAN_OK;
  });
}

int relan_predictor_collide(relan_predictor* predictor, const relan_body* shown) {
  return with_body(predictor, shown, true, [&](auto& core) { core.collide(std::bit_cast<Body>(*shown)); });
}

int relan_car_state_encode(const relan_car_state* state, void* bytes, size_t capacity) {
  return call([&]() -> int {
    if (state == nullptr || bytes == nullptr) return fail_null("the state and its bytes");
    if (capacity < RELAN_CAR_STATE_SIZE) return fail(RELAN_TOO_SMALL, "a car state needs 30 bytes.");
    std::ranges::copy(relan::netcode::encode_car_state(*state), space_of(bytes, capacity).begin());
    return RELAN_OK;
  });
}

int relan_car_state_decode(relan_car_state* state, const void* bytes, size_t size) {
  return call([&]() -> int {
    const auto decoded = relan::netcode::decode_car_state(view_of(bytes, size));
    if (state == nullptr) return fail_null("state");
    if (!decoded) return fail(RELAN_INVALID, "a car state has exactly 30 bytes.");
    *state = *decoded;
    return RELAN_OK;
  });
}
