// "relan status": prints a report from each running "relan host" or "relan join", as a table or as JSON.
#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <thread>

#include "apps/cli/commands.h"
#include "apps/cli/screen.h"
#include "apps/cli/status_table.h"
#include "apps/launcher/common/error.h"
#include "apps/launcher/common/status_query.h"

namespace relan::cli {
namespace {

#ifdef _WIN32
constexpr const char* kNoAnswer = " does not answer. Resume it if you suspended it\n";
#else
constexpr const char* kNoAnswer = " is stopped. Continue it with fg\n";
#endif

std::string show_room(const std::string& report, bool as_json, bool with_invite) {
  boost::json::value room = boost::json::parse(report);
  if (!with_invite) room.as_object().erase("invite");
  return as_json ? boost::json::serialize(room) : status_table(room);
}

std::string show(std::vector<launcher::StatusAnswer> answers, bool as_json, bool with_invite) {
  std::ranges::sort(answers, {}, &launcher::StatusAnswer::process);
  std::string text;
  for (const auto& [process, report] : answers) {
    if (!text.empty()) text += as_json ? "," : "\n";
    if (!report.empty()) {
      text += show_room(report, as_json, with_invite);
    } else {
      text += as_json ? R"({"pid":)" + process + R"(,"stopped":true})" : "process " + process + kNoAnswer;
    }
  }
  return as_json ? R"({"version":1,"rooms":[)" + text + "]}\n" : text;
}

}  // namespace

int status(const Words& words) {
  Arguments arguments(
      "relan status [--json] [--invite]",
      R"(Shows your room's invite, who is in the room and what they run, and the path, lag, packet loss and traffic
of each player. Run it in a second terminal while 'relan host' or 'relan join' is running. The table updates
until you press Ctrl-C.)");
  arguments.example("relan status > report.txt",
                    "Save the table once, without the invite, for a bug report.");
  bool as_json = false;
  arguments.flag("--json", as_json, "Print the figures once, as JSON, instead of the table");
  bool asks_for_invite = false;
  arguments.flag("--invite", asks_for_invite,
                 "Print once, and show the invite also in a file, a pipe or JSON");
  if (!arguments.parse_options(words)) return 0;
  const bool is_live = !as_json && !asks_for_invite && output_is_terminal();
  // Idle peers and an idle relay are probed only after a status query, so the first answer is discarded.
  auto answers = launcher::ask_running_rooms();
  while (!answers.empty()) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    answers = launcher::ask_running_rooms();
    if (answers.empty()) break;
    if (is_live) clear_screen();
    // The invite is the room's key, and output that is not for the screen often ends up in a bug report.
    write_output(show(answers, as_json, is_live || asks_for_invite));
    if (!is_live) return 0;
  }
  if (as_json) write_output(show({}, /*as_json=*/true, /*with_invite=*/false));
  throw launcher::CommandError(
      "you are in no room. Run this as the same user, while 'relan host' or 'relan join' runs.");
}

}  // namespace relan::cli
