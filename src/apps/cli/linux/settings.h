// Settings that a flag, a variable or a line of a file can give, in that order of precedence.
#pragma once

#include <span>

#include "apps/cli/arguments.h"
#include "apps/relay/server/setting.h"

namespace relan::cli {

using server::Setting;
using server::Source;

using Text = const std::string&;

// Each returns a setting that writes to `value`. The help of a count shows `value` as the default.
Setting count_setting(Text name, size_t& value, Range range, Text help);
Setting switch_setting(Text name, bool& value, Text help);
Setting path_setting(Text name, Text placeholder, std::optional<std::string>& value, Text help);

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
