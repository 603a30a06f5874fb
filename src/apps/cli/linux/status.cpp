// "relan status": prints a report from each running "relan host" or "relan join", as a table or as JSON.
#include <fmt/core.h>
#include <unistd.h>

#include <boost/json/parse.hpp>
#include <iostream>
#include <thread>

#include "apps/cli/commands.h"
#include "apps/launcher/common/error.h"
#include "apps/launcher/linux/status_socket.h"
#include "core/diagnostics/round_trips.h"

namespace relan::cli {
namespace {

namespace json = boost::json;

constexpr std::string_view kRow = "{:<20} {:<11} {:<5} {:>10} {:>8} {:>6} {:>8} {:>9} {:>9} {:>10}\n";

std::string text_in(const json::value& value) {
  return value.is_null() ? "-" : printable(value.as_string(), 400);
}

std::string time_in(const json::value& value) {
  return value.is_null() ? "-" : diagnostics::to_text(Duration(value.as_int64()));
}

std::string row(const std::string& name, const std::string& address, std::string_view state,
                const json::value& link) {
  const auto kilobits = [&](const char* direction) {
    return fmt::format("{:.1f}", link.at(direction).at("bytes_per_second").to_number<double>() / 125);
  };
  return fmt::format(kRow, name, address, state, time_in(link.at("round_trip_us")),
                     time_in(link.at("jitter_us")),
                     fmt::format("{}/{}", link.at("probes_lost").as_int64(), link.at("probes").as_int64()),
                     link.at("in").at("packets_per_second").as_int64(), kilobits("in"),
                     link.at("out").at("packets_per_second").as_int64(), kilobits("out"));
}

std::string table_of(const json::value& room) {
  const json::value& relay = room.at("relay");
  std::string text = fmt::format("{} ({}) on {}, a {} relay; process {}\n", text_in(room.at("name")),
                                 text_in(room.at("address")), text_in(relay.at("address")),
                                 text_in(relay.at("kind")), room.at("pid").as_int64());
  text += fmt::format(kRow, "MEMBER", "ADDRESS", "LINK", "ROUND TRIP", "JITTER", "LOST", "IN PKT/S",
                      "IN KBIT/S", "OUT PKT/S", "OUT KBIT/S");
  text += row("(the relay)", "-", relay.at("up").as_bool() ? "up" : "down", relay);
  for (const json::value& member : room.at("members").as_array()) {
    text += row(text_in(member.at("name")), text_in(member.at("address")),
                member.at("away").as_bool() ? "away" : "up", member);
  }
  const json::object& drops = room.at("drops").as_object();
  text += drops.empty() ? "dropped: nothing" : "dropped:";
  for (const auto& drop : drops)
    text += fmt::format(" {}={}", printable(drop.key()), drop.value().as_int64());
  for (const json::value& hint : room.at("hints").as_array()) text += "\nhint: " + text_in(hint);
  return text + "\n";
}

std::string show(const std::vector<launcher::StatusAnswer>& answers, bool as_json) {
  std::string text;
  for (const auto& [process, report] : answers) {
    if (!text.empty()) text += as_json ? "," : "\n";
    if (as_json) {
      text += report.empty() ? R"({"pid":)" + process + R"(,"stopped":true})" : report;
    } else {
      text += report.empty() ? "process " + process + " is stopped. Continue it with fg\n"
                             : table_of(json::parse(report));
    }
  }
  return as_json ? R"({"version":1,"rooms":[)" + text + "]}\n" : text;
}

}  // namespace

int status(const Words& words) {
  Arguments arguments(
      "relan status [--json]",
      R"(Shows who is in your room, with each player's lag, packet loss and traffic. Run it in a second
terminal while 'relan host' or 'relan join' is running. The table updates until you press Ctrl-C.)");
  arguments.example("relan status > report.txt", "Save the table once, for example for a bug report.");
  bool as_json = false;
  arguments.flag("--json", as_json, "Print the figures once, as JSON, instead of the table");
  if (!arguments.parse_options(words)) return 0;
  const bool is_live = !as_json && isatty(STDOUT_FILENO) != 0;
  // Idle peers are pinged only after a status query, so the first answer is discarded.
  auto answers = launcher::ask_running_rooms();
  while (!answers.empty()) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    answers = launcher::ask_running_rooms();
    if (answers.empty()) break;
    std::cout << (is_live ? "\033[H\033[J" : "") << show(answers, as_json) << std::flush;
    if (!is_live) return 0;
  }
  if (as_json) std::cout << show({}, /*as_json=*/true) << std::flush;
  throw launcher::CommandError(
      "you are in no room. Run this as the same user, while 'relan host' or 'relan join' runs.");
}

}  // namespace relan::cli
