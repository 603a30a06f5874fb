// "relan status": prints a report from each running "relan host" or "relan join", as a table or as JSON.
#include <algorithm>
#include <iostream>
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

std::string show(std::vector<launcher::StatusAnswer> answers, bool as_json) {
  std::ranges::sort(answers, {}, &launcher::StatusAnswer::process);
  std::string text;
  for (const auto& [process, report] : answers) {
    if (!text.empty()) text += as_json ? "," : "\n";
    if (as_json) {
      text += report.empty() ? R"({"pid":)" + process + R"(,"stopped":true})" : report;
    } else {
      text += report.empty() ? "process " + process + kNoAnswer : status_table(report);
    }
  }
  return as_json ? R"({"version":1,"rooms":[)" + text + "]}\n" : text;
}

}  // namespace

int status(const Words& words) {
  Arguments arguments(
      "relan status [--json]",
      R"(Shows who is in your room, with the path, lag, packet loss and traffic of each player. Run it in a second
terminal while 'relan host' or 'relan join' is running. The table updates until you press Ctrl-C.)");
  arguments.example("relan status > report.txt", "Save the table once, for example for a bug report.");
  bool as_json = false;
  arguments.flag("--json", as_json, "Print the figures once, as JSON, instead of the table");
  if (!arguments.parse_options(words)) return 0;
  const bool is_live = !as_json && output_is_terminal();
  // Idle peers and an idle relay are probed only after a status query, so the first answer is discarded.
  auto answers = launcher::ask_running_rooms();
  while (!answers.empty()) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    answers = launcher::ask_running_rooms();
    if (answers.empty()) break;
    if (is_live) clear_screen();
    std::cout << show(answers, as_json) << std::flush;
    if (!is_live) return 0;
  }
  if (as_json) std::cout << show({}, /*as_json=*/true) << std::flush;
  throw launcher::CommandError(
      "you are in no room. Run this as the same user, while 'relan host' or 'relan join' runs.");
}

}  // namespace relan::cli
