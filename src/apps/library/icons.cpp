#include "apps/library/icons.h"

#include "apps/library/system.h"
#include "core/bytes/little_endian.h"
#include "core/bytes/text.h"

namespace relan::library {
namespace {

constexpr std::string_view kPngStart{"\x89PNG\r\n\x1A\n\0\0\0\rIHDR", 16};

// Returns the widest picture with the most colours, or an empty view if `bytes` is no ICO file.
std::string_view best_picture_of_ico(std::string_view bytes) {
  LittleReader reader(bytes_of(bytes));
  if (reader.u32() != 0x10000) return {};
  std::tuple<int, uint16_t, uint32_t, uint32_t> best;
  for (size_t count = reader.u16(); count > 0 && reader.ok(); --count) {
    const uint8_t width = reader.u8();
    reader.bytes(5);
    best = std::max(best, {width == 0 ? 256 : width, reader.u16(), reader.u32(), reader.u32()});
  }
  const auto [width, bits, size, offset] = best;
  return uint64_t{offset} + size <= bytes.size() ? bytes.substr(offset, size) : std::string_view();
}

// Whether the first element is <svg>. Declarations and comments may precede it.
bool is_svg(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  text = trim(text);
  while (text.starts_with("<?") || text.starts_with("<!")) {
    const size_t end = text.starts_with("<!--") ? text.find("-->") : 0;
    text.remove_prefix(std::min(text.find('<', std::max<size_t>(end, 1)), text.size()));
  }
  return text.starts_with("<svg");
}

}  // namespace

std::string ico_of_picture(uint8_t width, uint8_t height, uint16_t bits_per_pixel, ByteView picture) {
  Bytes file;
  LittleWriter writer(file);
  writer.u16(0).u16(1).u16(1);  // reserved, the type, and the number of pictures
  writer.u8(width).u8(height).u16(0).u16(1).u16(bits_per_pixel);
  writer.u32(static_cast<uint32_t>(picture.size())).u32(22).bytes(picture);
  return std::string(text_of(file));
}

std::optional<Icon> icon_of_bytes(std::string bytes) {
  if (bytes.starts_with("/* XPM */")) bytes = ico_of_xpm(bytes);
  if (bytes.size() > kMaxIconSize) return std::nullopt;
  if (bytes.starts_with(kPngStart)) return Icon{"image/png", std::move(bytes)};
  if (bytes.starts_with("\xFF\xD8\xFF")) return Icon{"image/jpeg", std::move(bytes)};
  const std::string_view picture = best_picture_of_ico(bytes);
  // Chromium may draw nothing for a PNG file inside an ICO file.
  if (picture.starts_with(kPngStart)) return Icon{"image/png", std::string(picture)};
  const bool is_bitmap = LittleReader(bytes_of(picture)).u32() == 40;  // the size of its header
  if (is_bitmap) return Icon{"image/x-icon", std::move(bytes)};
  if (is_svg(bytes)) return Icon{"image/svg+xml", std::move(bytes)};
  return std::nullopt;
}

std::optional<Icon> read_icon(const Path& file) {
  return icon_of_bytes(read_file(file, kMaxIconSize).value_or(""));
}

std::optional<Icon> load_icon(const Game& game) {
  if (!game.icon.empty()) {
    const Path file = path_of(game.icon);
    if (std::optional<Icon> icon = file.is_absolute() ? read_icon(file) : load_named_icon(game.icon))
      return icon;
  }
  const Path program = path_of(game.program);
  return icon_of_bytes(ico_of_exe(
      [&](uint64_t offset, size_t size) { return read_part(program, offset, size).value_or(""); }));
}

}  // namespace relan::library
