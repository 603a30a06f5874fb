#include "games/babo/rules/variables.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/bytes/spelling.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

using V = Variables;

constexpr size_t kMaxText = 200;

constexpr auto kVariables = std::to_array<Variable>({
    {"sv_friendlyFire", &V::friendly_fire},
    {"sv_reflectedDamage", &V::reflected_damage},
    {"sv_timeToSpawn", &V::time_to_spawn, 0, 60},
    {"sv_topView", &V::top_view},
    {"sv_minSendInterval", &V::min_send_interval, 0, 5},
    {"sv_forceRespawn", &V::force_respawn},
    {"sv_baboStats", &V::babo_stats},
    {"sv_roundTimeLimit", &V::round_time_limit, 0},
    {"sv_gameTimeLimit", &V::game_time_limit, 0},
    {"sv_scoreLimit", &V::score_limit, 0},
    {"sv_winLimit", &V::win_limit, 0},
    {"sv_gameType", &V::game_type, 0, 3},
    {"sv_serverType", &V::server_type, 0, 1},
    {"sv_spawnType", &V::spawn_type, 0, 1},
    {"sv_subGameType", &V::sub_game_type, 0, 2},
    {"sv_bombTime", &V::bomb_time, 10},
    {"sv_gameName", &V::game_name},
    {"sv_port", &V::port, 1024, 65535},
    {"sv_maxPlayer", &V::max_player, 1, 32},
    {"sv_maxPlayerInGame", &V::max_player_in_game, 0, 32},
    {"sv_password", &V::password},
    {"sv_enableSMG", &V::enable_smg},
    {"sv_enableShotgun", &V::enable_shotgun},
    {"sv_enableSniper", &V::enable_sniper},
    {"sv_enableDualMachineGun", &V::enable_dual_machine_gun},
    {"sv_enableChainGun", &V::enable_chain_gun},
    {"sv_enableBazooka", &V::enable_bazooka},
    {"sv_enablePhotonRifle", &V::enable_photon_rifle},
    {"sv_enableFlameThrower", &V::enable_flame_thrower},
    {"sv_enableShotgunReload", &V::enable_shotgun_reload},
    {"sv_slideOnIce", &V::slide_on_ice},
    {"sv_showEnemyTag", &V::show_enemy_tag},
    {"sv_enableSecondary", &V::enable_secondary},
    {"sv_enableKnives", &V::enable_knives},
    {"sv_enableNuclear", &V::enable_nuclear},
    {"sv_enableShield", &V::enable_shield},
    {"sv_enableMinibot", &V::enable_minibot},
    {"sv_autoBalance", &V::auto_balance},
    {"sv_autoBalanceTime", &V::auto_balance_time, 1, 15},
    {"sv_gamePublic", &V::game_public},
    {"sv_matchcode", &V::matchcode},
    {"sv_matchmode", &V::matchmode, 0},
    {"sv_maxPing", &V::max_ping, 0, 1000},
    {"sv_shottyDropRadius", &V::shotty_drop_radius, 0, 2},
    {"sv_shottyRange", &V::shotty_range, 1, 24},
    {"sv_enableMolotov", &V::enable_molotov},
    {"sv_ftMaxRange", &V::ft_max_range, 1, 24},
    {"sv_ftMinRange", &V::ft_min_range, 0, 24},
    {"sv_photonDamageCoefficient", &V::photon_damage_coefficient, -100, 100},
    {"sv_zookaRemoteDet", &V::zooka_remote_det},
    {"sv_smgDamage", &V::smg_damage, -100, 100},
    {"sv_ftDamage", &V::ft_damage, -100, 100},
    {"sv_dmgDamage", &V::dmg_damage, -100, 100},
    {"sv_cgDamage", &V::cg_damage, -100, 100},
    {"sv_shottyDamage", &V::shotty_damage, -100, 100},
    {"sv_sniperDamage", &V::sniper_damage, -100, 100},
    {"sv_zookaDamage", &V::zooka_damage, -100, 100},
    {"sv_photonType", &V::photon_type, 0, 3},
    {"sv_zookaRadius", &V::zooka_radius, 1, 8},
    {"sv_nukeRadius", &V::nuke_radius, 4, 16},
    {"sv_nukeTimer", &V::nuke_timer, 0, 12},
    {"sv_nukeReload", &V::nuke_reload, 0, 48},
    {"sv_minTilesPerBabo", &V::min_tiles_per_babo, 0, 250},
    {"sv_maxTilesPerBabo", &V::max_tiles_per_babo, 0, 500},
    {"sv_photonDistMult", &V::photon_dist_mult, -100, 100},
    {"sv_photonVerticalShift", &V::photon_vertical_shift, -100, 100},
    {"sv_photonHorizontalShift", &V::photon_horizontal_shift, -100, 100},
    {"sv_joinMessage", &V::join_message},
    {"sv_sendJoinMessage", &V::send_join_message},
    {"sv_ftExpirationTimer", &V::ft_expiration_timer, 0, 30},
    {"sv_explodingFT", &V::exploding_ft},
    {"sv_enableVote", &V::enable_vote},
    {"sv_maxUploadRate", &V::max_upload_rate, 0},
    {"sv_spawnImmunityTime", &V::spawn_immunity_time, 0, 3},
    {"sv_autoSpectateIdleMaxTime", &V::auto_spectate_idle_max_time, 60},
    {"sv_autoSpectateWhenIdle", &V::auto_spectate_when_idle},
    {"sv_beGoodServer", &V::be_good_server},
    {"sv_validateWeapons", &V::validate_weapons},
    {"sv_showKills", &V::show_kills},
    {"sv_report", &V::report},
    {"cl_cubicMotion", &V::cubic_motion},
    {"zsv_adminUser", &V::admin_user},
    {"zsv_adminPass", &V::admin_pass},
});

