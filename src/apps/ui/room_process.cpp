// Both ends of the window's room: RoomProcess, and the command that the process runs.
#include "apps/ui/room_process.h"

#include <thread>

#include "apps/cli/commands.h"
#include "apps/cli/variables.h"
#include "apps/launcher/common/messages.h"
#include "apps/launcher/common/options.h"
#include "apps/ui/commands.h"
#include "apps/ui/desktop.h"

namespace relan::ui {
namespace {

using launcher::JsonChannel;
using launcher::text_in;

ProcessSpec room_spec(const std::string& token) {
  ProcessSpec spec{.words = {own_program(), kRoomCommand}, .has_channel = true};
  if (!token.empty()) spec.environment[cli::kTokenVariable] = token;
  return spec;
}

// For the room's process, which has no loop before it joins and after it has left.
void poll_briefly(const std::function<bool()>& done) {
  for (const Time end = os::clock_now() + std::chrono::seconds(5); !done() && os::clock_now() < end;)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace

// The words arrive over the channel, because every user of the machine can read a command line.
int room_command(const cli::Words& /*words*/) {
  static JsonChannel channel(inherited_channel());  // other threads may print notices until the process ends
  std::optional<boost::json::object> request;
  poll_briefly([&] { return (request = channel.receive()) || channel.is_closed(); });
  const cli::Words words = request ? launcher::texts_in(*request, "words") : cli::Words();
  if (words.empty()) throw std::runtime_error("this command is for 'relan ui' to run.");
  launcher::redirect_notices(
      [](std::string_view line) { return channel.send({{"event", "notice"}, {"text", line}}); });
  try {
    return (words.front() == "host" ? cli::host : cli::join)({words.begin() + 1, words.end()}, &channel);
  } catch (const std::exception& error) {
    channel.send({{"event", "failed"}, {"text", error.what()}});
    poll_briefly([] { return channel.flush(); });
    throw;
  }
}

RoomProcess::RoomProcess(const std::shared_ptr<MainLoop>& main, const cli::Words& words,
                         const std::string& token, Handlers handlers)
    : handlers_(std::move(handlers)),
      process_(room_spec(token), main, [this](int /*status*/) { handle_exit(); }),
      channel_(process_.take_channel()),
      watch_(main->loop, [this](uint32_t) { read(); }) {
  channel_.send({{"words", boost::json::array(words.begin(), words.end())}});
  watch_.set(channel_.fd(), POLLIN);
}

void RoomProcess::ask(const boost::json::object& request, OnReply on_reply) {
  const bool is_open = has_joined_ && state_ != State::kEnded;
  if (is_open && requests_.size() < kMaxRequests && channel_.send(request))
    return requests_.push_back(std::move(on_reply));
  if (on_reply) on_reply({{"error", is_open ? "the room is busy. Try again." : "you are not in a room."}});
}

void RoomProcess::leave(std::string failure) {
  if (state_ >= State::kLeaving) return;
  failure_ = std::move(failure);
  has_joined_ ? ask({{"do", "leave"}}) : process_.end(/*at_once=*/false);
  state_ = State::kLeaving;
  kill_at_ = os::clock_now() + kLeaveTimeout;
  handlers_.changed();
}

void RoomProcess::read() {
  while (const auto event = channel_.receive()) handle(*event);
  if (channel_.is_closed()) watch_.stop();
}

void RoomProcess::handle(const boost::json::object& event) {
  const std::string kind = text_in(event, "event");
  if (kind == "reply" && !requests_.empty()) {
    const OnReply on_reply = std::move(requests_.front());
    requests_.pop_front();
    if (on_reply) on_reply(event);
    return;
  }
  is_stale_ = is_stale_ || kind != "chat";
  has_joined_ = has_joined_ || kind == "joined";
  if (kind == "chat") handlers_.chat(event);
  if (kind == "notice") handlers_.notice(text_in(event, "text"));
  if (kind == "failed" && state_ != State::kLeaving) failure_ = text_in(event, "text");
}

void RoomProcess::handle_exit() {
  read();
  watch_.stop();
  if (state_ != State::kLeaving && failure_.empty())
    failure_ = "the relan process that was in the room has been ended by something else. Host or join again.";
  state_ = State::kEnded;
  for (const OnReply& on_reply : std::exchange(requests_, {})) {
    if (on_reply) on_reply({{"error", "you are no longer in the room."}});
  }
  handlers_.changed();
}

void RoomProcess::run(Time now, bool is_watched) {
  if (now >= kill_at_) {
    kill_at_ = kNever;
    process_.end(/*at_once=*/true);
  }
  const bool may_ask =
      has_joined_ && !awaits_report_ && state_ < State::kLeaving && (is_stale_ || is_watched);
  if (is_stale_) last_change_ = now;
  const Duration interval =
      last_report_ < last_change_ + kReportInterval ? kQuickReportInterval : kReportInterval;
  Time due = may_ask ? last_report_ + (is_stale_ ? kMinReportInterval : interval) : kNever;
  if (now >= due) {
    due = kNever;
    last_report_ = now;
    is_stale_ = false;
    awaits_report_ = true;
    ask({{"do", "report"}}, [this](const boost::json::object& reply) {
      awaits_report_ = false;
      is_stale_ = is_stale_ || reply.contains("error");
      if (reply.contains("error")) return;
      report_ = reply;
      if (state_ == State::kConnecting) state_ = State::kInRoom;
      handlers_.changed();
    });
  }
  next_deadline_ = std::min({due, kill_at_, channel_.flush() ? kNever : now + JsonChannel::kRetryInterval});
}

}  // namespace relan::ui
