#include "games/babo/rules/map.h"

#include <bit>

#include "core/bytes/little_endian.h"
#include "core/bytes/text.h"

namespace relan::babo {
namespace {

constexpr uint32_t kGridOnly = 10010;  // file format versions
constexpr uint32_t kWithPositions = 10011;
constexpr uint32_t kThemed = 20201;
constexpr uint32_t kWithBlocks = 20202;
// Positions are sent as signed 16-bit hundredths of a cell.
constexpr int kMaxSide = 327;

Vec read_point(LittleReader& reader) {
  return {std::bit_cast<float>(reader.u32()), std::bit_cast<float>(reader.u32()),
          std::bit_cast<float>(reader.u32())};
}

std::vector<Vec> read_list(LittleReader& reader) {
  std::vector<Vec> points;
  for (size_t left = reader.u16(); left > 0 && reader.ok(); --left) points.push_back(read_point(reader));
  return points;
}

void read_positions(LittleReader& reader, uint32_t version, Map& map) {
  constexpr size_t kObjectives = 24;  // bytes: two positions that no mode uses
  if (version != kWithBlocks) {
    map.pods = {read_point(reader), read_point(reader)};
    reader.bytes(kObjectives);
    map.spawns = read_list(reader);
    map.team_spawns = {read_list(reader), read_list(reader)};
    return;
  }
  map.spawns = read_list(reader);
  for (int block = 0; block < 4; ++block) {
    const uint16_t mode = reader.u16();
    if (mode == 2) map.pods = {read_point(reader), read_point(reader)};  // capture the flag: the flags' homes
    if (mode != 3) continue;
    reader.bytes(kObjectives);
    map.team_spawns = {read_list(reader), read_list(reader)};
  }
}

}  // namespace

std::variant<Map, std::string> Map::parse(std::string name, Bytes file) {
  const auto is_plain = [](char letter) { return letter > ' ' && letter <= '~' && letter != '%'; };
  if (name.empty() || name.size() > kMaxName || !std::ranges::all_of(name, is_plain))
    return "needs a name of up to 15 ASCII characters, with no space or %";
  if (file.size() > kMaxFile) return "is above 1 MiB";
  Map map{std::move(name), std::move(file)};
  LittleReader reader(map.file);
  const uint32_t version = reader.u32();
  if (reader.ok() && version != kGridOnly && version != kWithPositions && version != kThemed &&
      version != kWithBlocks)
    return "has the unknown version " + std::to_string(version);
  reader.bytes(version == kWithBlocks ? 29 : version == kThemed ? 4 : 0);  // the author, theme and weather
  map.width = reader.u16();
  map.height = reader.u16();
  if (reader.ok() && (std::min(map.width, map.height) < 3 || std::max(map.width, map.height) > kMaxSide))
    return "is " + std::to_string(map.width) + " by " + std::to_string(map.height) +
           " cells, and not 3 to 327 each way";
  for (int left = reader.ok() ? map.width * map.height : 0; left > 0; --left)
    map.cells.push_back(static_cast<uint8_t>(reader.u16()));  // the high byte is the dirt level
  if (version != kGridOnly) read_positions(reader, version, map);
  if (!reader.ok()) return "is cut short";
  const auto is_finite = [](Vec point) { return std::isfinite(dot(point, point)); };
  if (!std::ranges::all_of(map.spawns, is_finite) || !std::ranges::all_of(map.pods, is_finite))
    return "has a spawn point or a flag that is nowhere";
  return map;
}

bool Map::has_pods() const {
  return std::ranges::none_of(
      pods, [](Vec pod) { return std::max({std::abs(pod.x), std::abs(pod.y), std::abs(pod.z)}) <= 0.0001F; });
}

int Map::area() const {
  int floor = 0;
  for (int y = 1; y < height - 1; ++y) {
    for (int x = 1; x < width - 1; ++x) floor += is_wall(x, y) ? 0 : 1;
  }
  return floor;
}

std::shared_ptr<const Map> find_map(const MapList& maps, std::string_view name) {
  const auto found =
      std::ranges::find_if(maps, [&](const auto& map) { return equals_ignoring_case(map->name, name); });
  return found == maps.end() ? nullptr : *found;
}

}  // namespace relan::babo
