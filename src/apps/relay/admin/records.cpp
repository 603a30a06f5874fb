#include "apps/relay/admin/records.h"

#include "apps/relay/server/ban_list.h"
#include "core/bytes/text.h"
#include "platform/os/random.h"

namespace relan::admin {
namespace {

constexpr size_t kMaxName = 256;

json::object without_empty(std::initializer_list<std::pair<const char*, const std::string&>> members) {
  json::object object;
  for (const auto& [name, text] : members) {
    if (!text.empty()) object[name] = text;
  }
  return object;
}

std::string or_else(const std::string& text, const std::string& other) { return text.empty() ? other : text; }

}  // namespace

BanRecord BanRecord::parse(const JsonFields& fields) {
  BanRecord ban{.id = or_else(fields.text("id", 16), to_hex(os::random_bytes<8>())),
                .name = or_else(fields.text("name", kMaxName), "MANUAL-BAN"),
                .at = or_else(fields.text("at", 40), timestamp()),
                .by = fields.text("by", kMaxName)};
  if (const std::string ip = fields.text("ip", 64); !trim(ip).empty()) {
    const auto range = link::AddressRange::parse(ip);
    if (!range)
      throw ApiError(400,
                     "ip takes an address or a network, such as 192.0.2.7, 192.0.2.0/24 or 2001:db8::/64");
    ban.ip = range->to_string();
  }
  if (const std::string mac = fields.text("mac", 64); !trim(mac).empty()) {
    ban.mac = server::normal_mac(mac).value_or("");
    if (ban.mac.empty()) throw ApiError(400, "mac takes twelve hex digits, such as 02:00:5e:10:00:01");
  }
  if (ban.ip.empty() && ban.mac.empty()) throw ApiError(400, "a ban needs an ip or a mac");
  return ban;
}

json::object BanRecord::to_json() const {
  return without_empty({{"id", id}, {"name", name}, {"ip", ip}, {"mac", mac}, {"at", at}, {"by", by}});
}

AuditEntry AuditEntry::parse(const JsonFields& fields) {
  return {fields.text("who"), fields.text("action"), fields.text("session"),
          fields.text("detail", 128 * kKiB), or_else(fields.text("at"), timestamp())};
}

json::object AuditEntry::to_json() const {
  return without_empty(
      {{"at", at}, {"who", who}, {"action", action}, {"session", session}, {"detail", detail}});
}

void StoreChanges::append(const StoreChanges& later) {
  for (const StoredGame& game : later.games) {
    const auto earlier = std::ranges::find(games, game.id, &StoredGame::id);
    (earlier == games.end() ? games.emplace_back() : *earlier) = game;
  }
  for (const std::string& id : later.removed_games) {
    std::erase_if(games, [&](const StoredGame& game) { return game.id == id; });
    removed_games.push_back(id);
  }
  bans.insert(bans.end(), later.bans.begin(), later.bans.end());
  for (const std::string& id : later.removed_bans) {
    if (std::erase_if(bans, [&](const BanRecord& ban) { return ban.id == id; }) == 0)
      removed_bans.push_back(id);
  }
  if (later.lifted_bans) lifted_bans = later.lifted_bans;
  audit.insert(audit.end(), later.audit.begin(), later.audit.end());
}

std::string StoreChanges::summary() const {
  std::string list;
  const auto add = [&](size_t count, const char* one, const char* many) {
    if (count > 0)
      list += (list.empty() ? "" : ", ") + std::to_string(count) + " " + (count == 1 ? one : many);
  };
  add(bans.size(), "ban", "bans");
  add(removed_bans.size(), "lifted ban", "lifted bans");
  add(games.size(), "changed game", "changed games");
  add(removed_games.size(), "deleted game", "deleted games");
  add(audit.size(), "audit entry", "audit entries");
  return list.empty() ? "the list of lifted bans" : list;
}

}  // namespace relan::admin
