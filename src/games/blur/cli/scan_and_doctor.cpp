// Implements "relan blur scan" and "relan blur doctor".
#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "apps/cli/finding.h"
#include "apps/launcher/common/error.h"
#include "apps/launcher/common/options.h"
#include "games/blur/cli/commands.h"
#include "games/blur/cli/sockets.h"
#include "games/blur/protocol/doctor.h"
#include "games/blur/protocol/search.h"

namespace relan::blur {
namespace {

namespace json = boost::json;
using Listings = std::vector<LanBrowser::Listing>;

bool is_custom(const LanReply& reply) { return (reply.flags & LanReply::kCustomRace) != 0; }

std::string as_json(const Listings& listings) {
  json::array games;
  for (const auto& [from, reply] : listings) {
    json::array addresses;
    for (const Endpoint endpoint : reply.address.endpoints()) addresses.emplace_back(to_string(endpoint));
    json::object game;
    game["name"] = reply.display_name();
    game["players"] = reply.players;
    game["max_players"] = reply.max_players;
    game["event"] = reply.event;
    game["custom_race"] = is_custom(reply);
    game["network_version"] = reply.network_version;
    game["playlist_version"] = reply.playlist_version;
    game["addresses"] = std::move(addresses);
    game["from"] = to_string(from);
    games.emplace_back(std::move(game));
  }
  return R"({"version":1,"games":)" + json::serialize(games) + "}\n";
}

std::string as_table(const Listings& listings) {
  constexpr std::string_view kRow = "{:<16}  {:<7}  {:<10}  {:<10}  {:<8}  {}\n";
  std::string text = fmt::format(kRow, "HOST NAME", "PLAYERS", "EVENT", "NETWORK", "PLAYLIST", "ADDRESSES");
  for (const auto& [from, reply] : listings) {
    text += fmt::format(kRow, reply.display_name(), fmt::format("{}/{}", reply.players, reply.max_players),
                        is_custom(reply) ? "custom" : fmt::format("{:#010x}", reply.event),
                        fmt::format("{:#010x}", reply.network_version), reply.playlist_version,
                        to_string(reply.address));
  }
  return text;
}

}  // namespace

std::optional<Ipv4> host_address_in(const Words& positional) {
  if (positional.empty()) return std::nullopt;
  if (positional.size() > 1) throw UsageError("unexpected '" + cli::printable_word(positional[1]) + "'");
  if (const auto address = parse_ipv4(trim(positional[0]))) return address;
  throw UsageError("'" + cli::printable_word(positional[0]) +
                   "' is not an IP address. Give the host's address, such as 192.168.1.20");
}

int blur_scan(const Words& words) {
  Arguments arguments(
      "relan blur scan [ADDRESS] [--json]",
      "Lists the Blur games on the LAN, or the one at ADDRESS. Unlike the game, it lists full ones too.");
  arguments.example("relan join INVITE -- relan blur scan", "List the Blur games in a room.");
  bool wants_json = false;
  arguments.flag("--json", wants_json, "Print the list as one JSON object");
  const auto positional = arguments.parse(words);
  if (!positional) return 0;
  const Ipv4 where = host_address_in(*positional).value_or(kLimitedBroadcast);
  const GameSockets sockets(GameSockets::Role::kScanner, /*verbose=*/false);
  LanSearch search(sockets.context(), where, /*slots_needed=*/0, os::clock_now());
  sockets.run(search);
  if (wants_json || !search.listings().empty())
    std::cout << (wants_json ? as_json(search.listings()) : as_table(search.listings())) << std::flush;
  if (search.listings().empty()) std::cerr << "relan: no LAN games found. 'relan blur doctor' says why.\n";
  return 0;
}

int blur_doctor(const Words& words) {
  Arguments arguments(
      "relan blur doctor [ADDRESS]",
      "Takes each step of joining the Blur games on the LAN, or the one at ADDRESS, and says which "
      "step fails and why.");
  arguments.example("relan blur doctor 10.0.0.2", "Check the game that the player at 10.0.0.2 hosts.");
  const auto positional = arguments.parse(words);
  if (!positional) return 0;
  const auto host = host_address_in(*positional);
  const GameSockets sockets(GameSockets::Role::kPlayer, /*verbose=*/false);
  const auto report = [](const JoinDoctor::Finding& finding) {
    cli::print_finding(finding.is_fault ? cli::Verdict::kFailed : cli::Verdict::kOk, finding.stage,
                       finding.text);
  };
  JoinDoctor doctor(sockets.context(), host, report, os::clock_now());
  sockets.run(doctor);
  return launcher::exit_status_for(doctor.found_fault() ? 1 : 0);
}

}  // namespace relan::blur
