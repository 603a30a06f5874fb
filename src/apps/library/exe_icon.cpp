// Takes the icon from a PE file's resources, which are a tree of type, name and language.
#include "apps/launcher/windows_formats/image.h"
#include "apps/library/icons.h"
#include "core/bytes/little_endian.h"

namespace relan::library {
namespace {

constexpr uint32_t kIconResource = 3;
constexpr uint32_t kIconGroupResource = 14;

class Resources {
 public:
  Resources(const ReadAt& read, ByteView head)
      : read_(read), head_(head), root_(windows::resources_of(head)) {}

  // Returns the resource in its first language, or an empty string. Without an `id`, takes the type's first.
  [[nodiscard]] std::string find(uint32_t type, std::optional<uint32_t> id) const {
    std::optional<uint32_t> place = 0;
    for (const std::optional<uint32_t> name : {std::optional(type), id, std::optional<uint32_t>()}) {
      place = child_of(*place, name);
      if (!place) return {};
    }
    const std::string leaf = load(root_ + *place, 8);
    LittleReader reader(bytes_of(leaf));
    const uint32_t start = reader.u32();
    const uint32_t size = reader.u32();
    std::string bytes = size <= kMaxIconSize ? load(start, size) : "";
    return bytes.size() == size ? bytes : "";
  }

 private:
  [[nodiscard]] std::string load(uint32_t rva, size_t size) const {
    const std::optional<uint64_t> offset = windows::file_offset_of(head_, rva);
    return offset ? read_(*offset, size) : "";
  }

  // Places are relative to the root.
  [[nodiscard]] std::optional<uint32_t> child_of(uint32_t directory, std::optional<uint32_t> id) const {
    const std::string counts = load(root_ + directory + 12, 4);
    LittleReader header(bytes_of(counts));
    const size_t named = header.u16();
    const std::string entries = load(root_ + directory + 16, 8 * (named + header.u16()));
    for (LittleReader reader(bytes_of(entries)); reader.remaining() >= 8;) {
      const uint32_t name = reader.u32();
      const uint32_t place = reader.u32() & 0x7FFFFFFF;  // the top bit marks a directory
      if (!id || name == *id) return place;
    }
    return std::nullopt;
  }

  const ReadAt& read_;
  ByteView head_;
  uint32_t root_;
};

}  // namespace

std::string ico_of_exe(const ReadAt& read) {
  const std::string head = read(0, 64 * kKiB);
  if (windows::format_of(bytes_of(head)) != windows::Format::kWindows ||
      windows::resources_of(bytes_of(head)) == 0)
    return {};
  const Resources resources(read, bytes_of(head));
  const std::string group = resources.find(kIconGroupResource, std::nullopt);
  LittleReader reader(bytes_of(group));
  reader.bytes(6);
  // The widest picture wins, and then the one with the most colours.
  std::optional<std::tuple<int, uint16_t, uint8_t, uint16_t>> best;
  while (reader.remaining() >= 14) {
    const uint8_t width = reader.u8();
    const uint8_t height = reader.u8();
    reader.bytes(4);
    const uint16_t bits = reader.u16();
    reader.u32();
    best = std::max(best, {{width == 0 ? 256 : width, bits, height, reader.u16()}});
  }
  if (!best) return {};
  const auto [width, bits, height, id] = *best;
  const std::string picture = resources.find(kIconResource, id);
  return picture.empty() ? "" : ico_of_picture(static_cast<uint8_t>(width), height, bits, bytes_of(picture));
}

}  // namespace relan::library
