// Converts between the datagrams of DOSBox's IPX tunnel and a LanStack's IPX packets.
#pragma once

#include "core/ipx/packet.h"
#include "core/lan/lan_stack.h"

namespace relan::dosbox {

enum class Drop : uint8_t {
  kMalformed,
  kUnregistered,  // from a client that has no IPX address yet
  kTooManyClients,
  kNoSuchNode,  // no member has the destination's IPX address
  kNoClient,    // from the room, to a LanNode that no client uses
  kTooLarge,
  kCount
};

constexpr std::string_view name(Drop drop) {
  constexpr std::array<std::string_view, static_cast<size_t>(Drop::kCount)> kNames{
      "malformed_packet", "unregistered", "too_many_clients", "no_such_node", "no_client", "too_large"};
  return kNames[static_cast<size_t>(drop)];
}

// DOSBox takes the reply's destination, the member's IPv4 address, as its IPX address.
inline Bytes registration_reply(Ipv4 member) {
  return ipx::encode({.to = {0, member.value, ipx::kEchoSocket}, .from = {1, 1, ipx::kEchoSocket}});
}

inline void send_to_room(lan::LanStack& stack, const ipx::IpxPacket& packet, Counters<Drop>& drops,
                         Time now) {
  if (packet.to.node != ipx::kEveryNode && packet.to.node > UINT32_MAX) return drops.add(Drop::kNoSuchNode);
  const Endpoint to{{static_cast<uint32_t>(packet.to.node)}, packet.to.socket};
  const auto sent = stack.send_ipx(packet.from.socket, to, packet.type, packet.data, now);
  if (sent != lan::LanStack::Sent::kQueued)
    drops.add(sent == lan::LanStack::Sent::kTooLarge ? Drop::kTooLarge : Drop::kNoSuchNode);
}

// Returns the datagram for the client whose IPX address is `node`, or nullopt if the packet is too large.
inline std::optional<Bytes> datagram_for_client(const lan::IpxDatagram& packet, uint64_t node) {
  const auto& [from, to, data] = packet.datagram;
  if (data.size() > lan::kMaxDatagram - ipx::kHeaderSize) return std::nullopt;
  const ipx::Address destination{0, lan::is_group(to.address) ? ipx::kEveryNode : node, to.port};
  return ipx::encode({packet.type, destination, {0, from.address.value, from.port}, data});
}

}  // namespace relan::dosbox
