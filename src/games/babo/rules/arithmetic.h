// Vector math, trigonometry and random numbers. Clients repeat these calculations, so they match the original
// game bit for bit: float32, the same order of operations, and no fused multiply-add (see CMakeLists.txt).
#pragma once

#include <cmath>
#include <cstdint>

namespace relan::babo {

inline constexpr float kDt = 1.0F / 30;  // seconds per frame

struct Vec {
  float& operator[](size_t axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  float operator[](size_t axis) const { return axis == 0 ? x : axis == 1 ? y : z; }

  friend Vec operator+(Vec a, Vec b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Vec operator-(Vec a, Vec b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend Vec operator*(Vec v, float k) { return {v.x * k, v.y * k, v.z * k}; }
  friend Vec operator/(Vec v, float k) { return {v.x / k, v.y / k, v.z / k}; }
  friend bool operator==(Vec, Vec) = default;

  float x = 0;
  float y = 0;
  float z = 0;
};

inline constexpr Vec kUp{0, 0, 1};

inline float dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec cross(Vec a, Vec b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline float length(Vec v) { return std::sqrt(dot(v, v)); }
inline float squared_distance(Vec a, Vec b) { return dot(a - b, a - b); }
inline Vec at_height(Vec v, float z) { return {v.x, v.y, z}; }

inline Vec unit(Vec v) {
  const float size = length(v);
  return size == 0 ? v : v * (1 / size);
}

inline Vec reflect(Vec v, Vec normal) { return v - normal * dot(v, normal) / length(normal) * 2; }

inline Vec bezier(Vec a, Vec b, Vec c, Vec d, float t) {
  const float u = 1 - t;
  return a * (u * u * u) + b * 3 * t * (u * u) + c * 3 * (t * t) * u + d * (t * t * t);
}

// Converts to an integer as x86 does, on any processor: NaN and out-of-range values become INT32_MIN.
inline int32_t truncated(float value) {
  return value > -0x1p31F && value < 0x1p31F ? static_cast<int32_t>(value) : INT32_MIN;
}

// Bit-identical to musl, the client's C library. sine() and cosine() require |radians| <= 9 pi / 4.
float sine(float radians);
float cosine(float radians);
float arc_tangent(float value);

// Requires |degrees| <= 400. `axis` is used as given, without normalising.
Vec rotate(Vec point, float degrees, Vec axis);

// Returns whether the segment passes within `radius` of `centre`. If so, moves `end` to the nearest point.
bool hits_sphere(Vec start, Vec& end, Vec centre, float radius);

// Microsoft's rand(), and the original engine's range functions on top of it.
struct MsvcRandom {
  int next() { return static_cast<int>((state = state * 214013 + 2531011) >> 16 & 0x7FFF); }
  // The bounds may be in either order. The upper bound is exclusive.
  int integer(int first, int second);
  float real(float first, float second);
  Vec vector(Vec first, Vec second);

  uint32_t state = 0;  // the seed, as given to srand()
};

}  // namespace relan::babo
