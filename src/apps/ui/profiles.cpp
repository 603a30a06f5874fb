#include "apps/ui/profiles.h"

#include "apps/ui/embedded.h"
#include "apps/ui/stored_file.h"
#include "core/bytes/text.h"

namespace relan::ui {
namespace {

Profile read_profile(const boost::json::value& entry) {
  const Fields fields(entry,
                      "id,title,programs,flatpak,terminal,server,server_port,host,join,host_note,join_note");
  Profile profile;
  profile.id = fields.text("id");
  profile.title = fields.text("title");
  for (const std::string& program : fields.texts("programs"))
    profile.programs.push_back(program_key(program));
  const auto is_allowed = [](char c) { return (c >= 'a' && c <= 'z') || is_digit(c) || c == '-'; };
  if (profile.id.empty() || profile.id.size() > 64 || !std::ranges::all_of(profile.id, is_allowed))
    throw std::runtime_error("each game needs an \"id\" of up to 64 lower-case letters, digits and '-'");
  if (profile.title.empty() || profile.programs.empty())
    throw std::runtime_error("the game " + profile.id + R"( needs a "title" and "programs")");
  profile.flatpak = fields.text("flatpak");
  profile.needs_terminal = fields.flag("terminal");
  profile.server = fields.texts("server");
  profile.server_port = static_cast<uint16_t>(fields.number("server_port", UINT16_MAX));
  profile.host = fields.texts("host");
  profile.join = fields.texts("join");
  profile.host_note = fields.text("host_note");
  profile.join_note = fields.text("join_note");
  return profile;
}

std::vector<std::filesystem::path> profile_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files = library::list_folder(folder);
  std::erase_if(files, [](const std::filesystem::path& file) {
    const std::string name = library::lower_name(file);
    // Notepad adds ".txt", and Explorer hides that.
    return name.starts_with('.') || !(name.ends_with(".json") || name.ends_with(".json.txt"));
  });
  return files;
}

}  // namespace

std::vector<Profile> parse_profiles(ByteView file) {
  const boost::json::value contents = parse_file(file);
  const Fields fields(contents, "version,games");
  if (!fields.has("games")) throw std::runtime_error("the file lacks \"games\"");
  std::vector<Profile> profiles;
  for (const auto& entry : fields.list("games")) profiles.push_back(read_profile(entry));
  return profiles;
}

std::vector<Profile> load_profiles(const std::filesystem::path& folder, std::vector<std::string>& problems) {
  std::vector<Profile> all;
  const auto add = [&](std::string_view file) {
    for (Profile& profile : parse_profiles(bytes_of(file))) {
      if (std::ranges::count(all, profile.id, &Profile::id) == 0) all.push_back(std::move(profile));
    }
  };
  for (const std::filesystem::path& file : profile_files(folder)) {
    try {
      const auto text = library::read_part(file, 0, kMaxFileSize + 1);
      if (!text) throw std::runtime_error("the file cannot be opened");
      add(*text);
    } catch (const std::runtime_error& error) {
      problems.push_back("cannot use the profiles in " + library::text_of_path(file) + ": " + error.what() +
                         ". Correct the file, and search for games again.");
    }
  }
  add(embedded_text("games.json"));
  return all;
}

std::vector<std::string> expand(std::vector<std::string> arguments, const Match& match) {
  const std::array<std::pair<std::string_view, std::string>, 3> values{
      {{"{host}", match.host}, {"{name}", match.name}, {"{players}", std::to_string(match.players)}}};
  for (std::string& argument : arguments) {
    for (const auto& [placeholder, value] : values) {
      for (size_t at = 0; (at = argument.find(placeholder, at)) != std::string::npos; at += value.size())
        argument.replace(at, placeholder.size(), value);
    }
  }
  return arguments;
}

std::string program_key(std::string_view name) {
  std::string key = to_lower(name);
  if (key.ends_with(".exe")) key.resize(key.size() - 4);
  return key;
}

}  // namespace relan::ui
