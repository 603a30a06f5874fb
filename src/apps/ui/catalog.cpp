#include "apps/ui/catalog.h"

#include <boost/json/serialize.hpp>
#include <set>

#include "apps/launcher/common/program_name.h"
#include "apps/launcher/windows_formats/command_line.h"
#include "apps/library/search.h"
#include "apps/ui/desktop.h"
#include "core/bytes/text.h"
#include "core/crypto/crypto.h"

namespace relan::ui {
namespace {

using library::Game;
using library::Kind;

std::string short_hash(Parts input) {
  const crypto::Digest digest = crypto::hash(input);
  return to_hex(ByteView(digest).first(8));
}

// A Flatpak app's id stands for its program, and follows the options of "flatpak run".
std::string program_of(const Game& game) {
  std::vector<std::string> words{game.program};
  words.insert(words.end(), game.arguments.begin(), game.arguments.end());
  const std::string name = program_key(launcher::program_name(words));
  const auto app = std::ranges::find_if(
      game.arguments, [](const std::string& word) { return word != "run" && !word.starts_with('-'); });
  return name == "flatpak" && app != game.arguments.end() ? to_lower(*app) : name;
}

std::optional<Profile> profile_for(const std::string& program, const std::vector<Profile>& profiles) {
  const auto found = std::ranges::find_if(profiles, [&](const Profile& profile) {
    return std::ranges::count(profile.programs, program) > 0 ||
           equals_ignoring_case(profile.flatpak, program);
  });
  return found == profiles.end() || program.empty() ? std::nullopt : std::optional(*found);
}

// Keeps a title's letters and digits, so that "DOOM II" and "Doom II™" are one game.
std::string title_key(std::string_view title) {
  std::string key = to_lower(title);
  for (const std::string_view mark : {"™", "®"}) {
    for (size_t at = 0; (at = key.find(mark)) != std::string::npos;) key.erase(at, mark.size());
  }
  std::erase_if(key, [](char c) { return static_cast<uint8_t>(c) < 0x80 && !is_letter(c) && !is_digit(c); });
  return key;
}

// Many games have a program of one of these names.
bool is_common_program(const std::string& program) {
  return program.empty() || program.ends_with(".sh") || program.ends_with(".bat") ||
         list_contains(
             "game,launcher,launch,start,run,play,setup,main,client,apprun,dosbox,scummvm,retroarch,"
             "flatpak,gamescope,firejail,umu-run,steam-run,steam,wine,env,sh,bash,java,python3,love,mono",
             program);
}

bool uses_backslashes(Kind kind) { return kind == Kind::kDos || kind == Kind::kWindows; }

}  // namespace

std::string typed_arguments(const Game& game) {
  return uses_backslashes(game.kind) ? windows::join_arguments(game.arguments)
                                     : library::join_arguments(game.arguments);
}

std::string_view name(Kind kind) {
  constexpr std::array<std::string_view, 4> kNames{"native", "windows", "dos", "steam"};
  return kNames.at(static_cast<size_t>(kind));
}

Catalog::Records Catalog::read_records(const boost::json::value& contents) {
  Records records;
  for (const auto& element : Fields(contents, "version,games").list("games")) {
    const Fields fields(element, "id,program,kind,title,arguments,folder,played");
    Record record{fields.text("program")};
    record.title = fields.text("title");
    record.arguments = fields.texts("arguments");
    record.folder = fields.text("folder");
    record.played = fields.number("played", UINT32_MAX);
    const std::string kind = fields.text("kind");
    record.kind = kind == name(Kind::kDos)       ? Kind::kDos
                  : kind == name(Kind::kWindows) ? Kind::kWindows
                                                 : Kind::kNative;
    if (fields.text("id").empty()) throw std::runtime_error("a game lacks its \"id\"");
    if (!record.program.empty() && (record.title.empty() || kind != name(record.kind)))
      throw std::runtime_error(R"(an added game lacks its "title" or "kind")");
    records[fields.text("id")] = std::move(record);
  }
  return records;
}

std::optional<std::string> Catalog::load() {
  auto problem =
      file_.load([this](const boost::json::value& contents) { records_ = read_records(contents); });
  rebuild();
  return problem;
}

// A game that has a profile is listed even if it has no entry in the desktop's menu.
Catalog::Search Catalog::search(const std::filesystem::path& folder) try {
  auto [games, problems] = library::find_games();
  std::vector<Profile> profiles = load_profiles(folder / "profiles", problems);
  std::set<std::string> programs;
  for (const Game& game : games) programs.insert(program_of(game));
  for (const Profile& profile : profiles) {
    const auto is_listed = [&](const std::string& program) { return programs.contains(program); };
    if (std::ranges::any_of(profile.programs, is_listed)) continue;
    for (const std::string& program : profile.programs) {
      const auto path = locate_program(program);
      if (!path) continue;
      games.push_back(
          {.id = "program:" + program, .title = profile.title, .program = *path, .icon = program});
      break;
    }
  }
  return {std::move(games), std::move(profiles), std::move(problems)};
} catch (const std::exception& error) {
  return {.problems = {std::string("the search for games has failed: ") + error.what() +
                       ". Add your games by hand."}};
}

void Catalog::set_found(Search found) {
  found_ = std::move(found);
  rebuild();
}

void Catalog::rebuild() {
  entries_.clear();
  versions_.clear();
  has_changed_ = true;
  for (const Game& game : found_.games) append(game);
  for (const auto& [id, record] : records_) {
    if (!record.program.empty()) append({.id = id, .kind = record.kind, .program = record.program});
  }
}

void Catalog::append(Game game) {
  game.id = printable(game.id, SIZE_MAX);
  Entry entry{.handle = short_hash({bytes_of(game.id)})};
  if (const auto found = records_.find(game.id); found != records_.end()) {
    const Record& record = found->second;
    entry.is_added = !record.program.empty();
    entry.is_edited = !record.title.empty();
    entry.played = record.played;
    if (entry.is_edited)
      std::tie(game.title, game.arguments, game.folder) =
          std::tie(record.title, record.arguments, record.folder);
  }
  entry.program = program_of(game);
  entry.profile = profile_for(entry.program, found_.profiles);
  game.needs_terminal = game.needs_terminal || (entry.profile && entry.profile->needs_terminal);
  entry.key = entry.profile                       ? "profile:" + entry.profile->id
              : game.kind == Kind::kSteam         ? "steam:" + game.steam_id
              : !is_common_program(entry.program) ? "program:" + entry.program
                                                  : "";
  entry.game = std::move(game);
  entries_.push_back(std::move(entry));
}

const Catalog::Entry* Catalog::find(std::string_view handle) const {
  const auto found = std::ranges::find(entries_, handle, &Entry::handle);
  return found == entries_.end() ? nullptr : &*found;
}

const Catalog::Entry* Catalog::best_of(const std::function<bool(const Entry&)>& matches) const {
  const Entry* best = nullptr;
  for (const Entry& entry : entries_) {
    if (matches(entry) && (best == nullptr || entry.played > best->played)) best = &entry;
  }
  return best;
}

// One program may run several games, which then differ in their titles.
const Catalog::Entry* Catalog::match(const players::Game& game) const {
  const std::string title = title_key(game.title);
  const auto has_key = [&](const Entry& entry) { return !game.key.empty() && entry.key == game.key; };
  const auto has_title = [&](const Entry& entry) {
    return !title.empty() && title_key(entry.game.title) == title;
  };
  const Entry* found = best_of([&](const Entry& entry) { return has_key(entry) && has_title(entry); });
  if (found == nullptr) found = best_of(has_key);
  return found != nullptr ? found : best_of(has_title);
}

const Catalog::Entry* Catalog::match_program(std::string_view name) const {
  if (name.starts_with(launcher::kSteamProgram))
    return match({.key = "steam:" + std::string(name.substr(launcher::kSteamProgram.size()))});
  const std::string program = program_key(name);
  if (is_common_program(program)) return nullptr;
  return best_of([&](const Entry& entry) {
    return entry.program == program ||
           (entry.profile && std::ranges::count(entry.profile->programs, program) > 0);
  });
}

// Hashes the program's size and both of its ends, which is quick for a file of any size. A script says
// nothing of the game that it starts.
std::string Catalog::version_of(const Entry& entry) const {
  if (entry.game.kind == Kind::kSteam) return entry.game.steam_build;
  const auto [cached, is_new] = versions_.try_emplace(entry.handle);
  if (!is_new || program_key(launcher::program_name({entry.game.program})) != entry.program)
    return cached->second;
  constexpr size_t kPart = 512 * kKiB;
  const std::filesystem::path file =
      library::path_of(entry.game.kind == Kind::kNative ? locate_program(entry.game.program).value_or("")
                                                        : entry.game.program);
  const auto start = library::read_part(file, 0, kPart);
  if (!start || start->starts_with("#!")) return {};
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(file, error);
  const std::string end =
      library::read_part(file, size - std::min<uint64_t>(size, kPart), kPart).value_or("");
  return cached->second = short_hash({bytes_of(std::to_string(size)), bytes_of(*start), bytes_of(end)});
}

std::string Catalog::add(const std::filesystem::path& program) {
  const Game game = library::describe_program(program);
  if (!game.environment.empty() || game.needs_terminal)
    throw std::runtime_error(
        "relan cannot keep all the settings of that shortcut. Choose the game's own program.");
  const std::string id = "added:" + short_hash({bytes_of(library::text_of_path(program))});
  Records records = records_;
  records.try_emplace(id, Record{game.program, game.kind, game.title, game.arguments, game.folder});
  store(std::move(records));
  return short_hash({bytes_of(id)});
}

void Catalog::edit(const Entry& entry, const std::string& title, const std::string& arguments,
                   const std::string& folder) {
  auto words = uses_backslashes(entry.game.kind) ? windows::split_arguments(arguments)
                                                 : library::split_arguments(arguments);
  if (!words) throw std::runtime_error("the arguments have a quote that is not closed.");
  if (trim(title).empty()) throw std::runtime_error("the game needs a title.");
  const std::filesystem::path place = library::path_of(folder);
  if (!folder.empty() && !(place.is_absolute() && library::is_folder(place)))
    throw std::runtime_error("there is no folder " + folder +
                             ". Give its whole path, or leave the field empty.");
  Records records = records_;
  Record& record = records[entry.game.id];
  record.title = trim(title);
  record.arguments = std::move(*words);
  record.folder = folder;
  store(std::move(records));
}

void Catalog::forget(const Entry& entry) {
  Records records = records_;
  records.erase(entry.game.id);
  store(std::move(records));
}

void Catalog::note_start(const Entry& entry) try {
  Records records = records_;
  records[entry.game.id].played = static_cast<uint32_t>(std::time(nullptr));
  store(std::move(records));
} catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): only the order of the list is lost
}

void Catalog::store(Records records) {
  boost::json::array games;
  for (const auto& [id, record] : records) {
    boost::json::object fields{{"id", id}, {"played", record.played}};
    if (!record.program.empty()) fields.insert({{"program", record.program}, {"kind", name(record.kind)}});
    if (!record.title.empty()) {
      fields.insert({{"title", record.title}, {"folder", record.folder}});
      fields["arguments"] = boost::json::array(record.arguments.begin(), record.arguments.end());
    }
    games.push_back(std::move(fields));
  }
  const boost::json::object contents{{"version", kFileVersion}, {"games", std::move(games)}};
  try {
    read_records(parse_file(bytes_of(boost::json::serialize(contents))));
  } catch (const std::runtime_error&) {
    throw std::runtime_error(
        "the game's path or arguments have characters that relan cannot save. Rename the file.");
  }
  file_.save(contents);
  records_ = std::move(records);
  rebuild();
}

}  // namespace relan::ui
