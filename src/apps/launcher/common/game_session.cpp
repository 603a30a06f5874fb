#include "apps/launcher/common/game_session.h"

#include <algorithm>

#include "apps/launcher/common/error.h"
#include "apps/launcher/common/messages.h"
#include "apps/launcher/common/status_report.h"
#include "core/lan/addresses.h"

namespace relan::launcher {

void GameSession::join(const link::Invite& invite) {
  invite_ = invite;
  // The recorder starts threads, which must inherit the signal mask that the subclass has set.
  recorder_.emplace(options_, drops_);
  if (options_.window != nullptr) window_.emplace(*this, *options_.window);
  connect();
  with_node([&](lan::LanNode& /*node*/) {
    if (join_failure_) throw CommandError(explain_to_player(*join_failure_, invite_.url));
    joined_ = true;
  });
}

int GameSession::play() {
  if (window_) {
    window_->run();
    await_remaining_processes();
    await_added_games();
    leave();
    return 0;
  }
  greet();
  if (options_.opens_shell) {
    with_node([&](lan::LanNode& /*node*/) {
      notify(std::string(kShellIsOnLan) + " Type exit to leave the room.");
    });
  }
  run_game();
  await_remaining_processes();
  while (run_next_game()) await_remaining_processes();
  await_added_games();
  leave();
  return exit_status();
}

void GameSession::await_remaining_processes() {
  const auto all_ended = [&] { return all_processes_ended(); };
  if (run_until(all_ended, loop().now() + std::chrono::seconds(1)) && !all_ended()) {
    with_node(
        [&](lan::LanNode& /*node*/) { notify("the LAN stays up for the programs that the game started"); });
    run_until(all_ended);
  }
}

bool GameSession::run_until(const std::function<bool()>& done, Time deadline) {
  while (!done() && loop().now() < deadline) {
    poll(deadline);
    if (take_interrupt()) return false;
  }
  return true;
}

void GameSession::greet() {
  with_node([&](lan::LanNode& node) {
    notify("you are " + describe_self(node));
    if (options_.first_notice) notify(*options_.first_notice);
  });
}

std::string GameSession::describe_self(lan::LanNode& node) const {
  const lan::Directory& directory = node.stack().directory();
  const std::string name = lan::ShownNames(directory).own;
  return name + " (" + to_string(address_.value()) + ")" +
         (name == directory.name() ? "" : ", with the host name " + directory.name());
}

std::string GameSession::shared_invite() const {
  return options_.shared_invite ? options_.shared_invite() : invite_.to_string();
}

void GameSession::set_running(lan::LanNode& node, const std::vector<std::string>& programs) {
  node.stack().directory().set_running(programs, os::clock_now());
  node.flush(os::clock_now());
  note_change();
}

void GameSession::leave() {
  with_node([&](lan::LanNode& /*node*/) { monitor_.value().finish(os::clock_now()); });
  disconnect();
}

void GameSession::start_monitor(lan::LanNode& node) {
  transport_ = &node.transport();
  directory_ = &node.stack().directory();
  monitor_.emplace(
      node, [this](const diagnostics::Hint& hint) { notify("hint: " + describe(hint)); },
      recorder_.value().packet_callback());
  players_.emplace(node, players::PlayerChannel::Handlers{std::bind_front(&GameSession::show_chat, this),
                                                          [this] { note_change(); }});
  node.stack().set_listener(this);
  if (options_.impairment.loss_per_million > 0 && !node.transport().extended())
    print_notice("--loss has no effect on a stock relay. Use a relay that runs 'relan serve'.");
}

void GameSession::handle_frame(room::Index from, const lan::Frame& frame, Time now) {
  players_.value().handle_frame(from, frame, now);
  if (window_) window_->handle_frame(from, frame);
  if (frame.header.kind == lan::Kind::kProfile) note_change();
}

void GameSession::show_chat(room::Index from, const std::string& text) {
  std::string name = lan::ShownNames(*directory_).peers.at(from);
  if (name.empty()) name = to_string(lan::address_of(from));
  window_ ? window_->pass_on_chat(name, text, /*is_own=*/false) : notify(name + " says: " + text);
}

void GameSession::note_change() {
  if (window_) window_->note_change();
}

void GameSession::report(const lan::Notice& notice) {
  if (const auto* member = std::get_if<lan::MemberChanged>(&notice)) {
    const bool is_away = member->what == lan::MemberChanged::What::kAway;
    return notify(messages::describe(
                      directory_ == nullptr ? *member : notice_names_.with_shown_name(*member, *directory_)) +
                  (is_away ? direct_path_note(lan::index_of(member->address)) : ""));
  }
  using What = lan::MembershipChanged::What;
  const auto& change = std::get<lan::MembershipChanged>(notice);
  if (change.what == What::kJoined || change.what == What::kRejoined) address_ = change.address;
  if (change.what == What::kJoined) return;
  if (!joined_ && (change.what == What::kFailed || change.what == What::kRetrying)) {
    join_failure_ = change.failure;
    return;
  }
  const std::string line = messages::describe(change, invite_.url, kTrustByFlag);
  // --quiet hides a link that drops and reconnects: the game loses nothing. Other changes always print.
  if (change.what == What::kLinkDown) return notify(line + direct_path_note(std::nullopt));
  if (change.what == What::kLinkUp) return notify(line);
  print_notice(line);
}

std::string GameSession::answer_status(lan::LanNode& node, const std::string& drops, Time now) {
  diagnostics::Monitor& monitor = monitor_.value();
  monitor.measure_for_status(now);
  const std::string tunnel = options_.tunnel_drops ? options_.tunnel_drops() : "";
  const std::string own =
      drops_.summary() + players_.value().drops().summary() + (window_ ? window_->drop_summary() : "");
  return status_report({invite_.url, node, monitor, options_.no_direct, own + drops + tunnel, pid_,
                        shared_invite(), options_.runs_relay, hints_},
                       now);
}

// Leaves out the drops that follow from members joining and leaving, and from strangers' packets at our UDP
// port.
void GameSession::report_drops(lan::LanNode& node, const std::string& more) {
  const std::string text =
      summarize(drops_, {Drop::kAdapterOverflow, Drop::kAdapterBusy, Drop::kNoSocket, Drop::kNoticeUnwritten,
                         Drop::kTraceOverflow, Drop::kPcapOverflow, Drop::kDnsOverflow}) +
      summarize(node.transport().drops(),
                {room::Drop::kDatagramOverflow, room::Drop::kDatagramStale, room::Drop::kForged,
                 room::Drop::kFragmentLost, room::Drop::kUdpSendFailed, room::Drop::kPeerUntrusted}) +
      summarize(node.stack().drops(),
                {lan::Drop::kMalformedFrame, lan::Drop::kUnknownKind, lan::Drop::kTooLarge,
                 lan::Drop::kTooManyStreams, lan::Drop::kStreamOverrun, lan::Drop::kLinkBacklog,
                 lan::Drop::kHelloFlood}) +
      more;
  if (!text.empty()) notify("dropped:" + text);
}

std::string GameSession::direct_path_note(std::optional<room::Index> peer) const {
  const auto is_direct = [&](const room::Member& member) {
    return peer.value_or(member.index) == member.index &&
           transport_->path_to(member.index, os::clock_now()).route.kind == paths::PathKind::kDirect;
  };
  if (transport_ == nullptr || std::ranges::none_of(transport_->roster().members(), is_direct)) return {};
  return ". UDP and IPX go on while a direct path works, and TCP waits.";
}

void GameSession::notify(std::string_view line) {
  if (options_.quiet) return;
  if (held_notices_ && held_notices_->size() < kMaxHeldNotices) {
    held_notices_->emplace_back(line);
  } else if (held_notices_ || !recorder_.value().print_in_order(line)) {
    drops_.add(Drop::kNoticeUnwritten);
  }
}

void GameSession::give_hint(const std::string& text) {
  hints_.push_back(text);
  notify("hint: " + text);
}

void GameSession::hold_notices(bool hold) {
  if (hold == held_notices_.has_value()) return;
  const auto held = std::exchange(held_notices_, std::nullopt);
  if (!held) return static_cast<void>(held_notices_.emplace());
  for (const std::string& line : *held) notify(line);
}

}  // namespace relan::launcher
