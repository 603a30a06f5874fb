// A .bvm file.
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

  // The error completes "it ...".
  static std::variant<Map, std::string> parse(std::string name, Bytes file);

  [[nodiscard]] bool contains(int x, int y) const { return x >= 0 && y >= 0 && x < width && y < height; }
  // So is everything off the map.
  [[nodiscard]] bool is_wall(int x, int y) const { return !contains(x, y) || (cell(x, y) & 0x80) == 0; }
  [[nodiscard]] float wall_height(int x, int y) const { return static_cast<float>(cell(x, y) & 0x7F); }
  [[nodiscard]] uint8_t cell(int x, int y) const {
    return cells[static_cast<size_t>(y) * static_cast<size_t>(width) + static_cast<size_t>(x)];
  }
  [[nodiscard]] bool has_pods() const;
  // Floor cells, without the outer ring.
  [[nodiscard]] int area() const;

  std::string name;
  Bytes file;  // for clients to download
  int width = 0;
  int height = 0;
  Bytes cells;
  std::array<Vec, 2> pods;  // of the blue flag and the red one
  std::vector<Vec> spawns;
  std::array<std::vector<Vec>, 2> team_spawns;  // which no mode uses
};

// The maps that a server has. Games share them.
using Shelf = std::vector<std::shared_ptr<const Map>>;

// In any letter case. Null if there is none.
std::shared_ptr<const Map> find_map(const Shelf& shelf, std::string_view name);

// On a hit `end` moves to it. The normal is left as it was if `start` is inside a wall.
bool cast_ray(const Map& map, Vec start, Vec& end, Vec& normal);

inline bool is_clear(const Map& map, Vec start, Vec end) {
  Vec normal;
  return !cast_ray(map, start, end, normal);
}

// For a bot.
Vec push_out_of_walls(const Map& map, Vec position);

}  // namespace relan::babo
