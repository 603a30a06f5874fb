#include "apps/launcher/linux/session.h"

#include <sys/utsname.h>

#include "apps/launcher/common/error.h"
#include "apps/launcher/common/messages.h"
#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/status_report.h"
#include "apps/launcher/linux/wine.h"
#include "core/lan/names.h"
#include "core/room/payloads.h"
#include "platform/os/random.h"
#include "platform/os/socket.h"

namespace relan::launcher {
namespace {

using State = link::RoomConnection::State;

constexpr std::string_view kStillDelivering = "waiting to deliver the game's last data; Ctrl-C gives up";

std::string machine_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

// Adds " name=count" for those of `reasons` that have happened.
template <typename Reason>
void summarize(std::string& text, const Counters<Reason>& counters, std::initializer_list<Reason> reasons) {
  Counters<Reason> chosen;
  for (const Reason reason : reasons) chosen.add(reason, counters[reason]);
  text += chosen.summary();
}

}  // namespace

GameSession::GameSession(LaunchOptions options)
    : options_(std::move(options)),
      game_(options_.command),
      hosts_{.machine_name = machine_name(),
             .aliases = options_.aliases,
             .machine_entries = options_.internet ? read_file("/etc/hosts") : ""} {
  os::raise_file_limit();
}

GameSession::~GameSession() {
  if (membership_) membership_->abandon();
}

void GameSession::join(const link::Url& url) {
  url_ = url;
  const Time dialled = os::clock_now();
  link::RoomConnection& membership = membership_.emplace(
      link::impair(link::native_dialer(loop_, options_.link), options_.impairment, os::random_number()), url,
      link::ConnectionOptions{room::payload::kLan, options_.hold_seconds}, dialled);
  const lan::Directory& directory = station_.emplace(membership.client(), options_.name).directory();
  const auto wait_for = [&](const std::function<bool()>& done, Time deadline) {
    if (!run_until([&] { return done() || membership.state() == State::kEnded; }, deadline)) {
      throw Interrupted{job_.last_interrupt()};
    }
    if (membership.state() == State::kEnded)
      throw Error(explain_to_player(membership.failure().value(), url));
  };

  wait_for([&] { return membership.state() == State::kSeated; }, kNever);
  if (!adapter_) throw Error(explain_to_player({link::Failure::Kind::kRoomFull}, url));
  // The game may look a member up by name as it starts.
  wait_for([&] { return directory.all_said_hello(); },
           loop_.now() + station_->hello_allowance(loop_.now() - dialled));
  wait_for([&] { return !directory.awaits_hello(); }, kNever);
}

int GameSession::play() {
  notify("you are " + station_.value().directory().name() + " (" + to_string(hosts_.own_address) + ")");
  if (const auto warning = wineserver_warning(options_.command)) tell(*warning);
  job_.start_game();
  started_ = true;

  run_until([&] { return game_.status().has_value(); });
  run_until([&] { return game_.all_gone(); }, loop_.now() + std::chrono::seconds(1));
  if (!game_.all_gone()) notify(kOutlived);
  run_until([&] { return game_.all_gone(); });

  monitor_.value().finish(loop_.now());
  drain();
  report_drops();
  return game_.status().value();
}

bool GameSession::run_until(const std::function<bool()>& done, Time deadline) {
  while (!done() && loop_.now() < deadline) {
    step(deadline);
    if (job_.take_interrupt()) return false;
  }
  return true;
}

void GameSession::notify(std::string_view line) {
  if (!options_.quiet && !recorder_.tell_in_turn(line)) drops_.add(Drop::kNoticeUnwritten);
}

void GameSession::step(Time deadline) {
  if (membership_) deadline = std::min(deadline, membership_->next_deadline());
  if (adapter_)
    deadline = std::min({deadline, station_.value().next_deadline(), adapter_->next_deadline(),
                         monitor_.value().next_deadline()});
  loop_.wait(std::min(deadline, beside_deadline_));
  const Time now = loop_.now();

  if (membership_) {
    while (const auto event = membership_->poll_event(now)) handle_room_event(*event);
    const auto& failure = membership_->failure();
    if (started_ && membership_->state() == State::kEnded && failure && !std::exchange(told_end_, true)) {
      tell(explain_to_player(*failure, url_) + " The game goes on without the LAN.");
    }
    if (adapter_) {
      station_.value().handle_timeout(now);
      take_station_events();
      adapter_->run_once();
      monitor_.value().run(now);
    }
    membership_->flush(now);
  }
  if (beside_) beside_deadline_ = beside_();
  job_.run_once();
}

void GameSession::handle_room_event(const room::Event& event) {
  lan::LanStack& station = station_.value();
  station.handle_event(event, loop_.now());
  if (std::holds_alternative<room::RoomEntered>(event) && station.online()) handle_room_entered();
  take_station_events();
  if (std::holds_alternative<room::RoomExited>(event)) handle_room_exited();
  const auto* presence = std::get_if<room::Presence>(&event);
  if (presence != nullptr && presence->index == membership_.value().client().index()) {
    notify(describe_link(presence->away));
    if (presence->away && draining_) notify(kStillDelivering);
  }
}

void GameSession::handle_room_entered() {
  const Ipv4 address = station_.value().address();
  const Ipv4 earlier = std::exchange(hosts_.own_address, address);
  write_hosts();
  if (!adapter_) {
    game_.set_address(address);
    monitor_.emplace(
        membership_.value(), station_.value(), [this](const std::string& line) { notify(line); },
        recorder_.intake());
    adapter_.emplace(loop_, station_.value(), *monitor_, game_, drops_, options_.internet);
    if (options_.impairment.loss_per_million > 0 && !membership_->client().extended())
      tell("--loss has no effect on a stock relay. Use one of 'relan serve'.");
    status_.emplace(loop_, [this] { return report_status(); });
  } else if (address == earlier) {
    tell("rejoined the room, still as " + to_string(address));
  } else {
    adapter_->follow_address(game_);
    tell("rejoined the room, but could not keep the address " + to_string(earlier) + ". You are now " +
         to_string(address) + "; restart the game if it does not notice.");
  }
}

void GameSession::handle_room_exited() {
  write_hosts();
  const link::RoomConnection& membership = membership_.value();
  if (membership.state() != State::kRejoining) return;
  tell(explain_to_player(membership.failure().value(), url_) +
       " The game's connections are reset. Trying to rejoin.");
}

void GameSession::take_station_events() {
  while (const auto event = station_.value().poll_event()) {
    if (const auto* change = std::get_if<lan::MemberChanged>(&*event)) {
      write_hosts();
      notify(describe(*change));
    } else if (adapter_) {
      adapter_->handle_event(*event);
    }
  }
}

void GameSession::write_hosts() {
  const lan::Directory& directory = station_.value().directory();
  hosts_.members = {{hosts_.own_address, directory.name()}};
  for (const auto& [index, entry] : directory.entries()) {
    hosts_.members[lan::address_of(index)] = entry.name.empty() ? lan::stock_name(index) : entry.name;
  }
  const std::string text = hosts_.text();
  os::check(pwrite(game_.plumbing().hosts_file.get(), text.data(), text.size(), 0),
            "write the game's /etc/hosts");
}

// A game that writes and exits expects the kernel to deliver the rest, and here we are that kernel.
void GameSession::drain() {
  link::RoomConnection& membership = membership_.value();
  Adapter& adapter = adapter_.value();
  adapter.drain();
  draining_ = true;
  if (membership.state() == State::kSeated && membership.failure()) notify(kStillDelivering);
  Time progress = loop_.now();
  bool patient = true;
  while (const auto pumped = adapter.tcp().last_progress()) {
    progress = std::max(progress, *pumped);
    if (!patient || loop_.now() >= progress + kDrainPatience) break;
    const size_t backlog = membership.client().backlog();
    step(progress + kDrainPatience);
    // A link that is down either comes back or costs the seat, and that ends every stream.
    if (membership.client().backlog() < backlog || membership.failure()) progress = loop_.now();
    patient = !job_.take_interrupt();
  }
  membership.leave(loop_.now());
  membership.flush(loop_.now());
  if (patient) run_until([&] { return membership.state() == State::kEnded; });
}

// Only what a player could have noticed, or that points at a misbehaving member.
void GameSession::report_drops() {
  std::string text;
  summarize(text, drops_,
            {Drop::kAdapterOverflow, Drop::kAdapterBusy, Drop::kNoSocket, Drop::kNoticeUnwritten,
             Drop::kTraceOverflow, Drop::kPcapOverflow});
  summarize(text, membership_.value().client().drops(),
            {room::Drop::kDatagramOverflow, room::Drop::kDatagramStale});
  summarize(
      text, station_.value().drops(),
      {lan::Drop::kMalformedFrame, lan::Drop::kUnknownKind, lan::Drop::kTooLarge, lan::Drop::kTooManyStreams,
       lan::Drop::kStreamOverrun, lan::Drop::kLinkBacklog, lan::Drop::kHelloFlood});
  if (!text.empty()) notify("dropped:" + text);
}

std::string GameSession::report_status() {
  adapter_.value().count_overflow();
  monitor_.value().probe_everyone(loop_.now());
  return status_report(
      url_, membership_.value(), station_.value(), *monitor_,
      drops_.summary() + membership_->client().drops().summary() + station_->drops().summary());
}

}  // namespace relan::launcher
