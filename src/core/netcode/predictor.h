#pragma once

#include <cstdint>
#include <optional>

#include "core/netcode/body.h"

namespace relan::netcode {

// OpenCMR2's predictor for one remote body. Unlike that, it recovers from a long gap and from the step's
// wrap.
class Predictor {
 public:
  // After this many steps without a report that it could use, it takes any, and starts afresh from it.
  static constexpr int kLongGap = 100;
  static constexpr int kSnapCooldown = 100;
  // An estimate of the sender's step that is further off than this is replaced rather than averaged.
  static constexpr int kMaxClockError = 50;

  void report(uint16_t step, const Body& body, bool snap);
  // Nothing until there has been a report.
  std::optional<Body> step();
  void collide(const Body& shown);

 private:
  struct Report {
    uint16_t step = 0;
    Body body;
    bool snap = false;
  };

  // Gives whether the shown pose is to snap.
  bool accept(const Report& report);
  void advance(float steps);
  void update_drag();

  std::optional<Report> newest_;
  Body body_;
  Vector drag_;
  Body shown_;
  bool started_ = false;
  // In the sender's steps, which here do not wrap.
  int64_t reported_ = 0;
  int64_t predicted_ = 0;
  int64_t estimate_ = 0;
  int silence_ = kLongGap;
  int cooldown_ = 0;
  std::optional<Vector> obstacle_;  // the way in which the body hit something in the last step
};

}  // namespace relan::netcode
