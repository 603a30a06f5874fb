#include "games/babo/admin/openbv_files.h"

#include <fstream>
#include <sstream>

#include "games/babo/admin/game_settings.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

constexpr size_t kMaxFile = 256 * kMiB;

// Accepts null, because openbv's Go code writes an empty list as null.
void for_each_entry(std::string_view text, const std::function<void(const JsonFields&)>& read) {
  const json::value all = admin::parse_json(text);
  if (all.is_null()) return;
  if (!all.is_array()) throw ApiError(400, "it is not a JSON list");
  for (size_t i = 0; i < all.get_array().size(); ++i) {
    try {
      read(JsonFields(all.get_array()[i]));
    } catch (const ApiError& failure) {
      throw ApiError(400, "entry " + std::to_string(i + 1) + ": " + failure.what());
    }
  }
}

}  // namespace

void read_openbv_sessions(std::string_view text, admin::StoreChanges& changes) {
  for_each_entry(text, [&](const JsonFields& fields) {
    const std::string id = fields.text("id", 64);
    if (!is_plain_name(id) || std::ranges::count(changes.games, id, &admin::StoredGame::id) > 0)
      throw ApiError(400, "it needs an id of its own, of letters and digits");
    GameSettings settings = GameSettings::parse(JsonFields(fields.object("settings")));
    // A value may be written as for the console, where the quotes around it are not part of it.
    for (auto& [name, value] : settings.variables) {
      value.erase(0, value.find_first_not_of('"'));
      value.erase(value.find_last_not_of('"') + 1);
    }
    changes.games.push_back({id, admin::timestamp(), settings.to_stored()});
  });
}

void read_openbv_bans(std::string_view text, admin::StoreChanges& changes) {
  for_each_entry(text,
                 [&](const JsonFields& fields) { changes.bans.push_back(admin::BanRecord::parse(fields)); });
}

// A crash can truncate the last line, so that line is ignored if it is malformed and has no newline.
void read_openbv_audit(std::string_view text, admin::StoreChanges& changes) {
  for (size_t number = 1; !text.empty(); ++number) {
    const bool is_complete = text.find('\n') != std::string_view::npos;
    const std::string_view line = trim(take_until(text, '\n'));
    try {
      if (!line.empty())
        changes.audit.push_back(admin::AuditEntry::parse(JsonFields(admin::parse_json(line))));
    } catch (const ApiError& failure) {
      if (is_complete) throw ApiError(400, "line " + std::to_string(number) + ": " + failure.what());
    }
  }
}

void read_openbv_files(const std::filesystem::path& folder, admin::StoreChanges& changes) {
  std::string names;
  for (const auto& [name, read] : {std::make_pair("sessions.json", &read_openbv_sessions),
                                   {"bans.json", read_openbv_bans},
                                   {"audit.log", read_openbv_audit}}) {
    const std::filesystem::path path = folder / name;
    if (!exists(path)) continue;
    try {
      const std::ifstream file(path);
      if (!file || file_size(path) > kMaxFile) throw ApiError(400, "it cannot be read, or is above 256 MiB");
      const std::string text = (std::ostringstream() << file.rdbuf()).str();
      read(std::string_view(text).substr(text.starts_with("\uFEFF") ? 3 : 0), changes);
    } catch (const ApiError& failure) {
      throw std::runtime_error("cannot import openbv's " + printable(path.native()) + ": " + failure.what() +
                               ". Mend it, or move it away");
    }
    names.append(names.empty() ? "" : ", ").append(name);
  }
  if (!names.empty()) changes.audit.push_back({.who = "relan", .action = "import", .detail = names});
}

}  // namespace relan::babo
