#include "apps/launcher/windows_formats/ini.h"

#include "core/bytes/text.h"

namespace relan::windows {
namespace {

// Strips a leading "relan join", because players paste the whole invite.
std::string_view url_in(std::string_view value) {
  for (const std::string_view word : {"relan.exe ", "relan ", "join "}) {
    if (equals_ignoring_case(value.substr(0, word.size()), word)) value = trim(value.substr(word.size()));
  }
  return ini_value(value);
}

}  // namespace

std::variant<std::vector<std::string>, std::string> ini_to_words(ByteView file,
                                                                 const os::FromAnsi& from_ansi) {
  if (file.size() > kMaxIniSize)
    return "relan.ini is above 64 KiB. It needs only a line with the room's url.";
  std::vector<std::string> words{{}};  // the first word is reserved for the URL
  for (const auto& [number, line, key, maybe_value] : ini_lines(os::decode_text(file, from_ansi))) {
    const std::string place = "line " + std::to_string(number) + " of relan.ini";
    if (!maybe_value || !list_contains("url,name,alias,hold,ca,version", key) || key.empty())
      return place + " is not understood: '" + printable(line, 40) +
             "'. Write url, name, alias, hold or ca, then '=' and the value.";
    const std::string& value = *maybe_value;
    if (value.empty()) continue;
    if (key == "version" && value != "1") return place + " says that it is for a newer relan. Update relan.";
    if (key == "url") words.front() = url_in(value);
    if (key != "url" && key != "version")
      words.push_back(std::string("--").append(key).append("=").append(value));
  }
  if (words.front().empty() || words.front().starts_with('-'))
    return "relan.ini names no room. Put the host's invite there, as in: url = "
           "ws://relay.example.com:9000/room";
  return words;
}

}  // namespace relan::windows
