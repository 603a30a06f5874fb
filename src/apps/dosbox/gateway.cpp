#include "apps/dosbox/gateway.h"

#include <algorithm>

namespace relan::dosbox {
namespace {

// What fits a UDP datagram.
constexpr size_t kMaxData = 65507 - ipx::kHeaderSize;

}  // namespace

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
  const auto packet = ipx::parse(datagram);
  if (!packet) return drops_.add(Drop::kMalformed);
  if (packet->is_registration()) return enrol(client, now);
  Seat* seat = find(client);
  if (seat == nullptr || seat->ipx_node == 0) return drops_.add(Drop::kUnregistered);
  seat->heard = now;
  if (packet->to.node != ipx::kEveryNode && packet->to.node > UINT32_MAX)
    return drops_.add(Drop::kNoSuchNode);
  const Endpoint to{{static_cast<uint32_t>(packet->to.node)}, packet->to.socket};
  const auto sent = seat->node.stack().send_ipx(packet->from.socket, to, packet->type, packet->data, now);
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
  if (!seat.client || !seat.node.stack().online()) return;
  const Ipv4 address = seat.node.stack().address();
  if (std::exchange(seat.ipx_node, address.value) != address.value)
    options_.on_client({ClientChanged::What::kRegistered, *seat.client, address});
  options_.send(*seat.client,
                ipx::encode({.to = {0, seat.ipx_node, ipx::kEchoSocket}, .from = {1, 1, ipx::kEchoSocket}}));
}

void Gateway::remove(Endpoint client, Time now) {
  Seat* seat = find(client);
  if (seat == nullptr) return;
  options_.on_client({ClientChanged::What::kGone, client});
  seat->leaving = find(std::nullopt) != nullptr;
  seat->client.reset();
  seat->ipx_node = 0;
  if (seat->leaving) seat->node.leave(now);
}

void Gateway::leave(Time now) {
  for (Seat& seat : seats_) {
    if (!std::exchange(seat.leaving, true)) seat.node.leave(now);
  }
}

void Gateway::run(Time now) {
  for (Seat& seat : seats_) run(seat, now);
  seats_.remove_if([](const Seat& seat) { return seat.node.has_ended(); });
}

void Gateway::run(Seat& seat, Time now) {
  if (now >= seat.expiry()) remove(*seat.client, now);
  while (const auto event = seat.node.poll_event(now)) {
    if (const auto* packet = std::get_if<lan::IpxDatagram>(&*event)) {
      forward_to_client(seat, *packet);
    } else if (const auto* incoming = std::get_if<lan::StreamIncoming>(&*event)) {
      seat.node.stack().streams().close(incoming->id, now);
    } else if (const auto* change = std::get_if<lan::MembershipChanged>(&*event)) {
      handle_membership(seat, *change);
    } else if (const auto* member = std::get_if<lan::MemberChanged>(&*event);
               member != nullptr && &seat == &seats_.front()) {
      options_.on_member(*member);
    }
  }
  seat.node.flush(now);
}

void Gateway::handle_membership(Seat& seat, const lan::MembershipChanged& change) {
  using What = lan::MembershipChanged::What;
  if (change.what == What::kFailed) return options_.on_failure(change.failure.value());
  if (change.what != What::kJoined && change.what != What::kRejoined) return;
  has_joined_ = true;
  if (seat.ipx_node == 0) return answer(seat);
  if (seat.ipx_node != change.address.value)
    options_.on_client({ClientChanged::What::kAddressLost, *seat.client});
}

void Gateway::forward_to_client(const Seat& seat, const lan::IpxDatagram& packet) {
  const auto& [from, to, data] = packet.datagram;
  if (seat.ipx_node == 0) return drops_.add(Drop::kNoClient);
  if (data.size() > kMaxData) return drops_.add(Drop::kTooLarge);
  const uint64_t node = lan::is_group(to.address) ? ipx::kEveryNode : seat.ipx_node;
  options_.send(*seat.client,
                ipx::encode({packet.type, {0, node, to.port}, {0, from.address.value, from.port}, data}));
}

Time Gateway::next_deadline() const {
  Time next = kNever;
  for (const Seat& seat : seats_) {
    next = std::min({next, seat.node.next_deadline(), seat.expiry()});
  }
  return next;
}

std::vector<Endpoint> Gateway::quiet_clients(Time now) const {
  std::vector<Endpoint> all;
  for (const Seat& seat : seats_) {
    if (seat.ipx_node != 0 && now >= seat.heard + kAnswerWait) all.push_back(*seat.client);
  }
  return all;
}

}  // namespace relan::dosbox
