// Reads settings from flags, environment variables and a config file, in decreasing precedence.
#pragma once

#include <span>

#include "apps/cli/arguments.h"
#include "apps/relay/server/setting.h"

namespace relan::cli {

using server::ServeSetting;
using server::SettingValues;

using Text = const std::string&;

// Each returns a setting that writes to `value`. The help of a count shows `value` as the default.
ServeSetting count_setting(Text name, size_t& value, Range range, Text help);
ServeSetting switch_setting(Text name, bool& value, Text help);
ServeSetting path_setting(Text name, Text placeholder, std::optional<std::string>& value, Text help);

// Returns `setting` with restricts_access set.
ServeSetting restricting(ServeSetting setting);

// Returns RELAN_MAX_PEERS for the setting max-peers.
std::string variable_of(const ServeSetting& setting);

// The functions below throw UsageError. `file` is the contents of the config file at `path`.
SettingValues parse_config(std::span<const ServeSetting> settings, const std::string& path,
                           std::string_view file);
SettingValues read_config(std::span<const ServeSetting> settings, const std::string& path);
// An empty variable counts as not set, unless its setting restricts access.
SettingValues read_environment(std::span<const ServeSetting> settings);
// Declares the settings as options. Parsing `arguments` then appends the given values to `flags`.
void declare(std::span<const ServeSetting> settings, Arguments& arguments, SettingValues& flags);
// Applies the values of one source (file, environment or flags). Call from the lowest precedence up.
void apply_source(std::span<const ServeSetting> settings, const SettingValues& source);

// Splits a comma-separated list, and drops empty items.
Words items_of(std::string_view list);

}  // namespace relan::cli
