// Checks that parsed views stay inside the game's frame, and that every reply is a valid frame.
#include "apps/launcher/linux/packet.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::adapter_frame_fuzz {
namespace {

namespace packet = launcher::packet;
using Type = lan::IpPacket::Type;

constexpr Ipv4 kGame = ipv4(10, 0, 0, 1);
constexpr Ipv4 kPeer = ipv4(10, 0, 0, 2);

bool lies_within(ByteView part, ByteView whole) {
  return part.empty() ||
         (part.data() >= whole.data() && part.data() + part.size() <= whole.data() + whole.size());
}

bool sums_to_all_ones(ByteView bytes) {
  uint64_t sum = 0;
  for (size_t i = 0; i < bytes.size(); ++i) sum += uint64_t{bytes[i]} << (i % 2 == 0 ? 8 : 0);
  return sum % 0xFFFF == 0;
}

// Also verifies the checksum of the IPv4 header, or that of the payload in IPv6.
packet::Ip parse_answer(ByteView frame) {
  const auto parsed = packet::parse(frame);
  check(std::holds_alternative<packet::Ip>(parsed));
  const auto& ip = std::get<packet::Ip>(parsed);
  const ByteView bytes = frame.subspan(packet::kEthernetSize);
  if (ip.ipv6) {
    check(sums_to_all_ones(test::join({bytes.subspan(4, 2), Bytes{0, bytes[6]}, bytes.subspan(8)})));
  } else {
    check(sums_to_all_ones(bytes.first(20)));
  }
  return ip;
}

void check_icmp(ByteView frame) {
  const packet::Ip ip = parse_answer(frame);
  check(ip.destination == kGame);
  check(ip.ipv6 || sums_to_all_ones(frame.subspan(packet::kEthernetSize + 20)));
}

Bytes frame_of(const lan::IpPacket& packet) {
  return test::join({packet::head_of(kGame, packet).view(), packet.data});
}

void body(ByteView input) {
  const auto parsed = packet::parse(input);
  if (const auto* request = std::get_if<packet::ArpRequest>(&parsed)) {
    check(packet::parse(packet::arp_reply(kGame, *request).view()).index() == 0);
  }
  const auto* ip = std::get_if<packet::Ip>(&parsed);
  if (ip == nullptr) return;
  check(lies_within(ip->quote, input));
  check_icmp(packet::unreachable(kGame, packet::Unreachable::kHost, ip->quote).view());

  const lan::IpHeader to_game{.from = kPeer, .to = kGame, .ipv6 = ip->ipv6};
  if (const auto* udp = std::get_if<packet::Udp>(&ip->body)) {
    check(lies_within(udp->data, input));
    const Bytes frame =
        frame_of({Type::kUdp, ip->header(), udp->source_port, udp->destination_port, udp->data});
    const packet::Ip again = parse_answer(frame);
    const auto& datagram = std::get<packet::Udp>(again.body);
    check(again.source == ip->source && datagram.source_port == udp->source_port);
    check(again.destination == ip->destination && datagram.destination_port == udp->destination_port);
    check(again.ipv6 == ip->ipv6 && again.group == ip->group && again.ttl == ip->ttl);
    check(std::ranges::equal(datagram.data, udp->data));
  } else if (const auto* echo = std::get_if<packet::Echo>(&ip->body)) {
    check(lies_within(echo->data, input));
    check_icmp(frame_of({.type = Type::kEchoReply, .ip = to_game, .data = echo->data}));
  } else if (const auto* syn = std::get_if<packet::Syn>(&ip->body)) {
    check(parse_answer(packet::tcp_reset(kGame, kPeer, *syn).view()).body.index() == 0);
  } else if (const auto* error = std::get_if<packet::PortUnreachable>(&ip->body)) {
    const Bytes frame = frame_of({Type::kPortUnreachable, to_game, error->closed_port, error->remote_port});
    check_icmp(frame);
    const auto again = std::get<packet::PortUnreachable>(parse_answer(frame).body);
    check(again.closed_port == error->closed_port && again.remote_port == error->remote_port);
  }
}

Bytes sample(Random& random) {
  lan::IpHeader ip{.from = kGame, .to = kPeer, .ipv6 = random.one_in(2), .ttl = random.byte()};
  const Bytes data = random.bytes(random.between(4, 40));
  switch (random.below(6)) {
    case 0: return test::copy(packet::arp_announcement(kGame).view());
    case 1: return frame_of({Type::kUdp, ip, 5, 6, data});
    case 2:
      ip.to = lan::kSubnetBroadcast;
      ip.group = {0xFF, random.byte(6), 1};
      return frame_of({Type::kUdp, ip, 5, 6, data});
    case 3: return frame_of({Type::kEchoRequest, ip, 0, 0, data});
    case 4: return frame_of({Type::kPortUnreachable, ip, 5, 6});
    default: break;
  }
  Bytes frame = test::copy(packet::tcp_reset(kGame, kPeer, {.ipv6 = ip.ipv6}).view());
  frame[frame.size() - 7] = 0x02;  // SYN
  return frame;
}

const Target kTarget("adapter_frame", body, sample);

}  // namespace
}  // namespace relan::fuzz::adapter_frame_fuzz
