#include "apps/dosbox/gateway.h"

#include <algorithm>

#include "core/room/payloads.h"

namespace relan::ipx {
namespace {

using State = link::RoomConnection::State;

// What fits a UDP datagram.
constexpr size_t kMaxData = 65507 - kHeaderSize;

}  // namespace

Gateway::Seat::Seat(const Options& options, Time now)
    : membership(options.dialer, options.url, {room::payload::kLan, options.hold_seconds}, now),
      station(membership.client(), options.name) {}

Gateway::Gateway(Options options, Time now) : options_(std::move(options)) {
  seats_.emplace_back(options_, now);
}

Gateway::Seat* Gateway::find(std::optional<Endpoint> client) {
  const auto found =
      std::ranges::find_if(seats_, [&](const Seat& seat) { return !seat.leaving && seat.client == client; });
  return found == seats_.end() ? nullptr : &*found;
}

// The source in its header is not believed.
void Gateway::handle_datagram(Endpoint client, ByteView datagram, Time now) {
  const auto packet = parse(datagram);
  if (!packet) return drops_.add(Drop::kMalformed);
  if (packet->is_registration()) return enrol(client, now);
  Seat* seat = find(client);
  if (seat == nullptr || seat->node == 0) return drops_.add(Drop::kUnregistered);
  seat->heard = now;
  if (packet->to.node != kEveryNode && packet->to.node > UINT32_MAX) return drops_.add(Drop::kNoSuchNode);
  const Endpoint to{{static_cast<uint32_t>(packet->to.node)}, packet->to.socket};
  const auto sent = seat->station.send_ipx(packet->from.socket, to, packet->type, packet->data, now);
  if (sent != lan::LanStack::Sent::kQueued)
    drops_.add(sent == lan::LanStack::Sent::kTooLarge ? Drop::kTooLarge : Drop::kNoSuchNode);
}

void Gateway::enrol(Endpoint client, Time now) {
  Seat* seat = find(client);
  if (seat == nullptr) seat = find(std::nullopt);
  if (seat == nullptr && seats_.size() >= kMaxClients) return drops_.add(Drop::kTooManyClients);
  if (seat == nullptr) seat = &seats_.emplace_back(options_, now);
  seat->client = client;
  seat->heard = now;
  answer(*seat);
}

void Gateway::answer(Seat& seat) {
  if (!seat.client || !seat.station.online()) return;
  const Ipv4 address = seat.station.address();
  if (std::exchange(seat.node, address.value) != address.value)
    options_.notify("the game at " + to_string(*seat.client) + " is " + to_string(address));
  options_.send(*seat.client, encode({.to = {0, seat.node, kEchoSocket}, .from = {1, 1, kEchoSocket}}));
}

void Gateway::remove(Endpoint client, Time now) {
  Seat* seat = find(client);
  if (seat == nullptr) return;
  options_.notify("the game at " + to_string(client) + " has gone");
  seat->leaving = find(std::nullopt) != nullptr;
  seat->client.reset();
  seat->node = 0;
  if (seat->leaving) seat->membership.leave(now);
}

void Gateway::leave(Time now) {
  for (Seat& seat : seats_) {
    if (!std::exchange(seat.leaving, true)) seat.membership.leave(now);
  }
}

void Gateway::run(Time now) {
  for (Seat& seat : seats_) run(seat, now);
  seats_.remove_if([](const Seat& seat) { return seat.membership.state() == State::kEnded; });
}

void Gateway::run(Seat& seat, Time now) {
  if (now >= seat.expiry()) remove(*seat.client, now);
  while (const auto event = seat.membership.poll_event(now)) {
    seat.station.handle_event(*event, now);
    take_events(seat, now);
    if (!std::holds_alternative<room::RoomEntered>(*event)) continue;
    if (!seat.station.online()) seat.membership.abandon();
    has_joined_ = has_joined_ || seat.station.online();
    if (seat.node == 0) {
      answer(seat);
    } else if (seat.node != seat.station.address().value) {
      options_.notify("rejoined the room with another address. Connect the game at " +
                      to_string(*seat.client) + " again.");
    }
  }
  seat.station.handle_timeout(now);
  take_events(seat, now);
  seat.membership.flush(now);
  // We end it ourselves only for a seat that has no address.
  if (seat.membership.state() == State::kEnded && !seat.leaving)
    options_.on_failure(seat.membership.failure().value_or(link::Failure{link::Failure::Kind::kRoomFull}));
}

void Gateway::take_events(Seat& seat, Time now) {
  while (const auto event = seat.station.poll_event()) {
    if (const auto* incoming = std::get_if<lan::StreamIncoming>(&*event)) {
      seat.station.streams().close(incoming->id, now);
    } else if (const auto* change = std::get_if<lan::MemberChanged>(&*event);
               change != nullptr && &seat == &seats_.front()) {
      options_.on_member(*change);
    }
    const auto* ipx = std::get_if<lan::IpxDatagram>(&*event);
    if (ipx == nullptr) continue;
    const auto& [from, to, data] = ipx->datagram;
    if (seat.node == 0 || data.size() > kMaxData) {
      drops_.add(seat.node == 0 ? Drop::kNoClient : Drop::kTooLarge);
      continue;
    }
    const uint64_t node = lan::is_group(to.address) ? kEveryNode : seat.node;
    options_.send(*seat.client,
                  encode({ipx->type, {0, node, to.port}, {0, from.address.value, from.port}, data}));
  }
}

Time Gateway::next_deadline() const {
  Time next = kNever;
  for (const Seat& seat : seats_) {
    next = std::min({next, seat.membership.next_deadline(), seat.station.next_deadline(), seat.expiry()});
  }
  return next;
}

std::vector<Endpoint> Gateway::quiet_clients(Time now) const {
  std::vector<Endpoint> all;
  for (const Seat& seat : seats_) {
    if (seat.node != 0 && now >= seat.heard + kAnswerWait) all.push_back(*seat.client);
  }
  return all;
}

}  // namespace relan::ipx
