#include "apps/ui/window.h"

#include <boost/json/serialize.hpp>
#include <thread>

#include "apps/cli/invite.h"
#include "apps/cli/player_name.h"
#include "apps/cli/room_store.h"
#include "apps/launcher/common/steam.h"
#include "apps/ui/desktop.h"
#include "apps/ui/views.h"

namespace relan::ui {

Window::Window(const std::shared_ptr<MainLoop>& main, PageServer& server, Options options)
    : main_(main),
      server_(server),
      options_(std::move(options)),
      settings_file_(options_.folder / "settings.json"),
      login_name_(cli::choose_player_name(std::nullopt).typed()),
      catalog_(options_.folder) {
  const auto read_settings = [this](const boost::json::value& contents) {
    settings_ = Settings::from_json(contents);
  };
  for (const auto& problem : {settings_file_.load(read_settings), catalog_.load()}) {
    if (problem) add_problem(*problem);
  }
  search_games();
  read_saved_rooms();
  if (options_.uses_desktop && settings_.links) register_links(/*wanted=*/true, main_);
  const auto opened = [this](PageServer::PageId page) {
    pages_.insert(page);
    exit_at_ = kNever;
    for (const auto& [section, message] : sections_) server_.send(page, message);
    if (!visit_) read_saved_rooms();
  };
  const auto closed = [this](PageServer::PageId page) {
    pages_.erase(page);
    visible_pages_.erase(page);
    if (pages_.empty() && options_.uses_desktop) exit_at_ = os::clock_now() + kIdleExit;
  };
  server_.set_handlers({opened, std::bind_front(&Window::handle_message, this), closed,
                        std::bind_front(&Window::offer, this), std::bind_front(&Window::icon_of, this)});
  publish();
}

bool Window::offer(const std::string& text) try {
  if (is_quitting_) return false;
  exit_at_ = kNever;  // a page is about to open
  has_changed_ = true;
  if (!text.empty()) offer_ = pasted_invite(text).to_string();
  return true;
} catch (const std::runtime_error& error) {
  add_problem(error.what());
  return true;
}

std::optional<library::Icon> Window::icon_of(std::string_view handle) const try {
  const Catalog::Entry* entry = catalog_.find(handle);
  return entry == nullptr ? std::nullopt : library::load_icon(entry->game);
} catch (const std::system_error&) {
  return std::nullopt;  // on Windows, for a path that is not valid Unicode
}

void Window::quit() {
  is_quitting_ = has_changed_ = true;
  next_entry_.clear();
  if (visit_) visit_->leave();
}

bool Window::run_once() {
  const Time own_deadline = has_changed_ ? Time() : visit_ ? visit_->next_deadline() : exit_at_;
  main_->loop.wait(std::min(server_.next_deadline(), own_deadline));
  const Time now = main_->loop.now();
  server_.run(now);
  if (visit_) visit_->run(now, !visible_pages_.empty());
  if (visit_ && visit_->has_ended()) finish_visit();
  publish();
  return visit_ || !(is_quitting_ || now >= exit_at_);
}

void Window::finish_visit() {
  const std::string failure = visit_.value().process().failure();
  if (!failure.empty()) {
    failure_ = {
        {"text", failure}, {"was_open", !visit_->process().report().empty()}, {"steps", visit_->log()}};
    exit_at_ = kNever;  // the next page shows the failure
  }
  visit_.reset();
  read_saved_rooms();
  if (next_entry_.empty()) return;
  try {
    enter(std::exchange(next_entry_, {}));
  } catch (const std::runtime_error& error) {
    add_problem(error.what());
  }
}

void Window::enter(const cli::Words& words) try {
  if (is_quitting_) return;
  offer_.clear();
  failure_ = nullptr;
  if (visit_) {
    next_entry_ = words;
    return visit_->leave();
  }
  last_entry_ = words;
  cli::Words command = words;
  std::ranges::move(settings_.options(words.front() == "host"), std::back_inserter(command));
  const auto game_failed = [this](const RunningGame::Failure& failure) {
    add_problem(failure.text, failure.output);
  };
  visit_.emplace(main_, command, options_.token, options_.folder / "logs",
                 RoomVisit::Handlers{[this] { has_changed_ = true; }, game_failed});
} catch (const std::system_error& error) {
  throw std::runtime_error("cannot start " + own_program() + ": " + error.code().message() +
                           ". Quit relan, and start it again.");
}

// The search may wait for a sleeping disk, so it has a thread.
void Window::search_games() {
  if (std::exchange(is_searching_, true)) return;
  std::thread([this, main = main_, folder = options_.folder] {
    main->tasks.post([this, found = Catalog::search(folder)]() mutable {
      for (const std::string& problem : found.problems) add_problem(problem);
      catalog_.set_found(std::move(found));
      is_searching_ = false;
      has_changed_ = true;
    });
  }).detach();
}

void Window::read_saved_rooms() {
  const cli::RoomStore::Contents contents = cli::RoomStore().read();
  for (const std::string& problem : contents.problems) {
    if (reported_rooms_.insert(problem).second) add_problem(problem);
  }
  saved_rooms_.clear();
  for (const auto& entry : contents.rooms)
    saved_rooms_.push_back(boost::json::object{{"name", entry.room.name}, {"player", entry.room.player}});
  has_changed_ = true;
}

void Window::add_problem(const std::string& text, const std::string& output) {
  const auto* const same =
      std::ranges::find_if(problems_, [&](const auto& one) { return one.at("text") == text.c_str(); });
  if (same != problems_.end()) problems_.erase(same);
  if (problems_.size() == kMaxProblems) problems_.erase(problems_.begin());
  problems_.push_back(boost::json::object{{"number", ++last_problem_}, {"text", text}, {"output", output}});
  has_changed_ = true;
}

boost::json::object Window::start_view() const {
  return {{"version", RELAN_VERSION},
          {"is_windows", kIsWindows},
          {"steam_option", launcher::steam_launch_option(kIsWindows ? '"' + own_program() + '"'
                                                                    : cli::shell_quoted(own_program()))},
          {"folder", library::text_of_path(options_.folder)},
          {"icons", server_.icon_path()},
          {"login_name", login_name_},
          {"settings", settings_.to_json()},
          {"rooms", saved_rooms_},
          {"offer", offer_},
          {"failure", failure_},
          {"problems", problems_},
          {"is_searching", is_searching_},
          {"is_quitting", is_quitting_}};
}

void Window::publish() {
  if (catalog_.take_change()) publish("library", library_view(catalog_));
  if (!std::exchange(has_changed_, false)) return;
  publish("log", visit_ ? visit_->log() : boost::json::array());
  publish("room", visit_ ? boost::json::value(visit_->view(catalog_)) : nullptr);
  publish("start", start_view());
}

void Window::publish(const std::string& section, const boost::json::value& value) {
  const std::string message = "{\"" + section + "\":" + boost::json::serialize(value) + "}";
  if (std::exchange(sections_[section], message) == message) return;
  for (const PageServer::PageId page : pages_) server_.send(page, message);
}

}  // namespace relan::ui
