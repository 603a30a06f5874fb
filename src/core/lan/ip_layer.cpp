#include "core/lan/ip_layer.h"

#include <algorithm>
#include <utility>

namespace relan::lan {

IpLayer::IpLayer(LanStack& stack, Handler handler)
    : stack_(stack), context_(stack.context_), handler_(std::move(handler)) {
  stack_.ip_receiver_ = this;
}

void IpLayer::receive(room::Index from, const Frame& frame, Time now) {
  if (frame.header.kind == Kind::kTcp6) return stack_.handle_wrapped_stream(from, frame, now);
  const auto packet = parse_ip(address_of(from), frame);
  if (!packet) return context_.drops.add(Drop::kMalformedFrame);
  handler_(*packet);
}

IpLayer::Sent IpLayer::send(const IpPacket& packet, Time now) {
  const IpHeader& ip = packet.ip;
  const bool is_ipv4_datagram = !ip.ipv6 && packet.type == IpPacket::Type::kUdp;
  if (is_ipv4_datagram && ip.effective_ttl() == ip.default_ttl()) return send_without_ttl(packet, now);
  if (!stack_.fits(packet.data)) return Sent::kTooLarge;
  if (is_group(ip.to) && stack_.online()) return send_to_group(packet, now);
  const auto peer = stack_.find_peer(ip.to);
  if (!peer) return Sent::kUnreachable;
  if (!has_full_ip(*peer)) {
    if (is_ipv4_datagram) return send_without_ttl(packet, now);
    context_.drops.add(Drop::kPeerLacksIp);
    return Sent::kUnreachable;
  }
  if (packet.type == IpPacket::Type::kPortUnreachable &&
      !errors_.at(*peer).try_spend(kErrorInterval, kErrorBurst * kErrorInterval, now)) {
    context_.drops.add(Drop::kIcmpRate);
    return Sent::kQueued;
  }
  return stack_.send(*peer, encode_ip(packet), packet.data, now);
}

IpLayer::Sent IpLayer::send_to_group(const IpPacket& packet, Time now) {
  const Directory& directory = stack_.directory();
  const bool all_have_full_ip =
      directory.all_sent_hello() &&
      std::ranges::all_of(directory.entries(), [&](const auto& entry) { return has_full_ip(entry.first); });
  // A relay without unicast delivers every frame to everyone, so one form has to serve all.
  const bool has_unicast = context_.transport.extended();
  if (all_have_full_ip || (!has_unicast && packet.ip.ipv6))
    return stack_.send(room::kEveryone, encode_ip(packet), packet.data, now);
  if (!has_unicast) return send_without_ttl(packet, now);
  send_to_each(packet, now);
  return Sent::kQueued;
}

// Sends each peer the best form of a packet for a group that this peer understands, if there is one.
void IpLayer::send_to_each(const IpPacket& packet, Time now) {
  const Ipv4 to = packet.ip.to;
  const Head full = encode_ip(packet);
  const Head plain = encode({kLimitedBroadcast, packet.destination_port, packet.source_port, Kind::kUdp});
  const Head with_group =
      encode({kLimitedBroadcast, packet.destination_port, packet.source_port, Kind::kGroupUdp}).u32(to.value);
  // Show the watcher one frame, not one per peer.
  Watcher watcher = std::exchange(context_.watcher, {});
  if (watcher) watcher(stack_.address(), parse_frame(full.view()).value(), packet.data, now);
  for (const auto& [peer, entry] : stack_.directory().entries()) {
    if (has_full_ip(peer)) {
      stack_.send(peer, full, packet.data, now);
    } else if (packet.ip.ipv6) {
      continue;
    } else if (to != kLimitedBroadcast && stack_.directory().supports_extensions(peer)) {
      stack_.send(peer, with_group, packet.data, now);
    } else if (!to.is_multicast()) {
      stack_.send(peer, plain, packet.data, now);
    }
  }
  context_.watcher = std::move(watcher);
}

IpLayer::Sent IpLayer::send_without_ttl(const IpPacket& packet, Time now) {
  return stack_.send_datagram(packet.source_port, {packet.ip.to, packet.destination_port}, packet.data, now);
}

std::variant<StreamId, Streams::Error> IpLayer::connect(uint16_t source_port, Endpoint to, Time now) {
  const auto peer = stack_.find_peer(to.address);
  if (!peer) return Streams::Error::kUnreachable;
  if (!has_full_ip(*peer)) {
    context_.drops.add(Drop::kPeerLacksIp);
    return Streams::Error::kUnreachable;
  }
  if (!context_.may_reply()) return Streams::Error::kTooMany;
  return stack_.streams().connect(
      {.peer = *peer, .remote_port = to.port, .local_port = source_port, .ipv6 = true},
      /*metered=*/true, now);
}

bool IpLayer::has_full_ip(room::Index peer) const {
  const auto& entries = stack_.directory().entries();
  const auto found = entries.find(peer);
  return found != entries.end() && (found->second.features & kFullIp) != 0;
}

}  // namespace relan::lan
