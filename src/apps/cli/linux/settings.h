// Settings that a flag, a variable or a line of a file can give, in that order of precedence.
#pragma once

#include <functional>
#include <span>

#include "apps/cli/arguments.h"

namespace relan::cli {

struct Setting {
  enum class Kind : uint8_t {
    kText,
    kPath,    // in a file, it is from the file's folder
    kSwitch,  // `apply` gets "true" or "false"
  };

  std::string name;  // "max-peers" is --max-peers and RELAN_MAX_PEERS
  std::string placeholder;
  std::string help;
  // It throws UsageError with what would follow the name in a sentence.
  std::function<void(const std::string& value)> apply;
  Kind kind = Kind::kText;
  // For one that may be repeated. It is called before a source of higher precedence gives its values.
  std::function<void()> clear;
};

struct GivenValue {
  std::string name;
  std::string value;
  std::string origin;  // as an error is to call it
};

using Source = std::vector<GivenValue>;

// All of these throw UsageError.
// `file` is the bytes of the one at `path`.
Source parse_config(std::span<const Setting> settings, const std::string& path, std::string_view file);
Source read_config(std::span<const Setting> settings, const std::string& path);
// An empty variable counts as not set, unless its name ends in TOKEN.
Source read_environment(std::span<const Setting> settings);
// Declares them as options. What `arguments` then parses is added to `flags`.
void declare(std::span<const Setting> settings, Arguments& arguments, Source& flags);
// Call it for each source, from the lowest precedence up.
void apply_source(std::span<const Setting> settings, const Source& source);

// Of a list with commas, without empty ones.
Words items_of(std::string_view list);

}  // namespace relan::cli
