// Collides rays and deployed bots with a map's walls.
#include <algorithm>

#include "games/babo/rules/map.h"

namespace relan::babo {
namespace {

using Cell = std::array<int, 2>;

struct Ray {
  [[nodiscard]] Vec at(float fraction) const { return start + (end - start) * fraction; }

  bool hit(Vec point, size_t axis, float sign) {
    end = point;
    normal = {};
    normal[axis] = sign;
    return true;
  }

  bool hits_cell(const Map& map, Cell cell) {
    if (!map.contains(cell[0], cell[1])) return false;
    const auto is_inside = [&](Vec point, size_t axis) {
      return point[axis] >= static_cast<float>(cell[axis]) &&
             point[axis] <= static_cast<float>(cell[axis] + 1);
    };
    const bool is_wall = map.is_wall(cell[0], cell[1]);
    const float top = is_wall ? map.wall_height(cell[0], cell[1]) : 0;
    if (start.z > top && end.z <= top) {
      const Vec point = at((start.z - top) / std::abs((end.z - top) - (start.z - top)));
      if (is_inside(point, 0) && is_inside(point, 1)) return hit(point, 2, 1);
    }
    for (size_t face = 0; is_wall && face < 4; ++face) {
      const size_t axis = face / 2;
      const bool is_low = face % 2 == 0;
      const auto edge = static_cast<float>(cell[axis] + (is_low ? 0 : 1));
      const bool crosses =
          is_low ? start[axis] <= edge && edge < end[axis] : start[axis] >= edge && edge > end[axis];
      if (!crosses) continue;
      const Vec point = at(std::abs(edge - start[axis]) / std::abs(end[axis] - start[axis]));
      if (is_inside(point, 1 - axis) && point.z < top) return hit(point, axis, is_low ? -1 : 1);
    }
    return false;
  }

  Vec start;
  Vec& end;
  Vec& normal;
};

constexpr float kBotRadius = 0.15F;
constexpr float kGap = 0.05F;  // cells left between a bot and a wall

// Returns the coordinate at which a bot clears `edge`, on the side given by `sign`.
float clear_of(int edge, float sign) { return static_cast<float>(edge) + sign * kBotRadius + sign * kGap; }

bool is_wall_beside(const Map& map, Cell cell, size_t axis, int step) {
  cell[axis] += step;
  return map.is_wall(cell[0], cell[1]);
}

// Moves a bot that is inside a wall to the nearest adjacent floor cell.
Vec step_to_nearest_floor(const Map& map, Cell cell, const Vec before) {
  Vec position = before;
  float nearest = 2;
  for (size_t face = 0; face < 4; ++face) {
    const size_t axis = face / 2;
    const int step = face % 2 == 0 ? -1 : 1;
    const float depth = before[axis] - static_cast<float>(cell[axis]);
    const float distance = step < 0 ? depth : 1 - depth;
    if (is_wall_beside(map, cell, axis, step) || distance >= nearest) continue;
    nearest = distance;
    position[axis] = clear_of(cell[axis] + (step < 0 ? 0 : 1), static_cast<float>(step));
  }
  return position;
}

}  // namespace

bool cast_ray(const Map& map, Vec start, Vec& end, Vec& normal) {
  Cell cell{truncated(start.x), truncated(start.y)};
  if (!map.contains(cell[0], cell[1])) return false;
  if (map.is_wall(cell[0], cell[1]) && start.z < map.wall_height(cell[0], cell[1])) {
    end = start;
    return true;
  }
  const Vec delta = end - start;
  const size_t main = std::abs(delta.x) > std::abs(delta.y) ? 0 : 1;
  const size_t across = 1 - main;
  const bool rises = delta[main] > 0;
  const int last = truncated(end[main]);
  Ray ray{start, end, normal};
  while (map.contains(cell[0], cell[1]) && (rises ? cell[main] <= last : cell[main] >= last)) {
    for (const int aside : {0, -1, 1}) {
      Cell candidate = cell;
      candidate[across] += aside;
      if (ray.hits_cell(map, candidate)) return true;
    }
    cell[main] += rises ? 1 : -1;
    const float travelled = rises ? static_cast<float>(cell[main]) - start[main]
                                  : start[main] - static_cast<float>(cell[main] + 1);
    cell[across] = truncated(start[across] + delta[across] * (travelled / std::abs(delta[main])));
  }
  return false;
}

Vec push_out_of_walls(const Map& map, Vec position) {
  const Cell size{map.width, map.height};
  const Cell cell{std::clamp(truncated(position.x), -2, size[0] + 1),
                  std::clamp(truncated(position.y), -2, size[1] + 1)};
  for (size_t axis = 0; axis < 2; ++axis) {
    float& value = position[axis];
    if (is_wall_beside(map, cell, axis, 1) && value + kBotRadius + kGap > static_cast<float>(cell[axis] + 1))
      value = clear_of(cell[axis] + 1, -1);
    if (is_wall_beside(map, cell, axis, -1) && value - kBotRadius - kGap < static_cast<float>(cell[axis]))
      value = clear_of(cell[axis], 1);
    if (cell[axis] <= 0) value = clear_of(1, 1);
    if (cell[axis] >= size[axis] - 1) value = clear_of(size[axis] - 1, -1);
  }
  return map.is_wall(cell[0], cell[1]) ? step_to_nearest_floor(map, cell, position) : position;
}

}  // namespace relan::babo
