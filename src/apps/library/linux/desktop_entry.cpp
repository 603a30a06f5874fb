#include "apps/library/linux/desktop_entry.h"

#include "apps/library/search.h"
#include "core/bytes/text.h"

namespace relan::library {
namespace {

// Without a limit, a small file could repeat a long name in its command until memory ran out.
constexpr size_t kMaxExecSize = 8 * kKiB;

using DesktopKeys = std::map<std::string_view, std::string_view>;

DesktopKeys keys_of_main_group(std::string_view text) {
  DesktopKeys keys;
  bool inside = false;
  while (!text.empty()) {
    std::string_view line = trim(take_until(text, '\n'));
    if (line.starts_with('[')) {
      if (inside) break;
      inside = line == "[Desktop Entry]";
    } else if (inside) {
      const std::string_view key = trim(take_until(line, '='));
      keys[key] = trim(line);
    }
  }
  return keys;
}

std::string unescape_value(std::string_view value) {
  std::string text;
  for (size_t at = 0; at < value.size(); ++at) {
    const size_t escape = value[at] == '\\' && at + 1 < value.size()
                              ? std::string_view("sntr\\").find(value[at + 1])
                              : std::string_view::npos;
    text += escape == std::string_view::npos ? value[at] : " \n\t\r\\"[escape];
    if (escape != std::string_view::npos) ++at;
  }
  return text;
}

// A locale is language_COUNTRY.ENCODING@MODIFIER, of which only the language is required.
std::string_view local_name(DesktopKeys& keys, std::string_view locale) {
  const std::string country(locale.substr(0, locale.find_first_of(".@")));
  const std::string language = country.substr(0, country.find('_'));
  const std::string modifier(locale.substr(std::min(locale.find('@'), locale.size())));
  for (const std::string& tag : {country + modifier, country, language + modifier, language}) {
    const auto found = keys.find("Name[" + tag + "]");
    if (found != keys.end() && !found->second.empty()) return found->second;
  }
  return keys["Name"];
}

// No files or URLs are passed, so their codes expand to nothing. An unknown code is kept as text.
std::string expand_field_codes(std::string_view word, const std::string& name, const std::string& location) {
  std::string text;
  for (size_t at = 0; at < word.size(); ++at) {
    const bool is_code = word[at] == '%' && at + 1 < word.size() &&
                         std::string_view("%ckifFuUdDnNvm").find(word[at + 1]) != std::string_view::npos;
    if (!is_code) {
      text += word[at];
      continue;
    }
    const char code = word[++at];
    if (code == '%') text += '%';
    if (code == 'c') text += name;
    if (code == 'k') text += location;
  }
  return text;
}

void set_command(DesktopEntry& entry, const std::string& exec, const std::string& location) {
  // The specification's quoting is a subset of a shell's. Wine, among others, writes more than that subset.
  const auto words = exec.size() <= kMaxExecSize ? split_arguments(exec) : std::nullopt;
  if (!words) return;
  for (const std::string& word : *words) {
    if (word == "%i" && !entry.icon.empty())
      entry.command.insert(entry.command.end(), {"--icon", entry.icon});
    std::string expanded = expand_field_codes(word, entry.name, location);
    if (!expanded.empty() || word.empty()) entry.command.push_back(std::move(expanded));
  }

  // An "env" with options of its own stays in the command.
  std::vector<std::string>& command = entry.command;
  if (command.empty() || Path(command.front()).filename() != "env") return;
  const auto program = std::find_if(command.begin() + 1, command.end(), [](const std::string& word) {
    return word.starts_with('-') || word.find('=') == std::string::npos;
  });
  if (program != command.end() && program->starts_with('-')) return;
  for (auto word = command.begin() + 1; word != program; ++word)
    entry.environment[word->substr(0, word->find('='))] = word->substr(word->find('=') + 1);
  command.erase(command.begin(), program);
}

}  // namespace

DesktopEntry parse_desktop_entry(std::string_view file, std::string_view locale,
                                 const std::string& location) {
  const std::string text = os::plain_text(file);
  DesktopKeys keys = keys_of_main_group(text);
  const auto is_true = [&](std::string_view key) { return list_contains("true,1", keys[key]); };
  DesktopEntry entry{.is_shown = keys["Type"] == "Application" && !is_true("Hidden") && !is_true("NoDisplay"),
                     .needs_terminal = is_true("Terminal"),
                     .name = clean_title(unescape_value(local_name(keys, locale))),
                     .icon = unescape_value(keys["Icon"].substr(0, 4 * kKiB)),
                     .try_exec = unescape_value(keys["TryExec"]),
                     .folder = unescape_value(keys["Path"]),
                     .window_class = unescape_value(keys["StartupWMClass"])};
  for (std::string_view rest = keys["Categories"]; !rest.empty();)
    entry.is_game |= trim(take_until(rest, ';')) == "Game";
  set_command(entry, unescape_value(keys["Exec"]), location);
  return entry;
}

}  // namespace relan::library
