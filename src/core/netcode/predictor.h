#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

namespace relan::netcode {

struct Vector {
  [[nodiscard]] float dot(Vector other) const { return x * other.x + y * other.y + z * other.z; }
  [[nodiscard]] Vector cross(Vector other) const {
    return {y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x};
  }
  [[nodiscard]] Vector level() const { return {x, 0, z}; }  // the horizontal part; y points up
  [[nodiscard]] float length() const { return std::sqrt(dot(*this)); }
  // The zero vector stays zero.
  [[nodiscard]] Vector unit() const { return length() > 1e-9F ? *this * (1 / length()) : Vector(); }

  Vector operator+(Vector other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector operator-(Vector other) const { return *this + other * -1; }
  Vector operator*(float factor) const { return {x * factor, y * factor, z * factor}; }

  float x = 0;
  float y = 0;
  float z = 0;
};

// A rigid body's state. Mirrors relan_body, field for field.
struct Body {
  Vector position;
  Vector velocity;
  Vector right;  // `right` and `forward` are unit vectors that give the orientation
  Vector forward;
  Vector spin;            // radians per step, about the world's axes
  float drag_speed = 0;   // the speed at which drag removes 7% of the speed per step. Zero for no drag
  float revs = 0;         // engine speed
  float revs_change = 0;  // per step
};

// Dead reckoning for one remote body, from the states that its owner reports. Follows the rally game
// OpenCMR2, but also recovers from long gaps and from wraparound of the step number.
class Predictor {
 public:
  // After this many steps without a usable report, the predictor restarts from any report.
  static constexpr int kLongGap = 100;
  static constexpr int kSnapCooldown = 100;  // steps after a snap in which requests to snap are ignored
  // We estimate the sender's current step. An error of more steps than this resets the estimate.
  static constexpr int kMaxClockError = 50;

  // Stores the sender's state at `step`. With `snap`, the shown pose jumps there instead of blending.
  void report(uint16_t step, const Body& body, bool snap);
  // Advances one step, and returns the pose to show. Returns nullopt before the first report.
  std::optional<Body> step();
  void collide(const Body& shown);  // applies a local collision, which left the body as `shown`

 private:
  struct Report {
    uint16_t step = 0;
    Body body;
    bool snap = false;
  };

  // Returns whether the shown pose should snap instead of blending.
  bool accept(const Report& report);
  void advance(float steps);
  void update_drag();

  std::optional<Report> newest_;
  Body body_;    // the prediction, which shown_ follows
  Vector drag_;  // acceleration due to drag
  Body shown_;
  bool started_ = false;
  // The sender's step numbers, unwrapped.
  int64_t reported_ = 0;            // of the last accepted report
  int64_t predicted_ = 0;           // to which body_ has been advanced
  int64_t estimate_ = 0;            // at which we believe the sender is now
  int silence_ = kLongGap;          // steps since the last accepted report
  int cooldown_ = 0;                // steps left of kSnapCooldown
  std::optional<Vector> obstacle_;  // direction of a collision in the last step
};

}  // namespace relan::netcode
