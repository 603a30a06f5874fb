// The Window's answers to the page's requests.
#include <boost/json/serialize.hpp>

#include "apps/cli/changed_dashes.h"
#include "apps/cli/host_commands.h"
#include "apps/cli/player.h"
#include "apps/cli/room_store.h"
#include "apps/ui/desktop.h"
#include "apps/ui/views.h"
#include "apps/ui/window.h"

namespace relan::ui {
namespace {

using launcher::text_in;

cli::RoomStore::Entry saved_room(const std::string& name) {
  if (auto entry = cli::RoomStore().find(name)) return std::move(*entry);
  throw std::runtime_error("that room is no longer saved. Join with its invite.");
}

cli::Words host_words(const std::string& name) {
  if (name.empty()) return {"host"};
  if (!cli::is_valid_room_name(name))
    throw std::runtime_error("a room's name takes up to 64 letters, digits, spaces, '-' and '_'.");
  if (cli::RoomStore().find(name))
    throw std::runtime_error(
        "you have a saved room of that name. Open it from your saved rooms, or choose another name.");
  return {"host", "--room=" + name};
}

// Finds a keyed invite that touches other text. Its checksum shows where it ends.
std::optional<link::Invite> embedded_invite(std::string_view text) {
  constexpr size_t kMaxInvite = 600;
  const size_t start = std::min(text.find("relan://"), text.find("relans://"));
  std::string_view rest = text.substr(std::min(start, text.size()), kMaxInvite);
  for (std::string_view word = take_until(rest, ' '); !word.empty(); word.remove_suffix(1)) {
    const auto parsed = link::parse_invite(word);
    if (const auto* invite = std::get_if<link::Invite>(&parsed)) return *invite;
  }
  return std::nullopt;
}

}  // namespace

link::Invite pasted_invite(const std::string& text) {
  constexpr size_t kMaxWords = 100;
  std::string spaced = text;
  std::ranges::replace_if(spaced, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  cli::Words words;
  for (std::string_view rest = spaced; !rest.empty() && words.size() < kMaxWords;) {
    if (const std::string_view word = take_until(rest, ' '); !word.empty()) words.emplace_back(word);
  }
  if (words.empty()) throw std::runtime_error("paste the invite that the host has sent you.");
  const auto parsed = cli::parse_pasted_invite(cli::take_invite(words));
  if (const auto* invite = std::get_if<link::Invite>(&parsed)) return *invite;
  if (const auto invite = embedded_invite(spaced)) return *invite;
  throw std::runtime_error("that is not an invite: " + std::get<std::string>(parsed) +
                           ". Copy the whole invite from the host's message.");
}

void Window::handle_message(PageServer::PageId page, std::string_view text) {
  const Request request = launcher::parse_json_object(text).value_or(Request());
  const Reply reply = [this, page, id = request.contains("id") ? request.at("id") : nullptr](Request fields) {
    publish();  // so that the page has the new state when the reply arrives
    fields["reply"] = id;
    server_.send(page, boost::json::serialize(fields));
  };
  const std::string action = text_in(request, "do");
  has_changed_ = true;
  boost::json::object result;
  try {
    if (action == "watch") {
      launcher::flag_in(request, "visible") ? void(visible_pages_.insert(page))
                                            : void(visible_pages_.erase(page));
    } else if (!handle_start(action, request) && !handle_library(action, request, result)) {
      return handle_room(action, request, reply);
    }
  } catch (const std::exception& error) {
    result = {{"error", error.what()}};
  }
  reply(result);
}

bool Window::handle_start(const std::string& action, const Request& request) {
  if (action == "settings") {
    change_settings(request);
  } else if (action == "host") {
    enter(host_words(std::string(trim(text_in(request, "room")))));
  } else if (action == "join") {
    enter({"join", pasted_invite(text_in(request, "invite")).to_string()});
  } else if (action == "open") {
    enter({"join", saved_room(text_in(request, "room")).room.name});
  } else if (action == "retry" && !last_entry_.empty()) {
    enter(cli::Words(last_entry_));
  } else if (action == "forget_room") {
    std::filesystem::remove(saved_room(text_in(request, "room")).file);
    read_saved_rooms();
  } else if (action == "dismiss") {
    dismiss(request.at("what"));
  } else if (action == "quit") {
    quit();
  } else {
    return false;
  }
  return true;
}

void Window::dismiss(const boost::json::value& what) {
  if (what == "offer") offer_.clear();
  if (what == "failure") failure_ = nullptr;
  const auto* const problem =
      std::ranges::find_if(problems_, [&](const auto& one) { return one.at("number") == what; });
  if (problem != problems_.end()) problems_.erase(problem);
}

// The choices apply even if they cannot be saved.
void Window::change_settings(const Request& request) {
  const Settings before = std::exchange(settings_, Settings::from_json(request.at("settings")));
  if (settings_.links != before.links) register_links(settings_.links, main_);
  try {
    if (settings_ != before) settings_file_.save(settings_.to_json());
  } catch (const std::runtime_error& error) {
    add_problem(error.what());
  }
}

const Catalog::Entry& Window::game_in(const Request& request) const {
  const Catalog::Entry* entry = catalog_.find(text_in(request, "game"));
  if (entry == nullptr) throw std::runtime_error("that game is no longer in your library.");
  return *entry;
}

bool Window::handle_library(const std::string& action, const Request& request, boost::json::object& reply) {
  if (action == "search") {
    search_games();
  } else if (action == "browse") {
    reply = folder_view(text_in(request, "path"));
  } else if (action == "add") {
    reply["game"] = catalog_.add(library::path_of(text_in(request, "path")));
  } else if (action == "edit") {
    catalog_.edit(game_in(request), text_in(request, "title"), text_in(request, "arguments"),
                  text_in(request, "folder"));
  } else if (action == "forget_game") {
    catalog_.forget(game_in(request));
  } else {
    return false;
  }
  return true;
}

void Window::handle_room(const std::string& action, const Request& request, const Reply& reply) {
  if (!visit_) throw std::runtime_error("host or join a room first.");
  RoomVisit& visit = *visit_;
  if (action == "chat")
    return visit.process().ask({{"do", "chat"}, {"text", text_in(request, "text")}}, reply);
  if (action == "new_invite" || action == "remove") {
    boost::json::array words{cli::kReplaceInvite};
    if (action == "remove") words.emplace_back(text_in(request, "member"));
    return visit.process().ask({{"do", "command"}, {"words", words}}, [&visit, reply](const Request& answer) {
      if (answer.contains("text")) visit.add_notice(text_in(answer, "text"));
      visit.process().renew_report();
      reply(answer);
    });
  }
  if (action == "play") {
    const std::string host = text_in(request, "host");
    const auto role = !host.empty()                            ? players::Role::kGuest
                      : launcher::flag_in(request, "is_plain") ? players::Role::kPlain
                                                               : players::Role::kHost;
    visit.play(catalog_, game_in(request), role, host, settings_.dosbox);
    catalog_.note_start(game_in(request));
  } else if (action == "stop") {
    visit.stop(text_in(request, "game"));
  } else if (action == "leave") {
    next_entry_.clear();
    visit.leave();
  } else {
    throw std::runtime_error("relan does not know this request. Reload the page.");
  }
  reply({});
}

}  // namespace relan::ui
