// One form for the contents of VDF, JSON and YAML files, in which a missing or mistyped field is empty.
#pragma once

#include "apps/library/files.h"
#include "apps/library/search.h"

namespace relan::library {

inline constexpr size_t kMaxTreeFileSize = 16 * kMiB;
inline constexpr size_t kMaxTreeDepth = 32;
inline constexpr size_t kMaxTreeNodes = 500000;

struct Tree {
  std::string key;   // empty for an item of a list
  std::string text;  // of a scalar; "true" or "false" for JSON's booleans, and empty for null
  std::vector<Tree> children;

  // Returns the first child with that key, or an empty tree. Ignores case, since Steam's varies.
  const Tree& operator[](std::string_view name) const;
};

// A parser takes valid UTF-8, and returns nullopt for bad syntax or when a limit is exceeded.
using TreeParser = std::optional<Tree> (*)(std::string_view);
std::optional<Tree> parse_vdf(std::string_view text);  // Valve's KeyValues
std::optional<Tree> parse_json(std::string_view text);

// Returns an empty tree if the file is missing or cannot be read.
Tree read_tree(const Path& file, TreeParser parse);

// Also reports a file that exists but cannot be read. `owner` is the name of the program that wrote it.
Tree read_tree(const Path& file, TreeParser parse, std::string_view owner, Findings& findings);

void report_unreadable(const Path& file, std::string_view owner, Findings& findings);

}  // namespace relan::library
