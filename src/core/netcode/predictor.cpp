#include "core/netcode/predictor.h"

#include <algorithm>
#include <utility>

namespace relan::netcode {
namespace {

// kDrag is the share of the speed lost per step at drag_speed. kRevsDecay makes the revs fall quadratically.
constexpr float kDrag = 4587.0F / 65536;
constexpr float kRevsDecay = 3145.0F / 65536;

int steps_between(int64_t from, uint16_t to) {
  return static_cast<int16_t>(to - static_cast<uint16_t>(from));
}

// Rotates `row` around the axis `turn`, by an angle equal to the length of `turn`.
Vector rotated(Vector row, Vector turn) {
  const Vector axis = turn.unit();
  const float cosine = std::cos(turn.length());
  return row * cosine + axis.cross(row) * std::sin(turn.length()) + axis * (axis.dot(row) * (1 - cosine));
}

// Opposite directions have no defined midpoint.
Vector halfway(Vector from, Vector to) { return from.dot(to) < -0.999F ? to : (from + to).unit(); }

}  // namespace

void Predictor::report(uint16_t step, const Body& body, bool snap) {
  const bool is_new = newest_ ? steps_between(newest_->step, step) > 0
                              : silence_ >= kLongGap || steps_between(reported_, step) > 0;
  if (is_new) newest_ = {step, body, snap || (newest_ && newest_->snap)};
}

std::optional<Body> Predictor::step() {
  cooldown_ = std::max(cooldown_ - 1, 0);
  bool snap = false;
  if (newest_) {
    snap = accept(*std::exchange(newest_, std::nullopt));
  } else {
    ++estimate_;
    silence_ = std::min(silence_ + 1, kLongGap);
  }
  if (!started_) return std::nullopt;
  obstacle_.reset();
  advance(static_cast<float>(estimate_ - std::exchange(predicted_, estimate_)));

  const Body before = std::exchange(shown_, body_);
  if (snap) return shown_;
  shown_.position = (before.position + body_.position) * 0.5F;
  shown_.forward = halfway(before.forward, body_.forward);
  const Vector right = halfway(before.right, body_.right);
  shown_.right = (right - shown_.forward * right.dot(shown_.forward)).unit();
  shown_.revs = (before.revs + body_.revs) / 2;
  return shown_;
}

bool Predictor::accept(const Report& report) {
  const int gap = steps_between(reported_, report.step);
  const bool restart = !std::exchange(started_, true) || gap <= 0 || gap >= kLongGap;
  predicted_ = reported_ += gap;
  const int64_t error = reported_ - estimate_;
  // Correct half of the error, rounded down.
  estimate_ = restart || std::abs(error) > kMaxClockError ? reported_ : estimate_ + (error >> 1);
  silence_ = 0;
  body_ = report.body;
  update_drag();

  // Do not extrapolate the body through an obstacle that it has just hit locally.
  if (const auto steps = static_cast<float>(estimate_ - predicted_); obstacle_ && steps != 0) {
    const float towards = body_.velocity.dot(*obstacle_);
    const float most = ((shown_.position - body_.position).dot(*obstacle_) + 1) / steps;
    if (most > 0 && towards > most) body_.velocity = body_.velocity - *obstacle_ * (towards - most);
  }
  const bool asked = report.snap && cooldown_ == 0;
  if (asked) cooldown_ = kSnapCooldown;
  return asked || restart;
}

// `steps` may be negative.
void Predictor::advance(float steps) {
  body_.position = body_.position + body_.velocity * steps + drag_ * (steps * (std::abs(steps) + 1) / 2);
  body_.velocity = body_.velocity + drag_ * steps;
  body_.right = rotated(body_.right, body_.spin * steps);
  body_.forward = rotated(body_.forward, body_.spin * steps);
  // Clamp, because the revs would otherwise fall without limit while no report arrives.
  body_.revs = std::max(body_.revs + body_.revs_change * steps - kRevsDecay * steps * steps, 0.0F);
  body_.revs_change -= 2 * kRevsDecay * steps;
  update_drag();
}

// Drag acts along the body's heading, or along its velocity if the body lies on its side.
void Predictor::update_drag() {
  const Vector way =
      (body_.forward.cross(body_.right).y < 0.1F ? body_.velocity : body_.forward).level().unit();
  const float speed = body_.drag_speed > 0 ? way.dot(body_.velocity) / body_.drag_speed : 0;
  drag_ = way * (-kDrag * body_.drag_speed * std::clamp(speed * std::abs(speed), -1.0F, 1.0F));
}

void Predictor::collide(const Body& shown) {
  const Vector against = (body_.velocity - shown.velocity).level().unit();
  shown_ = shown;
  body_.velocity = shown.velocity;
  body_.spin = shown.spin;
  update_drag();
  if (against.length() == 0) return;
  obstacle_ = against;
  body_.position = body_.position - against * (body_.position - shown.position).dot(against);
}

}  // namespace relan::netcode
