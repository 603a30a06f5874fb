// Measures the error of the predicted position under loss. The baseline shows the last report unchanged.
#include "core/netcode/predictor.h"

#include <algorithm>
#include <bit>
#include <cstdio>

#include "core/netcode/car_state.h"
#include "core/sim/random.h"

namespace {

using namespace relan;
using netcode::Body;

constexpr size_t kSteps = 100'000;

// A car at about one unit a step that weaves around a ring of radius 80, all within one cell.
Body car_at(size_t step) {
  const auto place = [](double time) {
    const double radius = 80 + 8 * std::sin(time / 30);
    const double angle = time / 80 + 0.1 * std::sin(time / 47);
    return netcode::Vector{static_cast<float>(radius * std::cos(angle)), 0,
                           static_cast<float>(radius * std::sin(angle))};
  };
  const auto time = static_cast<double>(step);
  const netcode::Vector velocity = place(time + 1) - place(time);
  return {.position = place(time),
          .velocity = velocity,
          .right = netcode::Vector{0, 1, 0}.cross(velocity.unit()),
          .forward = velocity.unit()};
}

void print(std::vector<float>& errors) {
  std::ranges::sort(errors);
  std::printf(" %.2f | %.2f |", static_cast<double>(errors[errors.size() / 2]),
              static_cast<double>(errors[errors.size() * 99 / 100]));
}

void measure(size_t loss_percent, size_t burst) {
  sim::Random random(1);
  netcode::Predictor predictor;
  Body last;
  std::vector<float> ours;
  std::vector<float> held;
  bool losing = false;
  for (size_t step = 0; step < kSteps; ++step) {
    const Body truth = car_at(step);
    if (step > 0 && step % burst == 0) losing = random.below(100) < loss_percent;
    if (!losing) {
      last = std::bit_cast<Body>(
          netcode::decode_car_state(netcode::encode_car_state({std::bit_cast<relan_body>(truth)}))->body);
      predictor.report(static_cast<uint16_t>(step), last, false);
    }
    ours.push_back((predictor.step()->position - truth.position).length());
    held.push_back((last.position - truth.position).length());
  }
  std::printf("| %zu%% | %zu |", loss_percent, burst);
  print(ours);
  print(held);
  std::printf("\n");
}

}  // namespace

int main() {
  std::printf(
      "| Loss | In runs of | Median | 99th percentile | Yardstick's median | Its 99th "
      "|\n|---|---|---|---|---|---|\n");
  measure(0, 1);
  for (const size_t burst : {1U, 10U}) {
    for (const size_t loss : {5U, 20U, 50U}) measure(loss, burst);
  }
}
