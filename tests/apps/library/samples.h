// Builds the files that the game library's tests and fuzz targets read.
#pragma once

#include <string>

#include "core/bytes/little_endian.h"

namespace relan::test::library_samples {

inline std::string png(std::string_view tail = "") {
  return std::string("\x89PNG\r\n\x1A\n\0\0\0\rIHDR", 16).append(tail);
}

inline constexpr std::string_view kXpm = R"(/* XPM */
static char *icon[] = {
/* "a comment" */
"2 2 3 2",
"   c None",
".. c #FF8000",
"c  s name c #000011112222",
"..  ",
"c .."};
)";

// Overwrites 32-bit fields, and extends the file if necessary.
inline void put(std::string& file, size_t at, std::initializer_list<uint32_t> fields) {
  Bytes bytes;
  for (const uint32_t field : fields) LittleWriter(bytes).u32(field);
  file.resize(std::max(file.size(), at + bytes.size()));
  file.replace(at, bytes.size(), text_of(bytes));
}

// A program for DOS, or one whose second header has this signature.
inline std::string mz(std::string_view signature = "") {
  std::string file = "MZ";
  put(file, 0x3C, {0x40});
  file.append(signature).resize(0x200);
  return file;
}

// A PE32 file whose icon group has png("small") and png("large").
inline std::string exe() {
  std::string file = mz("PE");
  put(file, 0x44, {0x1014C, 0, 0, 0, 224, 0x10B});  // x86, one section, and the optional header
  put(file, 0xB4, {16, 0, 0, 0, 0, 0x1000});        // the data directory
  put(file, 0x144, {0x1000, 0x200, 0x200});         // the section
  constexpr uint32_t kFolder = 0x80000000;
  put(file, 0x20C, {0x20000, 3, kFolder | 0x20, 14, kFolder | 0x40});  // the types
  put(file, 0x22C, {0x20000, 1, kFolder | 0x60, 2, kFolder | 0x80});   // the icons
  put(file, 0x24C, {0x10000, 7, kFolder | 0xA0});                      // the group
  put(file, 0x26C, {0x10000, 0x409, 0xC0});                            // each one's language
  put(file, 0x28C, {0x10000, 0x409, 0xD0});
  put(file, 0x2AC, {0x10000, 0x409, 0xE0});
  put(file, 0x2C0, {0x1100, 21, 0, 0, 0x1115, 21, 0, 0, 0x112A, 34});
  file.resize(0x300);
  Bytes group;
  LittleWriter writer(group);
  writer.u16(0).u16(1).u16(2);
  writer.u8(32).u8(32).u16(0).u16(1).u16(32).u32(21).u16(1);
  writer.u8(0).u8(0).u16(0).u16(1).u16(32).u32(21).u16(2);
  return file.append(png("small")).append(png("large")).append(text_of(group));
}

}  // namespace relan::test::library_samples
