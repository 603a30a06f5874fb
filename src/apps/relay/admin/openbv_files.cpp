#include "apps/relay/admin/openbv_files.h"

#include <fstream>
#include <sstream>

#include "apps/relay/admin/game_settings.h"
#include "games/babo/rules/text.h"

namespace relan::admin {
namespace {

constexpr size_t kMaxFile = 256 * kMiB;

// Go writes an empty list as null.
void for_each_entry(std::string_view text, const std::function<void(const Fields&)>& read) {
  const json::value all = parse_json(text);
  if (all.is_null()) return;
  if (!all.is_array()) throw Failure(400, "it is not a JSON list");
  for (size_t i = 0; i < all.get_array().size(); ++i) {
    try {
      read(Fields(all.get_array()[i]));
    } catch (const Failure& failure) {
      throw Failure(400, "entry " + std::to_string(i + 1) + ": " + failure.what());
    }
  }
}

}  // namespace

void read_openbv_sessions(std::string_view text, Changes& changes) {
  for_each_entry(text, [&](const Fields& fields) {
    const std::string id = fields.text("id", 64);
    if (!babo::is_plain_name(id) || std::ranges::count(changes.games, id, &StoredGame::id) > 0)
      throw Failure(400, "it needs an id of its own, of letters and digits");
    changes.games.push_back(
        {id, timestamp(), GameSettings::parse(Fields(fields.object("settings"))).to_stored()});
  });
}

void read_openbv_bans(std::string_view text, Changes& changes) {
  for_each_entry(text, [&](const Fields& fields) { changes.bans.push_back(Ban::parse(fields)); });
}

// A last line with no end was cut by a crash.
void read_openbv_audit(std::string_view text, Changes& changes) {
  for (size_t number = 1; !text.empty(); ++number) {
    const bool is_whole = text.find('\n') != std::string_view::npos;
    const std::string_view line = trim(take_until(text, '\n'));
    try {
      if (!line.empty()) changes.audit.push_back(AuditEntry::parse(Fields(parse_json(line))));
    } catch (const Failure& failure) {
      if (is_whole) throw Failure(400, "line " + std::to_string(number) + ": " + failure.what());
    }
  }
}

Changes read_openbv_files(const std::filesystem::path& folder) {
  Changes changes;
  std::string names;
  for (const auto& [name, read] : {std::make_pair("sessions.json", &read_openbv_sessions),
                                   {"bans.json", read_openbv_bans},
                                   {"audit.log", read_openbv_audit}}) {
    const std::filesystem::path path = folder / name;
    if (!exists(path)) continue;
    try {
      const std::ifstream file(path);
      if (!file || file_size(path) > kMaxFile) throw Failure(400, "it cannot be read, or is above 256 MiB");
      const std::string text = (std::ostringstream() << file.rdbuf()).str();
      read(std::string_view(text).substr(text.starts_with("\uFEFF") ? 3 : 0), changes);
    } catch (const Failure& failure) {
      throw std::runtime_error("cannot import openbv's " + printable(path.native()) + ": " + failure.what() +
                               ". Mend it, or move it away");
    }
    names.append(names.empty() ? "" : ", ").append(name);
  }
  if (!names.empty()) changes.audit.push_back({.who = "relan", .action = "import", .detail = names});
  return changes;
}

}  // namespace relan::admin
