#include "apps/relay/admin/audit_log.h"

#include <bit>
#include <clocale>
#include <cwctype>

#include "core/bytes/text.h"

namespace relan::admin {
namespace {

constexpr size_t kEntriesPerRead = 1000;

// Converts text to lower-case UTF-8. On a system without the locale C.UTF-8, changes only ASCII letters.
std::string fold_case(std::string_view text) {
  static const locale_t kUnicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const std::string utf8 = to_lower(as_utf8(text));
  std::string folded;
  for (size_t at = 0; at < utf8.size();) {
    const auto first = static_cast<uint8_t>(utf8[at++]);
    const int size = std::countl_one(first);  // 0 for ASCII
    uint32_t code = first & (0x7FU >> size);
    for (int i = 1; i < size; ++i) code = code << 6 | (static_cast<uint8_t>(utf8[at++]) & 0x3FU);
    append_utf8(folded, size > 0 && kUnicode != nullptr ? towlower_l(code, kUnicode) : code);
  }
  return folded;
}

bool mentions(const AuditEntry& entry, const std::string& game, const std::string& folded_text) {
  return std::ranges::any_of(
      std::array{&entry.detail, &entry.who, &entry.action, &game, &entry.session, &entry.at},
      [&](const std::string* field) { return fold_case(*field).find(folded_text) != std::string::npos; });
}

}  // namespace

json::array search_audit(AdminStore& store, const AuditSearch& search) {
  std::map<std::string, std::string> names = store.game_names();
  names.erase("");
  const std::string wanted = fold_case(trim(search.text));
  json::array found;
  for (uint64_t before = search.before; found.size() < search.limit;) {
    const std::vector<AuditEntry> entries = store.audit_before(before, kEntriesPerRead);
    if (entries.empty()) break;
    before = entries.back().id;
    for (const AuditEntry& entry : entries) {
      const std::string& game = names[entry.session];
      if (found.size() == search.limit || !mentions(entry, game, wanted)) continue;
      json::object shown = entry.to_json();
      shown["id"] = entry.id;
      if (!game.empty()) shown["game"] = as_utf8(game);
      found.push_back(std::move(shown));
    }
  }
  std::ranges::reverse(found);
  return found;
}

}  // namespace relan::admin
