#include "apps/launcher/windows_formats/image.h"

#include "core/bytes/little_endian.h"
#include "core/bytes/text.h"

namespace relan::windows {
namespace {

constexpr uint32_t kX86 = 0x14C;
constexpr uint32_t kX64 = 0x8664;
constexpr uint32_t kDllFlag = 0x2000;
constexpr size_t kSectionSize = 40;
constexpr size_t kHeadersSize = 4096;
constexpr size_t kMaxNameSize = 128;

uint32_t field_of(ByteView head, uint64_t at, size_t width) {
  return LittleReader(head.subspan(static_cast<size_t>(std::min<uint64_t>(at, head.size())))).number(width);
}

bool has_64_bit_header(ByteView head) {
  return field_of(head, uint64_t{field_of(head, 0x3C, 4)} + 24, 2) == 0x20B;  // PE32+
}

// Returns the RVA of one of the tables in the data directory, or zero.
uint32_t directory_entry(ByteView head, uint32_t index) {
  const uint64_t directory = uint64_t{field_of(head, 0x3C, 4)} + 24 + (has_64_bit_header(head) ? 112 : 96);
  return field_of(head, directory - 4, 4) > index ? field_of(head, directory + uint64_t{8} * index, 4) : 0;
}

std::string name_at(const ReadImage& read, uint32_t rva) {
  const Bytes bytes = read(rva, kMaxNameSize);
  const std::string_view text = text_of(bytes);
  return std::string(text.substr(0, text.find('\0')));
}

bool lists_ordinals(ByteView lookup_table, size_t entry_size) {
  for (size_t at = 0; at < lookup_table.size(); at += entry_size) {
    if (field_of(lookup_table, at + entry_size - 1, 1) >= 0x80) return true;
    if (field_of(lookup_table, at, 4) == 0) break;
  }
  return false;
}

}  // namespace

std::variant<Image, std::string> parse_image(ByteView head) {
  const auto field = [&](uint64_t at, size_t width) { return field_of(head, at, width); };
  if (!text_of(head).starts_with("MZ"))
    return "not a Windows program. Give the game's .exe, or for a batch file: -- cmd /c FILE";
  const uint64_t header = field(0x3C, 4);  // e_lfanew
  if (field(header, 4) != 0x4550)          // "PE\0\0"
    return "a program for DOS or 16-bit Windows. Run it in DOSBox, with 'relan ipx'";
  const uint64_t optional = header + 24;                                // the offset of the optional header
  const uint64_t sections = optional + field(header + 20, 2);           // SizeOfOptionalHeader
  const uint64_t end = sections + field(header + 6, 2) * kSectionSize;  // NumberOfSections
  if (end > head.size()) return "cut short. Install the game again";
  if ((field(header + 22, 2) & kDllFlag) != 0) return "a DLL. Give the game's .exe";

  Image image{.is_64_bit = field(header + 4, 2) == kX64, .entry = field(optional + 16, 4)};
  if (!image.is_64_bit && field(header + 4, 2) != kX86)
    return "for another processor than x86. Give the game's x86 build";
  const uint64_t directory = optional + (image.is_64_bit ? 112 : 96);
  const auto table = [&](uint32_t index) -> Image::Table {
    const uint64_t at = directory + uint64_t{8} * index;
    if (index >= field(directory - 4, 4) || at + 8 > sections) return {};
    return {static_cast<uint32_t>(at), field(at, 4), field(at + 4, 4)};
  };
  if (table(14).start != 0)  // the CLR header
    return "a .NET program, which relan cannot put in a room. If it is a launcher, give the game's own .exe";
  image.imports = table(1);
  image.bound_imports = table(11);
  image.addresses = table(12);
  if (image.imports.entry_offset == 0)
    return "packed in a way that relan cannot follow. Try the drop-in DLLs";
  for (uint64_t at = sections; at < end; at += kSectionSize) {
    // VirtualAddress, and the larger of VirtualSize and SizeOfRawData.
    const Image::Table section{0, field(at + 12, 4), std::max(field(at + 8, 4), field(at + 16, 4))};
    if (image.imports.start >= section.start && image.imports.start - section.start < section.size)
      image.import_section = section;
  }
  return image;
}

Format format_of(ByteView head) {
  if (!text_of(head).starts_with("MZ")) return Format::kOther;
  const uint64_t header = field_of(head, 0x3C, 4);
  if (field_of(head, header, 4) == 0x4550)
    return (field_of(head, header + 22, 2) & kDllFlag) != 0 ? Format::kDll : Format::kWindows;
  // 16-bit DOS extenders also use "NE", but name another target system than Windows (2) or Windows/386 (4).
  const uint32_t system = field_of(head, header + 0x36, 1);
  const bool is_windows = field_of(head, header, 2) == 0x454E && (system == 2 || system == 4);
  return is_windows ? Format::kWindows16 : Format::kDos;
}

uint32_t resources_of(ByteView head) { return directory_entry(head, 2); }

std::optional<uint64_t> file_offset_of(ByteView head, uint32_t rva) {
  const uint64_t header = field_of(head, 0x3C, 4);
  const uint64_t sections = header + 24 + field_of(head, header + 20, 2);
  const uint64_t end = sections + field_of(head, header + 6, 2) * kSectionSize;
  for (uint64_t at = sections; at < end && at < head.size(); at += kSectionSize) {
    // VirtualAddress, SizeOfRawData and PointerToRawData.
    const uint32_t start = field_of(head, at + 12, 4);
    if (rva >= start && rva - start < field_of(head, at + 16, 4))
      return uint64_t{field_of(head, at + 20, 4)} + (rva - start);
  }
  return std::nullopt;
}

std::vector<ImportedDll> imports_of(const ReadImage& read) {
  constexpr size_t kMaxDlls = 256;
  constexpr size_t kDescriptorSize = 20;
  constexpr size_t kMaxLookupTable = 4096;
  const Bytes head = read(0, kHeadersSize);
  const uint32_t start = directory_entry(head, 1);
  const Bytes table = start == 0 ? Bytes() : read(start, kMaxDlls * kDescriptorSize);
  std::vector<ImportedDll> dlls;
  for (size_t at = 0; field_of(table, at + 12, 4) != 0; at += kDescriptorSize) {
    // Without a lookup table, the address table has the same entries.
    const uint32_t lookup = field_of(table, field_of(table, at, 4) != 0 ? at : at + 16, 4);
    dlls.push_back({to_lower(name_at(read, field_of(table, at + 12, 4))),
                    lists_ordinals(read(lookup, kMaxLookupTable), has_64_bit_header(head) ? 8 : 4)});
  }
  return dlls;
}

// The names are sorted.
uint32_t find_export(const ReadImage& read, std::string_view name) {
  const auto number = [&](uint32_t rva, size_t width) { return field_of(read(rva, width), 0, width); };
  const uint32_t table = directory_entry(read(0, kHeadersSize), 0);
  uint32_t low = 0;
  for (uint32_t high = table == 0 ? 0 : number(table + 24, 4); low < high;) {
    const uint32_t middle = low + (high - low) / 2;
    const std::string found = name_at(read, number(number(table + 32, 4) + 4 * middle, 4));
    if (found == name)
      return number(number(table + 28, 4) + 4 * number(number(table + 36, 4) + 2 * middle, 2), 4);
    if (found < name) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return 0;
}

}  // namespace relan::windows
