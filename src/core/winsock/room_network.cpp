// A room network's seat, address and names.
#include "core/winsock/room_network.h"

#include "core/lan/names.h"
#include "core/room/payloads.h"

namespace relan::winsock {
namespace {

using State = link::RoomConnection::State;
using Kind = link::Failure::Kind;

}  // namespace

RoomNetwork::Seat::Seat(const link::Dialer& dialer, const link::Url& url, std::string name, uint16_t hold,
                        Time now)
    : membership(dialer, url, {room::payload::kLan, hold}, now),
      station(membership.client(), std::move(name)),
      dialled(now) {}

RoomNetwork::RoomNetwork(std::string name, bool netdrop, Drops& drops, Notify notify)
    : name_(std::move(name)), netdrop_(netdrop), drops_(drops), notify_(std::move(notify)) {}

RoomNetwork::~RoomNetwork() {
  if (seat_) seat_->membership.abandon();
}

void RoomNetwork::join(link::Dialer dialer, link::Url url, Time now) {
  dialer_ = wrap_dialer ? wrap_dialer(std::move(dialer)) : std::move(dialer);
  url_ = std::move(url);
  seat_ = std::make_unique<Seat>(dialer_, url_, name_, hold_seconds, now);
}

bool RoomNetwork::has_settled() const { return !seat_ || end_ || settled_; }

void RoomNetwork::check_settled() {
  if (settled_ || adapters_.empty()) return;
  const lan::Directory& directory = seat_->station.directory();
  settled_ = !directory.awaits_hello() && (now_ >= hellos_due_ || directory.all_said_hello());
}

void RoomNetwork::leave() {
  retry_at_ = kNever;
  ended_ = true;
  if (seat_) seat_->membership.leave(now_);
}

void RoomNetwork::run(Time now) {
  now_ = now;
  if (now >= retry_at_) {
    retry_at_ = kNever;
    ended_ = false;
    seat_ = std::make_unique<Seat>(dialer_, url_, name_, hold_seconds, now);
  }
  if (!seat_) return;
  while (const auto event = seat_->membership.poll_event(now)) handle_room_event(*event);
  if (seat_->membership.state() == State::kEnded && !std::exchange(ended_, true)) handle_end();
  seat_->station.handle_timeout(now);
  take_station_events();
  check_settled();
  if (on_run && !adapters_.empty()) on_run(seat_->membership, seat_->station, now);
}

void RoomNetwork::flush() {
  if (seat_) seat_->membership.flush(now_);
}

Time RoomNetwork::next_deadline() const {
  if (!seat_) return kNever;
  return std::min({retry_at_, hellos_due_ > now_ ? hellos_due_ : kNever, seat_->membership.next_deadline(),
                   seat_->station.next_deadline()});
}

void RoomNetwork::handle_room_event(const room::Event& event) {
  seat_->station.handle_event(event, now_);
  if (std::holds_alternative<room::RoomEntered>(event)) handle_room_entered();
  take_station_events();
  const auto* presence = std::get_if<room::Presence>(&event);
  if (presence != nullptr && presence->index == seat_->membership.client().index() && on_link)
    on_link(presence->away);
  if (std::holds_alternative<room::RoomExited>(event) && seat_->membership.state() == State::kRejoining) {
    notify_(link::explain(seat_->membership.failure().value(), url_) +
            " The game's connections are reset. Trying to rejoin.");
  }
}

void RoomNetwork::handle_room_entered() {
  if (!seat_->station.online()) return seat_->membership.abandon();
  const Ipv4 given = seat_->station.address();
  if (!adapters_.empty() && given != address()) {
    notify_("rejoined the room, but could not keep the address " + to_string(address()) + ". You are now " +
            to_string(given) + "; restart the game if it does not notice.");
  } else if (!adapters_.empty() || end_) {
    notify_("joined the room, as " + to_string(given));
    settled_ = true;
  } else {
    hellos_due_ = now_ + seat_->station.hello_allowance(now_ - seat_->dialled);
  }
  adapters_ = {virtual_adapter(given)};
  end_.reset();
}

void RoomNetwork::handle_end() {
  // We end it ourselves only for a seat that has no address.
  const link::Failure failure = seat_->membership.failure().value_or(link::Failure{Kind::kRoomFull});
  const bool may_pass = failure.kind != Kind::kRefused && failure.kind != Kind::kUntrusted &&
                        failure.kind != Kind::kNotAllowed && adapters_.empty();
  if (may_pass) retry_at_ = now_ + kRetryInterval;
  if (!end_ || end_->kind != failure.kind) {
    notify_(link::explain(failure, url_) +
            (may_pass ? " Trying again." : " The game goes on without the LAN."));
  }
  end_ = failure;
}

void RoomNetwork::take_station_events() {
  while (const auto event = seat_->station.poll_event()) {
    const auto* ipx = std::get_if<lan::IpxDatagram>(&*event);
    const auto* datagram = ipx != nullptr ? &ipx->datagram : std::get_if<lan::Datagram>(&*event);
    if (datagram != nullptr && netdrop_ && !lan::is_group(datagram->to.address)) {
      drops_.add(Drop::kNetdrop);
    } else if (datagram != nullptr) {
      deliver(ipx != nullptr ? Protocol::kIpx : Protocol::kUdp, *datagram, ipx != nullptr ? ipx->type : 0);
    } else if (const auto* reply = std::get_if<lan::EchoReply>(&*event)) {
      deliver(Protocol::kEcho, {{reply->from}, {address()}, reply->data}, 0);
    } else if (const auto* incoming = std::get_if<lan::StreamIncoming>(&*event)) {
      handle_incoming(incoming->id);
    } else if (const auto* change = std::get_if<lan::MemberChanged>(&*event);
               change != nullptr && on_member) {
      on_member(*change);
    }
  }
}

std::optional<link::Failure> RoomNetwork::failure() const {
  return end_ || !seat_ ? end_ : seat_->membership.failure();
}

std::string RoomNetwork::drop_summary() const {
  return seat_ ? seat_->station.drops().summary() + seat_->membership.client().drops().summary() : "";
}

Result<Ipv4> RoomNetwork::source_for(Ipv4 to) {
  if (to.is_loopback()) return kLoopback;
  if (lan::is_group(to) || (!adapters_.empty() && lan::on_subnet(to))) return address();
  return Error{RELAN_WSAENETUNREACH};
}

std::optional<Ipv4> RoomNetwork::find(std::string_view name) {
  if (adapters_.empty()) return std::nullopt;
  for (const auto& [index, entry] : seat_->station.directory().entries()) {
    if (equals_ignoring_case(entry.name, name)) return lan::address_of(index);
  }
  const auto index = parse_decimal(name.substr(name.rfind('-') + 1), lan::kMaxMembers - 1);
  if (!index || !equals_ignoring_case(name, lan::stock_name(static_cast<room::Index>(*index))))
    return std::nullopt;
  return lan::address_of(static_cast<room::Index>(*index));
}

std::optional<std::string> RoomNetwork::name_of(Ipv4 address) {
  const auto index = lan::index_of(address);
  if (!seat_ || !index) return std::nullopt;
  const auto& entries = seat_->station.directory().entries();
  const auto found = entries.find(*index);
  if (found == entries.end()) return std::nullopt;
  return found->second.name.empty() ? lan::stock_name(*index) : found->second.name;
}

}  // namespace relan::winsock
