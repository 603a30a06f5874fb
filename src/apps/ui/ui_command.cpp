// "relan ui": runs the window, or shows the one that is running.
#include <iostream>
#include <thread>

#include "apps/cli/machine.h"
#include "apps/cli/variables.h"
#include "apps/launcher/common/messages.h"
#include "apps/ui/commands.h"
#include "apps/ui/desktop.h"
#include "apps/ui/window.h"
#include "platform/os/stop_requests.h"

namespace relan::ui {
namespace {

void show_address(const std::string& url, const std::string& advice, bool uses_browser,
                  const std::shared_ptr<MainLoop>& main) {
  std::cout << url << '\n' << std::flush;
  launcher::print_notice(advice);
  if (!uses_browser || open_window(url, main)) return;
  const std::string failure = "found no browser to show the window. Open this address in one: ";
  launcher::print_notice(failure + url);
  std::thread([text = "relan " + failure + url] { show_failure(text); }).detach();
}

// Returns the lock, or null after passing `invite` to the window that holds the lock and setting `url` to
// that window's address. That window may be starting or ending, so this function tries for a while.
std::unique_ptr<InstanceLock> lock_or_offer(const std::filesystem::path& folder, const std::string& invite,
                                            std::string& url) try {
  const std::filesystem::path file = folder / "window.lock";
  if (!folder.is_absolute()) throw std::system_error(ENOENT, std::generic_category());
  std::filesystem::create_directories(folder);
  for (const Time end = os::clock_now() + RoomProcess::kLeaveTimeout + std::chrono::seconds(5);
       os::clock_now() < end;) {
    if (auto lock = std::make_unique<InstanceLock>(file, url); lock->is_held()) return lock;
    if (const auto other = library::read_part(file, 0, kKiB); other && offer_invite(*other, invite)) {
      url = *other;
      return nullptr;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  throw std::runtime_error(
      "another relan has your window open, but does not answer. End that program, and try again.");
} catch (const std::system_error& error) {
  throw std::runtime_error("cannot keep the window's files in " + library::text_of_path(folder) + ": " +
                           error.code().message() +
                           ". See that you have a home folder, and may write there.");
}

void run_window(const std::string& invite, bool uses_browser) {
  const std::string token = cli::environment(cli::kTokenVariable);
  cli::hide_token();
  const std::filesystem::path folder = cli::settings_folder() / "relan";
  const auto main = std::make_shared<MainLoop>();
  PageServer server(main->loop);
  std::string url = server.url();
  const auto lock = lock_or_offer(folder, invite, url);
  if (!lock)
    return show_address(url, "relan is running already, and its window is at that address.", uses_browser,
                        main);
  const os::StopRequests requests(main->loop);
  show_address(url, "the window is at that address. To quit, press Ctrl-C here, or choose Quit there.",
               uses_browser, main);
  Window window(main, server, {folder, token, uses_browser});
  window.offer(invite);
  do {
    if (os::StopRequests::take()) window.quit();
  } while (window.run_once());
  if (const std::string drops = server.drop_summary(); !drops.empty())
    launcher::print_notice("dropped:" + drops);
}

}  // namespace

// On Windows, a link can add any words to the command line, so no option may do more than --no-browser does.
int ui_command(const cli::Words& words) {
  cli::Arguments arguments(
      "relan ui [INVITE] [--no-browser]",
      R"(Opens relan's window, in which you host or join a room, see your friends, chat and start games. The window
is a page that only you can open, in your browser. If relan's window is running already, this command shows it.
INVITE is shown in the window, and is joined only when you click Join.)");
  arguments.example("relan ui relan://CODE", "Open the window with a friend's invite.");
  bool no_browser = false;
  arguments.flag("--no-browser", no_browser, "Only print the window's address, and run until you quit");
  const auto positional = arguments.parse(words);
  if (!positional) return 0;
  std::string invite;
  for (const std::string& word : *positional) invite.append(invite.empty() ? "" : " ").append(word);
  try {
    run_window(invite.substr(0, 4 * kKiB), !no_browser);
  } catch (const std::runtime_error& error) {
    if (!no_browser) show_failure(error.what());
    throw;
  }
  return 0;
}

}  // namespace relan::ui