std::string_view unquoted(std::string_view text) {
  if (!text.starts_with('"')) return text;
  text.remove_prefix(1);
  if (text.ends_with('"')) text.remove_suffix(1);
  return text;
}

// As with scanf(), an integer may be octal or hexadecimal. An integer may also be written as "8.0".
std::optional<double> parse_number(std::string word, bool is_integer) {
  if (const size_t point = word.find('.');
      is_integer && point != std::string::npos && word.find_first_not_of('0', point + 1) == std::string::npos)
    word.resize(point);
  char* end = nullptr;
  const double number =
      is_integer ? static_cast<double>(std::strtoll(word.c_str(), &end, 0)) : std::strtof(word.c_str(), &end);
  return !word.empty() && *end == '\0' ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string Variable::format(const Variables& values) const {
  if (const auto* flag = std::get_if<bool V::*>(&member)) return values.**flag ? "true" : "false";
  if (const auto* integer = std::get_if<int V::*>(&member)) return std::to_string(values.**integer);
  if (const auto* real = std::get_if<float V::*>(&member)) return std::to_string(values.**real);
  return '"' + (is_secret() ? "" : values.*std::get<std::string V::*>(member)) + '"';
}

std::optional<std::string> Variable::set(Variables& values, std::string_view text) const {
  text = trim(text);
  if (const auto* field = std::get_if<std::string V::*>(&member)) {
    if (text.empty()) return "takes a value. To remove the value, write \"\"";
    text = unquoted(text);
    const size_t longest = *field == &V::password ? kMaxPassword : kMaxText;
    if (text.size() > longest) return "takes up to " + std::to_string(longest) + " bytes";
    values.** field = text;
    return std::nullopt;
  }
  std::string word = to_lower(unquoted(take_word(text)));
  if (!text.empty() && !text.starts_with("//")) word.clear();  // only a comment may follow the value
  if (const auto* flag = std::get_if<bool V::*>(&member)) {
    if (word != "true" && word != "false") return "takes true or false";
    values.** flag = word == "true";
    return std::nullopt;
  }
  const auto* integer = std::get_if<int V::*>(&member);
  const double highest = integer != nullptr ? std::min<double>(most, INT32_MAX) : most;
  const auto number = parse_number(word, integer != nullptr);
  if (const bool fits = number && *number >= least && *number <= highest; !fits) {
    return (integer != nullptr ? "takes a whole number from " : "takes a number from ") +
           std::to_string(static_cast<int>(least)) +
           (highest < INT32_MAX ? " to " + std::to_string(static_cast<int>(highest)) : " up");
  }
  if (integer != nullptr) values.** integer = static_cast<int>(number.value_or(0));
  if (integer == nullptr) values.*std::get<float V::*>(member) = static_cast<float>(number.value_or(0));
  return std::nullopt;
}

std::span<const Variable> all_variables() { return kVariables; }

const Variable* find_variable(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kVariables, [&](const Variable& variable) { return equals_ignoring_case(variable.name, name); });
  return found == kVariables.end() ? nullptr : found;
}

// A name may lack its prefix, as in "password", and may have "=VALUE" attached.
const Variable& nearest_variable(std::string_view name) {
  name = name.substr(0, name.find('='));
  const bool has_prefix = name.find('_') != std::string_view::npos;
  return *std::ranges::min_element(kVariables, {}, [&](const Variable& variable) {
    const std::string_view bare = variable.name.substr(variable.name.find('_') + 1);
    return std::min(edit_distance(name, variable.name), has_prefix ? SIZE_MAX : edit_distance(name, bare));
  });
}

}  // namespace relan::babo
