#include "apps/launcher/common/window_service.h"

#include "apps/launcher/common/error.h"
#include "apps/launcher/common/game_session.h"
#include "apps/launcher/common/messages.h"

namespace relan::launcher {

boost::json::object game_to_json(const players::Game& game) {
  return {{"key", game.key}, {"title", game.title}, {"version", game.version}, {"role", name(game.role)}};
}

players::Game game_from_json(const boost::json::value& value) {
  const boost::json::object& fields = value.as_object();
  players::Game game{text_in(fields, "key"), text_in(fields, "title"), text_in(fields, "version")};
  for (const auto role : {players::Role::kHost, players::Role::kGuest}) {
    if (text_in(fields, "role") == name(role)) game.role = role;
  }
  return game;
}

void WindowService::run() {
  os::Watch watch(session_.loop(), [this](uint32_t) {
    while (const auto request = channel_.receive()) answer(*request);
  });
  watch.set(channel_.fd(), POLLIN);
  session_.with_node([this](lan::LanNode& /*node*/) { send({{"event", "joined"}}); });
  while (!channel_.is_closed() && !session_.take_interrupt())
    session_.poll(channel_.flush() ? kNever : os::clock_now() + JsonChannel::kRetryInterval);
}

void WindowService::send(const boost::json::object& message) {
  if (!channel_.send(message)) session_.drops_.add(Drop::kNoticeUnwritten);
}

void WindowService::note_change() {
  if (!std::exchange(has_noted_change_, true)) send({{"event", "changed"}});
}

void WindowService::pass_on_chat(const std::string& name, const std::string& text, bool is_own) {
  send({{"event", "chat"}, {"name", name}, {"text", text}, {"own", is_own}});
}

void WindowService::answer(const boost::json::object& request) {
  boost::json::object reply;
  const auto note_error = [&](const auto& step) {
    try {
      step();
    } catch (const std::runtime_error& error) {
      reply["error"] = error.what();
    }
  };
  const bool adopts = text_in(request, "do") == "adopt";
  if (adopts) note_error([&] { session_.adopt(request.at("process").to_number<uint32_t>()); });
  session_.with_node([&](lan::LanNode& node) {
    if (!adopts) note_error([&] { reply = handle(request, node); });
    reply["event"] = "reply";
    send(reply);
  });
}

boost::json::object WindowService::handle(const boost::json::object& request, lan::LanNode& node) {
  const std::string action = text_in(request, "do");
  if (action == "report") return report(node);
  if (action == "dosbox") return {{"port", open_dosbox_port()}};
  if (action == "command") {
    const std::vector<std::string> words = texts_in(request, "words");
    const RoomCommand command{words, node.stack().directory(), session_.shared_invite(),
                              /*is_from_window=*/true};
    return {{"text", session_.options_.handle_command(command)}};
  }
  if (action == "chat") say(text_in(request, "text"), node);
  if (action == "games") set_games(request, node);
  if (action == "leave") session_.request_end();
  return {};
}

// Adds to the report of "relan status" what only the window shows.
boost::json::object WindowService::report(lan::LanNode& node) {
  has_noted_change_ = false;
  const LaunchOptions& options = session_.options_;
  boost::json::object room = parse_json_object(session_.status_json(node)).value();
  room["room_name"] = options.room_name ? options.room_name() : "";
  const auto host = options.host_address ? options.host_address() : std::nullopt;
  room["host"] = host ? to_string(*host) : "";
  const auto failure = node.has_ended() ? node.failure() : std::nullopt;
  room["failure"] = failure ? explain_to_player(*failure, session_.invite_.url) : "";
  const players::PlayerChannel& players = session_.players_.value();
  auto* member = room.at("members").as_array().begin();
  for (const auto& [index, entry] : node.stack().directory().entries()) {
    boost::json::object& fields = (member++)->as_object();
    fields["reads_chat"] = players.is_understood_by(index);
    boost::json::array& games = fields["games"].emplace_array();
    const auto announced = players.games_of(index);
    fields["has_window"] = announced.has_value();
    for (const players::Game& game : announced.value_or(players::Games()).list)
      games.push_back(game_to_json(game));
  }
  return room;
}

void WindowService::say(const std::string& text, lan::LanNode& node) {
  using Said = players::PlayerChannel::Said;
  const std::string line = players::clean_text(text, players::Chat::kMaxText + 4);
  if (line.empty()) return;
  if (line.size() > players::Chat::kMaxText)
    throw CommandError("that message is too long. Send it in two parts.");
  switch (session_.players_.value().say(line, os::clock_now())) {
    case Said::kNotEncrypted: throw CommandError("this room is not encrypted, so it has no chat.");
    case Said::kOffline: throw CommandError("you are not connected, so the message was not sent. Try again.");
    case Said::kTooFast: throw CommandError("you are sending too fast. Wait a moment, and send it again.");
    case Said::kSent: pass_on_chat(lan::ShownNames(node.stack().directory()).own, line, /*is_own=*/true);
  }
}

void WindowService::set_games(const boost::json::object& request, lan::LanNode& node) {
  players::Games games;
  for (const boost::json::value& game : request.at("games").as_array())
    games.list.push_back(game_from_json(game));
  session_.players_.value().set_games(std::move(games), os::clock_now());
  session_.set_window_programs(node, texts_in(request, "programs"));
}

// A new port for each DOSBox, so that no program can register after the last DOSBox has ended.
uint16_t WindowService::open_dosbox_port() {
  dosbox_watch_.emplace(session_.loop(), [this](uint32_t) {
    session_.with_node(
        [this](lan::LanNode& node) { dosbox_.value().read(node.stack(), drops_, os::clock_now()); });
  });
  dosbox_watch_->set(dosbox_.emplace().fd(), POLLIN);
  return dosbox_->port();
}

}  // namespace relan::launcher
