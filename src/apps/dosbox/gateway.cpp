#include "apps/dosbox/gateway.h"

#include <algorithm>

namespace relan::dosbox {

Gateway::Gateway(Options options, Time now) : options_(std::move(options)) {
  slots_.emplace_back(options_, now);
}

Gateway::ClientSlot* Gateway::find(std::optional<Endpoint> client) {
  const auto found = std::ranges::find_if(
      slots_, [&](const ClientSlot& slot) { return !slot.leaving && slot.client == client; });
  return found == slots_.end() ? nullptr : &*found;
}

// The source address in the IPX header is ignored: the UDP endpoint identifies the client.
void Gateway::handle_datagram(Endpoint client, ByteView datagram, Time now) {
  const auto packet = ipx::parse(datagram);
  if (!packet) return drops_.add(Drop::kMalformed);
  if (packet->is_registration()) return register_client(client, now);
  ClientSlot* slot = find(client);
  if (slot == nullptr || slot->ipx_node == 0) return drops_.add(Drop::kUnregistered);
  slot->last_received = now;
  send_to_room(slot->node.stack(), *packet, drops_, now);
}

void Gateway::register_client(Endpoint client, Time now) {
  ClientSlot* slot = find(client);
  if (slot == nullptr) slot = find(std::nullopt);
  if (slot == nullptr && slots_.size() >= kMaxClients) return drops_.add(Drop::kTooManyClients);
  if (slot == nullptr) slot = &slots_.emplace_back(options_, now);
  slot->client = client;
  slot->last_received = now;
  send_address(*slot);
}

void Gateway::send_address(ClientSlot& slot) {
  if (!slot.client || !slot.node.stack().online()) return;
  const Ipv4 address = slot.node.stack().address();
  if (std::exchange(slot.ipx_node, address.value) != address.value)
    options_.on_client({ClientChanged::What::kRegistered, *slot.client, address});
  options_.send(*slot.client, registration_reply(address));
}

void Gateway::remove(Endpoint client, Time now) {
  ClientSlot* slot = find(client);
  if (slot == nullptr) return;
  options_.on_client({ClientChanged::What::kRemoved, client});
  // Keep this LanNode in the room as the spare, unless there is a spare already.
  slot->leaving = find(std::nullopt) != nullptr;
  slot->client.reset();
  slot->ipx_node = 0;
  if (slot->leaving) slot->node.leave(now);
}

void Gateway::leave(Time now) {
  for (ClientSlot& slot : slots_) {
    if (!std::exchange(slot.leaving, true)) slot.node.leave(now);
  }
}

void Gateway::run(Time now) {
  for (ClientSlot& slot : slots_) run(slot, now);
  slots_.remove_if([](const ClientSlot& slot) { return slot.node.has_ended(); });
}

void Gateway::run(ClientSlot& slot, Time now) {
  if (now >= slot.expiry()) remove(*slot.client, now);
  while (const auto event = slot.node.poll_event(now)) {
    if (const auto* packet = std::get_if<lan::IpxDatagram>(&*event)) {
      forward_to_client(slot, *packet);
    } else if (const auto* incoming = std::get_if<lan::StreamIncoming>(&*event)) {
      slot.node.stack().streams().close(incoming->id, now);
    } else if (const auto* change = std::get_if<lan::MembershipChanged>(&*event)) {
      handle_membership(slot, *change);
    } else if (const auto* member = std::get_if<lan::MemberChanged>(&*event);
               member != nullptr && &slot == &slots_.front()) {
      // Every LanNode sees the change, so only the first reports it.
      options_.on_member(names_.with_shown_name(*member, slot.node.stack().directory()));
    }
  }
  slot.node.flush(now);
}

void Gateway::handle_membership(ClientSlot& slot, const lan::MembershipChanged& change) {
  using What = lan::MembershipChanged::What;
  if (change.what == What::kFailed) return options_.on_failure(change.failure.value());
  if (change.what != What::kJoined && change.what != What::kRejoined) return;
  has_joined_ = true;
  if (slot.ipx_node == 0) return send_address(slot);
  if (slot.ipx_node != change.address.value)
    options_.on_client({ClientChanged::What::kAddressLost, *slot.client});
}

void Gateway::forward_to_client(const ClientSlot& slot, const lan::IpxDatagram& packet) {
  if (slot.ipx_node == 0) return drops_.add(Drop::kNoClient);
  const auto datagram = datagram_for_client(packet, slot.ipx_node);
  datagram ? options_.send(*slot.client, *datagram) : drops_.add(Drop::kTooLarge);
}

Time Gateway::next_deadline() const {
  Time next = kNever;
  for (const ClientSlot& slot : slots_) next = std::min({next, slot.node.next_deadline(), slot.expiry()});
  return next;
}

std::vector<Endpoint> Gateway::quiet_clients(Time now) const {
  std::vector<Endpoint> all;
  for (const ClientSlot& slot : slots_) {
    if (slot.ipx_node != 0 && now >= slot.last_received + kReplyWindow) all.push_back(*slot.client);
  }
  return all;
}

}  // namespace relan::dosbox
