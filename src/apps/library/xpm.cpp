// Converts XPM, the only icon of many older games in Debian. XPM is an array of strings in C.
#include <charconv>
#include <sstream>

#include "apps/library/icons.h"
#include "core/bytes/little_endian.h"
#include "core/bytes/text.h"

namespace relan::library {
namespace {

constexpr uint32_t kMaxXpmSide = 256;

std::string_view take_xpm_string(std::string_view& rest) {
  while (!rest.empty() && !rest.starts_with('"')) {
    const size_t end = rest.starts_with("/*") ? rest.find("*/") : 1;
    rest.remove_prefix(std::min(end, rest.size()));
  }
  take_until(rest, '"');
  return take_until(rest, '"');
}

// Returns 0xAARRGGBB for a definition such as "c #FF8000". Most of X11's colour names become grey.
uint32_t xpm_colour(std::string_view definition) {
  std::istringstream words(to_lower(definition));
  std::string name;
  while (words >> name && name != "c") continue;
  words >> name;
  if (name == "none") return 0;
  if (name == "black") return 0xFF000000;
  if (name == "white") return 0xFFFFFFFF;
  if (!name.starts_with('#') || name.size() < 7) return 0xFF808080;
  uint32_t colour = 0xFF;
  for (size_t i = 0; i < 3; ++i) {
    const char* digits = name.data() + 1 + i * (name.size() / 3);
    uint8_t level = 0;
    std::from_chars(digits, digits + 2, level, 16);
    colour = colour << 8 | level;
  }
  return colour;
}

}  // namespace

std::string ico_of_xpm(std::string_view text) {
  uint32_t width = 0;
  uint32_t height = 0;
  size_t colours = 0;
  size_t code_size = 0;
  std::istringstream(std::string(take_xpm_string(text))) >> width >> height >> colours >> code_size;
  if (width == 0 || width > kMaxXpmSide || height == 0 || height > kMaxXpmSide || code_size == 0) return {};
  std::map<std::string_view, uint32_t> palette;
  for (size_t i = 0; i < colours; ++i) {
    const std::string_view line = take_xpm_string(text);
    if (line.size() < code_size) return {};
    palette[line.substr(0, code_size)] = xpm_colour(line.substr(code_size));
  }
  std::vector<std::string_view> rows(height);  // a bitmap starts at the bottom
  for (size_t i = height; i > 0; --i) rows[i - 1] = take_xpm_string(text);

  Bytes bitmap;
  LittleWriter writer(bitmap);
  writer.u32(40).u32(width).u32(2 * height).u16(1).u16(32).bytes(Bytes(24));  // the height includes the mask
  for (const std::string_view row : rows) {
    if (row.size() / code_size < width) return {};
    for (size_t x = 0; x < width; ++x) writer.u32(palette[row.substr(x * code_size, code_size)]);
  }
  writer.bytes(Bytes(size_t{(width + 31) / 32} * 4 * height));  // the mask, which alpha overrides
  return ico_of_picture(static_cast<uint8_t>(width), static_cast<uint8_t>(height), 32, bitmap);
}

}  // namespace relan::library
