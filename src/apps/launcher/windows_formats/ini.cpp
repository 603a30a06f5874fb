#include "apps/launcher/windows_formats/ini.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/bytes/spelling.h"
#include "core/bytes/text.h"

namespace relan::windows {
namespace {

constexpr auto kIniKeys = std::to_array<std::string_view>(
    {"url", "name", "no-direct", "internet", "allow-local", "alias", "hold", "ca", "version"});

std::string advice_for_flag(const std::string& key) {
  return " is not understood. Write '" + key + " = yes' or '" + key + " = no'.";
}

}  // namespace

std::variant<std::vector<std::string>, std::string> ini_to_words(ByteView file,
                                                                 const os::FromAnsi& from_ansi) {
  if (file.size() > kMaxIniSize)
    return "relan.ini is above 64 KiB. It needs only a line with the room's url.";
  std::vector<std::string> words{{}};  // the first word is reserved for the invite
  std::map<std::string, bool> flags;
  // No message quotes the file, because any line may hold a part of the invite.
  for (const IniLine& line : ini_lines(os::decode_text(file, from_ansi))) {
    const std::string place = "line " + std::to_string(line.number) + " of relan.ini";
    const std::string& key = line.key;
    if (!line.value)
      return place +
             " is not understood. Write url or another setting, then '=' and the value, all on one line.";
    if (std::ranges::count(kIniKeys, key) == 0)
      return place + " is not understood. The nearest known setting is " +
             std::string(nearest_name(key, kIniKeys)) + ".";
    const std::string& value = *line.value;
    if (value.empty()) continue;
    if (key == "version") {
      if (value != "1") return place + " says that it is for a newer relan. Update relan.";
    } else if (key == "url") {
      words.front() = value;
    } else if (key == "no-direct" || key == "internet") {
      flags[key] = list_contains("1,on,yes,true", value);
      if (!list_contains("1,on,yes,true,0,off,no,false", value)) return place + advice_for_flag(key);
    } else {
      words.push_back(std::string("--").append(key).append("=").append(value));
    }
  }
  if (words.front().empty() || words.front().starts_with('-'))
    return "relan.ini names no room. Put the host's invite there, as in: url = "
           "relan://CODE";
  for (const auto& [name, is_on] : flags) {
    if (is_on) words.push_back("--" + name);
  }
  return words;
}

}  // namespace relan::windows
