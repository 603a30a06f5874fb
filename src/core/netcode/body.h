#pragma once

#include <cmath>

namespace relan::netcode {

struct Vector {
  [[nodiscard]] float dot(Vector other) const { return x * other.x + y * other.y + z * other.z; }
  [[nodiscard]] Vector cross(Vector other) const {
    return {y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x};
  }
  [[nodiscard]] Vector level() const { return {x, 0, z}; }
  [[nodiscard]] float length() const { return std::sqrt(dot(*this)); }
  // Zero stays zero.
  [[nodiscard]] Vector unit() const { return length() > 1e-9F ? *this * (1 / length()) : Vector(); }

  Vector operator+(Vector other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector operator-(Vector other) const { return *this + other * -1; }
  Vector operator*(float factor) const { return {x * factor, y * factor, z * factor}; }

  float x = 0;
  float y = 0;
  float z = 0;
};

// As relan_body, field for field.
struct Body {
  Vector position;
  Vector velocity;
  Vector right;
  Vector forward;
  Vector spin;
  float drag_speed = 0;
  float revs = 0;
  float revs_change = 0;
};

}  // namespace relan::netcode
