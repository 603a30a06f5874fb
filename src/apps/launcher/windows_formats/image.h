// The headers of a Windows program.
#pragma once

#include <string>
#include <variant>

#include "core/bytes/bytes.h"

namespace relan::windows {

// Each place is a distance from the start of the loaded image.
struct Image {
  // One of the header's list of tables.
  struct Table {
    uint32_t listed_at = 0;  // zero if the list is too short to have it
    uint32_t start = 0;
    uint32_t size = 0;
  };

  bool wide = false;  // 64-bit
  uint32_t entry = 0;
  Table imports;
  Table bound_imports;
  Table addresses;       // what the loader makes writable, to fill in the imports
  Table import_section;  // that holds `imports`
};

// The first 64 KiB are enough. The error completes "it is ...", and says what to do.
std::variant<Image, std::string> parse_image(ByteView head);

}  // namespace relan::windows
