// Fuzzes the parsers of games, bans and audit entries. Whatever they accept must survive a round trip.
#include "games/babo/admin/game_settings.h"
#include "games/babo/admin/openbv_files.h"
#include "games/babo/admin/settings_input.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::admin_records_fuzz {
namespace {

using admin::JsonFields;
using babo::GameSettings;

void check_values(const GameSettings& settings) {
  try {
    for (const auto& [name, value] : settings.variables) {
      const babo::Variable& variable = babo::variable_named(name);
      babo::Variables values;
      check(!variable.set(values, babo::checked_value(variable, value)));
    }
  } catch (const admin::ApiError& failure) {
    check(failure.status == 400);
  }
}

void check_input(std::string_view text) {
  const GameSettings old{.name = "old", .password = "secret", .variables = {{"sv_scoreLimit", "9"}}};
  try {
    const auto input = admin::parse_object(text);
    check(!babo::read_edit(input, old).password.empty() || JsonFields(input).flag("clearPassword"));
    check_values(babo::read_new_settings(input));
  } catch (const admin::ApiError& failure) {
    check(failure.status == 400);
  }
}

void body(ByteView input) {
  check_input(text_of(input));
  admin::StoreChanges changes;
  for (const auto read : {babo::read_openbv_sessions, babo::read_openbv_bans, babo::read_openbv_audit}) {
    try {
      read(text_of(input), changes);
    } catch (const admin::ApiError& failure) {
      check(is_printable(failure.what()));
    }
  }
  for (const admin::StoredGame& game : changes.games) {
    const auto settings = GameSettings::from_stored(game.settings);
    check(settings.to_stored() == game.settings);
    check_values(settings);
  }
  const std::string_view text = text_of(input).substr(0, std::min<size_t>(text_of(input).find('\0'), 200));
  const GameSettings raw{.name = "a", .admin_password = std::string(text)};
  check(GameSettings::from_stored(raw.to_stored()).admin_password == text);
  for (const admin::BanRecord& ban : changes.bans)
    check(admin::BanRecord::parse(JsonFields(ban.to_json())).to_json() == ban.to_json());
  for (const admin::AuditEntry& entry : changes.audit)
    check(admin::AuditEntry::parse(JsonFields(entry.to_json())).to_json() == entry.to_json());
}

Bytes sample(Random& random) {
  return test::copy(bytes_of(random.pick({
      R"([{"id":"0a1b","settings":{"name":"a\u00e9","gameType":2,"port":3333,"maps":["T-Pit"],"private":true}}])",
      R"([{"id":"b","settings":{"name":"b","cvars":{"sv_scoreLimit":"5","sv_timeToSpawn":"1.5","sv_joinMessage":"a b"}}}])",
      R"({"name":"a","maxPlayers":4,"voteOn":["kick"],"cvars":{"sv_scoreLimit":null,"SV_WINLIMIT":"3"}})",
      R"({"name":"a","clearPassword":true,"hasPassword":false,"cvars":{"sv_joinMessage":"\"a\""}})",
      R"([{"name":"a","ip":"192.0.2.7/24","mac":"0A-00-00-00-00-01"},{"ip":"::ffff:1.2.3.4/100"},{"ip":"[fe80::1]/10"}])",
      "{\"at\":\"2026-01-02T03:04:05Z\",\"who\":\"a\",\"action\":\"ban\"}\n{\"who\":",
  })));
}

const Target kTarget("admin_records", body, sample);

}  // namespace
}  // namespace relan::fuzz::admin_records_fuzz
