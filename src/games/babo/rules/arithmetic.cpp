#include "games/babo/rules/arithmetic.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "core/bytes/bytes.h"

namespace relan::babo {
namespace {

// The polynomials, their grouping and their ranges are from Sun's fdlibm, as in musl, so that the results
// agree to the last bit.
float sine_near_zero(double x) {
  const double square = x * x;
  const double cube = square * x;
  return static_cast<float>((x + cube * (-0x15555554cbac77.0p-55 + square * 0x111110896efbb2.0p-59)) +
                            cube * (square * square) *
                                (-0x1a00f9e2cae774.0p-65 + square * 0x16cd878c3b46a7.0p-71));
}

float cosine_near_zero(double x) {
  const double square = x * x;
  const double fourth = square * square;
  return static_cast<float>(((1 + square * -0x1ffffffd0c5e81.0p-54) + fourth * 0x155553e1053a42.0p-57) +
                            (fourth * square) * (-0x16c087e80f1e27.0p-62 + square * 0x199342e0ee5069.0p-68));
}

// Returns sin(size + shift * pi / 2), for size >= 0.
float shifted_sine(float size, ptrdiff_t shift) {
  constexpr std::array kQuarterEnds{0x1.921fb4p-1F, 0x1.2d97c6p+1F, 0x1.f6a7a2p+1F, 0x1.5fdbbep+2F,
                                    0x1.c463aap+2F};
  require(size <= kQuarterEnds.back());
  const ptrdiff_t quarters = std::ranges::lower_bound(kQuarterEnds, size) - kQuarterEnds.begin();
  const double rest = size - static_cast<double>(quarters) * (std::numbers::pi / 2);
  const float value = (quarters + shift) % 2 == 0 ? sine_near_zero(rest) : cosine_near_zero(rest);
  return (quarters + shift) % 4 < 2 ? value : -value;
}

// Returns x - atan(x), for small x.
float arc_correction(float x) {
  const float square = x * x;
  const float fourth = square * square;
  const float odd = square * (3.3333328366e-01F + fourth * (1.4253635705e-01F + fourth * 6.1687607318e-02F));
  const float even = fourth * (-1.9999158382e-01F + fourth * -1.0648017377e-01F);
  return x * (odd + even);
}

float positive_arc_tangent(float size) {
  // Argument reduction: returns (high + low) + atan(x), where high + low is a known angle.
  const auto beyond = [](float high, float low, float x) { return high - ((arc_correction(x) - low) - x); };
  if (size >= 0x1p26F) return 1.5707962513e+00F;
  if (size >= 2.4375F) return beyond(1.5707962513e+00F, 7.5497894159e-08F, -1 / size);
  if (size >= 1.1875F) return beyond(9.8279368877e-01F, 3.4473217170e-08F, (size - 1.5F) / (1 + 1.5F * size));
  if (size >= 0.6875F) return beyond(7.8539812565e-01F, 3.7748947079e-08F, (size - 1) / (size + 1));
  if (size >= 0.4375F) return beyond(4.6364760399e-01F, 5.0121582440e-09F, (2 * size - 1) / (2 + size));
  return size < 0x1p-12F ? size : size - arc_correction(size);
}

}  // namespace

float sine(float radians) {
  const float value = shifted_sine(std::abs(radians), 0);
  return std::signbit(radians) ? -value : value;
}

float cosine(float radians) { return shifted_sine(std::abs(radians), 1); }
float arc_tangent(float value) { return std::copysign(positive_arc_tangent(std::abs(value)), value); }

Vec rotate(Vec point, float degrees, Vec axis) {
  const float radians = degrees * 0.017453F;  // pi / 180, rounded as in the original game
  const float c = cosine(radians);
  const float s = sine(radians);
  const float k = 1 - c;
  const auto [x, y, z] = axis;
  return {dot({c + k * x * x, k * x * y - z * s, k * x * z + y * s}, point),
          dot({k * x * y + z * s, c + k * y * y, k * y * z - x * s}, point),
          dot({k * x * z - y * s, k * y * z + x * s, c + k * z * z}, point)};
}

bool hits_sphere(Vec start, Vec& end, Vec centre, float radius) {
  const float size = length(end - start);
  if (size == 0) return false;
  const Vec direction = (end - start) / size;
  const float along = dot(centre - start, direction);
  const Vec nearest = along < 0 ? start : along > size ? end : start + direction * along;
  const bool hits = squared_distance(nearest, centre) <= radius * radius;
  if (hits) end = nearest;
  return hits;
}

int MsvcRandom::integer(int first, int second) {
  const auto [low, high] = std::minmax(first, second);
  return low == high ? low : low + next() % (high - low);
}

float MsvcRandom::real(float first, float second) {
  const auto [low, high] = std::minmax(first, second);
  const float width = high - low;
  if (width == 0) return low;
  const float precision = 30000 / width;
  return low + static_cast<float>(next() % std::max(truncated(width * precision), 1)) / precision;
}

// Draws z, then y, then x: the order in which the original game's compiler evaluated the arguments.
Vec MsvcRandom::vector(Vec first, Vec second) {
  const float z = real(first.z, second.z);
  const float y = real(first.y, second.y);
  return {real(first.x, second.x), y, z};
}

}  // namespace relan::babo
