// Parses the PE headers of a Windows executable.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "core/bytes/bytes.h"

namespace relan::windows {

// All addresses are relative to the start of the loaded image (RVAs).
struct Image {
  // A data directory entry, or a section.
  struct Table {
    uint32_t entry_offset = 0;  // of the directory entry; zero if the directory is too short to have it
    uint32_t start = 0;
    uint32_t size = 0;
  };

  bool is_64_bit = false;
  uint32_t entry = 0;  // the entry point
  Table imports;
  Table bound_imports;
  Table addresses;       // the import address table, which the loader makes writable
  Table import_section;  // the section that contains `imports`
};

// `head` is the start of the file; 64 KiB are enough. An error completes "it is ..." and suggests a remedy.
std::variant<Image, std::string> parse_image(ByteView head);

enum class Format : uint8_t { kOther, kDos, kWindows16, kWindows, kDll };

// Tells apart the files that start with "MZ". Unlike parse_image(), it accepts .NET and any processor.
Format format_of(ByteView head);

// Returns the RVA of the resource directory, or zero.
uint32_t resources_of(ByteView head);

// Returns the place in the file of the byte that is loaded at `rva`.
std::optional<uint64_t> file_offset_of(ByteView head, uint32_t rva);

// Returns up to `size` bytes of an EXE or a DLL. The headers are at RVA zero.
using ReadImage = std::function<Bytes(uint32_t rva, size_t size)>;

struct ImportedDll {
  std::string name;           // in lower case
  bool has_ordinals = false;  // a function is imported by its number
};

// Returns the DLLs that Windows loads with the image, up to 256. Delay-loaded DLLs are not among them.
std::vector<ImportedDll> imports_of(const ReadImage& read);
// Returns the RVA of an exported function, or zero.
uint32_t find_export(const ReadImage& read, std::string_view name);

}  // namespace relan::windows
