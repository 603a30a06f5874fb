#include "apps/cli/linux/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "apps/cli/variables.h"
#include "apps/launcher/linux/files.h"
#include "core/bytes/ini.h"
#include "core/bytes/spelling.h"
#include "core/bytes/text.h"
#include "platform/os/text_file.h"

namespace relan::cli {
namespace {

constexpr const char* kNotUnderstood = " is not understood. Write a setting's name, '=' and its value";

const ServeSetting* find(std::span<const ServeSetting> settings, std::string_view name) {
  const auto setting = std::ranges::find(settings, name, &ServeSetting::name);
  return setting == settings.end() ? nullptr : &*setting;
}

// Returns the setting's name for a config key. Also accepts the spelling of a flag or of a variable.
std::string setting_name_for(std::string key) {
  std::ranges::replace(key, '_', '-');
  for (const std::string_view prefix : {"--", "relan-"}) {
    if (key.starts_with(prefix)) key.erase(0, prefix.size());
  }
  return key;
}

// The message quotes only the key's first word. A line that lacks its '=' may have one inside a secret.
UsageError unknown_setting(std::span<const ServeSetting> settings, const std::string& place,
                           std::string key) {
  key.erase(std::min(key.find_first_of(" \t:"), key.size()));
  std::vector<std::string_view> known{"version"};
  for (const ServeSetting& setting : settings) known.emplace_back(setting.name);
  const std::string name = setting_name_for(key);
  const std::string_view nearest = nearest_name(name, known);
  if (nearest == name) return UsageError(place + kNotUnderstood);
  return UsageError(fmt::format("{}: there is no setting '{}'. The nearest known setting is {}", place,
                                printable(key, 40), nearest));
}

// Whether a quoted value goes on after its closing quote, where ini_value() stops reading.
bool has_text_after_quotes(std::string_view line) {
  take_until(line, '=');
  line = trim(line);
  if (!line.starts_with('"') && !line.starts_with('\'')) return false;
  const char quote = line.front();
  line.remove_prefix(1);
  take_until(line, quote);
  line = trim(line);
  return !line.empty() && !line.starts_with('#') && !line.starts_with(';');
}

}  // namespace

ServeSetting count_setting(Text name, size_t& value, Range range, Text help) {
  return {name, "N", help + " (default: " + std::to_string(value) + ")",
          [&value, range](Text text) { value = parse_count("", text, range); }};
}

ServeSetting switch_setting(Text name, bool& value, Text help) {
  return {name, "", help, [&value](Text text) { value = text == "true"; }, ServeSetting::Kind::kSwitch};
}

ServeSetting path_setting(Text name, Text placeholder, std::optional<std::string>& value, Text help) {
  const auto take = [&value](Text text) {
    if (text.empty()) throw UsageError("is empty. Give a path");
    value = text;
  };
  return {name, placeholder, help, take, ServeSetting::Kind::kPath};
}

ServeSetting restricting(ServeSetting setting) {
  setting.restricts_access = true;
  return setting;
}

std::string variable_of(const ServeSetting& setting) {
  std::string variable = "RELAN_";
  for (const char letter : setting.name)
    variable += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return variable;
}

SettingValues parse_config(std::span<const ServeSetting> settings, const std::string& path,
                           std::string_view file) {
  if (file.size() > kMaxIniSize)
    throw UsageError(printable(path) + " is above 64 KiB, so it cannot be a config file");
  SettingValues source;
  for (const IniLine& line : ini_lines(os::decode_text(bytes_of(file)))) {
    const std::string place = "line " + std::to_string(line.number) + " of " + printable(path);
    // The message omits the line, which may contain a secret.
    if (!line.value || line.text.find('\0') != std::string::npos) throw UsageError(place + kNotUnderstood);
    const std::string name = setting_name_for(line.key);
    // An optional "version = 1" line names the config file's format, and is not a setting.
    if (name == "version" && *line.value != "1")
      throw UsageError(place + " says that it is for a newer relan. Update relan");
    if (name == "version") continue;
    const ServeSetting* setting = find(settings, name);
    if (setting == nullptr) throw unknown_setting(settings, place, line.key);
    const std::string origin = fmt::format("{}: {}", place, name);
    if (line.value->empty()) throw UsageError(origin + " has no value. Give one, or put '#' before the line");
    if (has_text_after_quotes(line.text))
      throw UsageError(origin +
                       " has text after its closing quote. Put the whole value in one pair of quotes");
    const bool is_path = setting->kind == ServeSetting::Kind::kPath;
    source.push_back(
        {name, is_path ? (std::filesystem::path(path).parent_path() / *line.value).native() : *line.value,
         origin});
  }
  return source;
}

SettingValues read_config(std::span<const ServeSetting> settings, const std::string& path) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  if (is_folder || access(path.c_str(), R_OK) != 0)
    throw UsageError("cannot read the config file '" + printable(path) +
                     "': " + std::strerror(is_folder ? EISDIR : errno));
  return parse_config(settings, path, launcher::read_file(path, kMaxIniSize + 1));
}

SettingValues read_environment(std::span<const ServeSetting> settings) {
  SettingValues source;
  for (const ServeSetting& setting : settings) {
    const std::string variable = variable_of(setting);
    const auto value = read_variable(variable);
    if (!value) continue;
    if (value->empty() && setting.restricts_access)
      throw UsageError(variable + " is empty. Give it a value, or unset it");
    if (value->empty()) continue;
    // A repeatable setting takes one value from each line of the variable. Any other takes the whole text.
    std::string_view rest = *value;
    do {
      source.push_back({setting.name, std::string(take_until(rest, setting.clear ? '\n' : '\0')), variable});
    } while (!rest.empty());
  }
  return source;
}

void declare(std::span<const ServeSetting> settings, Arguments& arguments, SettingValues& flags) {
  for (const ServeSetting& setting : settings) {
    const auto note = [&flags, &setting](const std::string& value) {
      flags.push_back({setting.name, value, "--" + setting.name});
    };
    if (setting.kind == ServeSetting::Kind::kSwitch) {
      arguments.on_flag(
          "--" + setting.name, [note](bool is_on) { note(fmt::to_string(is_on)); }, setting.help);
    } else {
      arguments.on_each("--" + setting.name, setting.placeholder, note, setting.help);
    }
  }
}

void apply_source(std::span<const ServeSetting> settings, const SettingValues& source) {
  std::set<const ServeSetting*> seen;
  for (const auto& given : source) {
    const ServeSetting& setting = *find(settings, given.name);
    if (seen.insert(&setting).second && setting.clear) setting.clear();
    try {
      const bool is_switch = setting.kind == ServeSetting::Kind::kSwitch;
      setting.apply(is_switch ? fmt::to_string(parse_switch("", given.value)) : given.value);
    } catch (const UsageError& error) {
      throw UsageError(given.origin + " " + std::string(trim(error.what())));
    }
  }
}

Words items_of(std::string_view list) {
  Words items;
  while (!list.empty()) {
    if (const std::string_view item = trim(take_until(list, ',')); !item.empty()) items.emplace_back(item);
  }
  return items;
}

}  // namespace relan::cli
