#include "core/lan/lan_node.h"

#include "core/room/payloads.h"

namespace relan::lan {

using What = MembershipChanged::What;

namespace {

std::unique_ptr<transport::Transport> make_transport(const LanNode::Options& options, Time now) {
  const transport::ConnectionOptions connection{room::payload::kLan, options.hold_seconds, options.rejoin};
  if (options.make_transport) return options.make_transport(options.network, options.invite, connection, now);
  return std::make_unique<transport::PeerTransport>(options.network, options.invite, connection, now);
}

}  // namespace

LanNode::LanNode(const Options& options, Time now)
    : transport_(make_transport(options, now)),
      stack_(*transport_, options.name, options.features),
      started_(now) {
  stack_.directory().set_profile(options.profile);
}

// The stack's events point into the transport's current message, so return them before reading another.
std::optional<Event> LanNode::poll_event(Time now) {
  while (true) {
    if (auto event = stack_.poll_event()) return event;
    if (std::exchange(transport_exhausted_, false)) break;
    if (const auto event = transport_->poll_event(now)) {
      if (auto change = handle(*event, now)) return std::move(*change);
    } else {
      transport_exhausted_ = true;
      stack_.handle_timeout(now);
    }
  }
  if (!ready_ && address_) {
    const Directory& directory = stack_.directory();
    if (now >= hellos_due_ || directory.all_sent_hello()) hellos_due_ = kNever;
    ready_ = hellos_due_ == kNever && !directory.awaits_hello();
  }
  return std::nullopt;
}

Time LanNode::next_deadline() const {
  return std::min({transport_->next_deadline(), stack_.next_deadline(), hellos_due_});
}

void LanNode::leave(Time now) {
  leaving_ = true;
  transport_->leave(now);
}

std::optional<link::Failure> LanNode::failure() const {
  return lan_full_ ? link::Failure{link::Failure::Kind::kRoomFull} : transport_->failure();
}

std::optional<MembershipChanged> LanNode::handle(const transport::Event& event, Time now) {
  stack_.handle_event(event, now);
  if (std::holds_alternative<transport::RoomEntered>(event)) return handle_room_entered(now);
  if (const auto* link = std::get_if<transport::LinkChanged>(&event))
    return MembershipChanged{link->down ? What::kLinkDown : What::kLinkUp};
  if (const auto* exited = std::get_if<transport::RoomExited>(&event); exited != nullptr && exited->rejoining)
    return MembershipChanged{.what = What::kLost, .failure = failure()};
  if (std::holds_alternative<transport::Ended>(event) && !leaving_ && failure())
    return MembershipChanged{.what = What::kFailed, .failure = failure()};
  return std::nullopt;
}

std::optional<MembershipChanged> LanNode::handle_room_entered(Time now) {
  // A room has one more index than the subnet has addresses.
  lan_full_ = !stack_.online();
  if (lan_full_) {
    transport_->abandon();
    return std::nullopt;
  }
  const auto previous = std::exchange(address_, stack_.address());
  if (previous) return MembershipChanged{What::kRejoined, *address_, *previous};
  // A relay without relan's extensions does not report which members will send their names. So wait for one
  // round trip to the members, estimated from the time that our own join took.
  const Duration round_trip = 3 * (now - started_) + std::chrono::milliseconds(40);
  hellos_due_ = now + (transport_->extended() ? Duration() : std::min(round_trip, Directory::kHelloTimeout));
  return MembershipChanged{What::kJoined, *address_};
}

}  // namespace relan::lan
