// A parsed .bvm map file, and collision tests against its walls.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <variant>

#include "core/bytes/bytes.h"
#include "games/babo/rules/arithmetic.h"

namespace relan::babo {

struct Map {
  static constexpr size_t kMaxFile = 1 * kMiB;
  static constexpr size_t kMaxName = 15;

  // On failure, returns a phrase that completes the sentence "The map ...".
  static std::variant<Map, std::string> parse(std::string name, Bytes file);

  [[nodiscard]] bool contains(int x, int y) const { return x >= 0 && y >= 0 && x < width && y < height; }
  // Cells outside the map count as walls.
  [[nodiscard]] bool is_wall(int x, int y) const { return !contains(x, y) || (cell(x, y) & 0x80) == 0; }
  [[nodiscard]] float wall_height(int x, int y) const { return static_cast<float>(cell(x, y) & 0x7F); }
  [[nodiscard]] uint8_t cell(int x, int y) const {
    return cells[static_cast<size_t>(y) * static_cast<size_t>(width) + static_cast<size_t>(x)];
  }
  [[nodiscard]] bool has_pods() const;  // whether both flags have a home position ("pod")
  // Counts the floor cells, excluding the border.
  [[nodiscard]] int area() const;

  std::string name;
  Bytes file;     // for clients to download
  int width = 0;  // in cells, the unit of all positions and distances
  int height = 0;
  Bytes cells;              // row by row; bit 7 is set for floor, and bits 0 to 6 are a wall's height
  std::array<Vec, 2> pods;  // home positions of the blue and red flags
  std::vector<Vec> spawns;
  std::array<std::vector<Vec>, 2> team_spawns;  // listed by the console, but unused by every mode
};

// The maps that a server has loaded, shared by all its games.
using MapList = std::vector<std::shared_ptr<const Map>>;

// Case-insensitive. Returns null if there is no such map.
std::shared_ptr<const Map> find_map(const MapList& maps, std::string_view name);

// Returns true on a hit, and moves `end` to the hit point. `normal` is unchanged if `start` is inside a wall.
bool cast_ray(const Map& map, Vec start, Vec& end, Vec& normal);

inline bool is_clear(const Map& map, Vec start, Vec end) {
  Vec normal;
  return !cast_ray(map, start, end, normal);
}

// Returns the position of a deployed bot (a nuke or a mini bot), moved clear of the walls.
Vec push_out_of_walls(const Map& map, Vec position);

}  // namespace relan::babo
