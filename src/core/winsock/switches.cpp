#include "core/winsock/switches.h"

#include <algorithm>

#include "core/winsock/lansim.h"

namespace relan::winsock {
namespace {

constexpr size_t kMaxListLength = 256;

// Returns an error message, or an empty string on success.
using Parser = std::string (*)(std::string_view value, Switches& switches);

// Trims spaces, and the quotes that a Windows shell or a settings file leaves in a value.
SwitchValue unquoted(SwitchValue setting) {
  std::string_view value = trim(setting.value);
  if (value.size() >= 2 && (value.front() == '"' || value.front() == '\'') && value.back() == value.front())
    value = trim(value.substr(1, value.size() - 2));
  setting.value = std::string(value);
  return setting;
}

std::string error_message(const SwitchValue& setting, std::string_view problem, std::string_view example) {
  std::string text = "bad " + setting.label + " '" + link::printable_invite(setting.value) + "': ";
  return text.append(problem).append(". Write it as in ").append(setting.label).append("=").append(example);
}

std::string parse_flag(std::string_view value, bool& flag) {
  flag = list_contains("1,on,yes,true", value);
  return flag || list_contains("0,off,no,false", value) ? "" : "it is neither 1 nor 0";
}

std::string parse_level(std::string_view value, uint8_t max, uint8_t& level) {
  const auto number = list_contains("off,no,false", value) ? 0 : parse_decimal(value, max);
  level = static_cast<uint8_t>(number.value_or(0));
  return number ? "" : "it is not a number up to " + std::to_string(max);
}

std::string parse_list(std::string_view value, Switches& switches, Parser parse_item) {
  for (size_t count = 0; !value.empty(); ++count) {
    if (count == kMaxListLength) return "it has more than 256 entries";
    const std::string_view item = trim(take_until(value, ','));
    if (std::string problem = item.empty() ? "" : parse_item(item, switches); !problem.empty())
      return problem;
  }
  return {};
}

std::string parse_mapping(std::string_view item, Switches& switches) {
  const uint64_t from = parse_decimal(trim(take_until(item, '=')), UINT16_MAX).value_or(0);
  const uint64_t to = parse_decimal(trim(item), UINT16_MAX).value_or(0);
  if (from == 0 || to == 0) return "an entry is not two ports from 1 to 65535 with '=' between";
  std::erase_if(switches.portmap, [&](const auto& earlier) { return earlier.first == from; });
  switches.portmap.emplace_back(static_cast<uint16_t>(from), static_cast<uint16_t>(to));
  return {};
}

std::string parse_one_alias(std::string_view item, Switches& switches) {
  const auto parsed = lan::parse_alias(item, true);
  const auto* alias = std::get_if<lan::Alias>(&parsed);
  if (alias == nullptr) return *std::get_if<std::string>(&parsed);
  std::erase_if(switches.aliases,
                [&](const auto& earlier) { return equals_ignoring_case(earlier.host, alias->host); });
  switches.aliases.push_back(*alias);
  return {};
}

std::string parse_name(std::string_view value, Switches& switches) {
  switches.name = value;
  return lan::is_valid_name(value) ? ""
                                   : "a name has up to 32 letters, digits, '-' and '_', and is no number";
}

std::string parse_adapter_ip(std::string_view value, Switches& switches) {
  switches.adapter_ip = parse_ipv4(value);
  const Ipv4 address = switches.adapter_ip.value_or(kAnyAddress);
  return address != kAnyAddress && address < ipv4(224, 0, 0, 0) ? "" : "it is not a machine's IPv4 address";
}

struct Rule {
  std::string_view key;
  std::string_view example;
  Parser parse;
};

constexpr std::array<Rule, 8> kRules{{
    {"NAME", "alice", parse_name},
    {"OFFLINE", "1", [](std::string_view value, Switches& to) { return parse_flag(value, to.offline); }},
    {"PORTMAP", "3074=3174,50001=50101",
     [](std::string_view value, Switches& to) { return parse_list(value, to, parse_mapping); }},
    {"ADAPTER_IP", "10.77.0.2", parse_adapter_ip},
    {"LANSIM", "2",
     [](std::string_view value, Switches& to) { return parse_level(value, LanSim::kInstances, to.lansim); }},
    {"NETTRACE", "1", [](std::string_view value, Switches& to) { return parse_level(value, 2, to.trace); }},
    {"NETDROP", "1", [](std::string_view value, Switches& to) { return parse_flag(value, to.netdrop); }},
    {"ALIAS", "lobby.example.com=alice",
     [](std::string_view value, Switches& to) { return parse_list(value, to, parse_one_alias); }},
}};
static_assert(std::ranges::all_of(kRules, [](const Rule& rule) {
  return std::ranges::count(kSwitchNames, rule.key) == 1;
}));

// Returns the name of a switch that conflicts with LANSIM, or an empty string.
std::string_view lansim_conflict(const Switches& switches) {
  if (switches.lansim == 0 || switches.offline) return {};
  if (switches.invite) return "URL";
  if (!switches.portmap.empty()) return "PORTMAP";
  return switches.adapter_ip ? "ADAPTER_IP" : "";
}

using InviteResult = std::variant<std::optional<link::Invite>, std::string>;

// On error, the message blames `setting`.
InviteResult parse_setting(std::string_view text, const SwitchValue& setting, std::string_view example) {
  auto parsed = link::parse_invite(text);
  if (auto* invite = std::get_if<link::Invite>(&parsed)) return std::move(*invite);
  return error_message(setting, *std::get_if<std::string>(&parsed), example);
}

// A switch or the game has chosen `room`, so any punctuation in it is a part of the room's name. The empty
// fragment keeps parse_invite() from removing that punctuation.
std::string with_room(std::string relay, std::string_view room) {
  relay.append(relay.ends_with('/') ? "" : "/").append(room);
  const auto parsed = link::parse_url(relay);
  const auto* url = std::get_if<link::Url>(&parsed);
  return url != nullptr && url->fragment.empty() ? url->to_string().append("#") : relay;
}

// An invite in either switch would become a part of a plain room's name, and so be sent to the relay.
InviteResult read_relay_and_room(const SwitchLookup& settings, std::string_view default_room) {
  const SwitchValue relay = unquoted(settings("RELAY"));
  const std::string relay_url = link::strip_pasted(relay.value);
  const SwitchValue room = unquoted(settings("ROOM"));
  if (link::has_keyed_scheme(relay_url) || room.value.find("://") != std::string::npos) {
    return (link::has_keyed_scheme(relay_url) ? relay : room).label +
           " cannot hold an invite. Put the invite in " + settings("URL").label;
  }
  if (relay.value.empty()) return std::nullopt;
  if (auto alone = parse_setting(relay_url, relay, "wss://relay.example.com"); alone.index() != 0)
    return alone;
  return parse_setting(with_room(relay_url, room.value.empty() ? default_room : std::string_view(room.value)),
                       room, "lobby");
}

}  // namespace

InviteResult read_invite(const SwitchLookup& settings, std::string_view default_room) {
  const SwitchValue url = unquoted(settings("URL"));
  if (url.value.empty()) return read_relay_and_room(settings, default_room);
  const std::string text = link::strip_pasted(url.value);
  const bool names_only_a_relay = !link::has_keyed_scheme(text) &&
                                  text.find('/', text.find("//") + 2) >= text.size() - 1 &&
                                  text.find_first_of("?#") == std::string::npos;
  return parse_setting(names_only_a_relay ? with_room(text, default_room) : url.value, url,
                       "relans://relay.example.com/CODE");
}

std::variant<Switches, std::string> read_switches(const SwitchLookup& settings,
                                                  std::string_view default_room) {
  Switches switches;
  auto invite = read_invite(settings, default_room);
  if (const auto* message = std::get_if<std::string>(&invite)) return *message;
  switches.invite = std::move(*std::get_if<0>(&invite));
  for (const Rule& rule : kRules) {
    const SwitchValue setting = unquoted(settings(rule.key));
    const std::string problem = setting.value.empty() ? "" : rule.parse(setting.value, switches);
    if (!problem.empty()) return error_message(setting, problem, rule.example);
  }
  if (const std::string_view other = lansim_conflict(switches); !other.empty())
    return settings("LANSIM").label + " cannot be used with " + settings(other).label + ". Unset one of them";
  return switches;
}

}  // namespace relan::winsock
