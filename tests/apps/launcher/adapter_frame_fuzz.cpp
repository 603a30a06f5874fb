// Checks that parsed views stay inside the game's frame, and that every reply is a valid frame.
#include "apps/launcher/linux/packet.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::adapter_frame_fuzz {
namespace {

namespace packet = launcher::packet;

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

packet::Ip parse_answer(ByteView frame) {
  const auto parsed = packet::parse(frame);
  check(std::holds_alternative<packet::Ip>(parsed));
  check(sums_to_all_ones(frame.subspan(packet::kEthernetSize, 20)));
  return std::get<packet::Ip>(parsed);
}

void check_icmp(ByteView frame) {
  check(parse_answer(frame).destination == kGame);
  check(sums_to_all_ones(frame.subspan(packet::kEthernetSize + 20)));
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

  if (const auto* udp = std::get_if<packet::Udp>(&ip->body)) {
    check(lies_within(udp->data, input));
    const Endpoint from{ip->source, udp->source_port};
    const Endpoint to{ip->destination, udp->destination_port};
    const Bytes frame = test::join({packet::udp(kGame, from, to, udp->data).view(), udp->data});
    const packet::Ip again = parse_answer(frame);
    const auto& datagram = std::get<packet::Udp>(again.body);
    check(Endpoint{again.source, datagram.source_port} == from);
    check(Endpoint{again.destination, datagram.destination_port} == to);
    check(std::ranges::equal(datagram.data, udp->data));
  } else if (const auto* echo = std::get_if<packet::EchoRequest>(&ip->body)) {
    check(lies_within(echo->data, input));
    check_icmp(test::join({packet::echo_reply(kGame, kPeer, echo->data).view(), echo->data}));
  } else if (const auto* syn = std::get_if<packet::Syn>(&ip->body)) {
    check(parse_answer(packet::tcp_reset(kGame, kPeer, *syn).view()).body.index() == 0);
  }
}

Bytes sample(Random& random) {
  constexpr size_t kPayload = packet::kEthernetSize + 20;
  const Bytes data = random.bytes(random.between(4, 40));
  Bytes frame;
  switch (random.below(4)) {
    case 0: return test::copy(packet::arp_announcement(kGame).view());
    case 1: return test::join({packet::udp(kGame, {kGame, 5}, {kPeer, 6}, data).view(), data});
    case 2:
      frame = test::join({packet::echo_reply(kGame, kPeer, data).view(), data});
      frame[kPayload] = 8;  // a request
      return frame;
    default:
      frame = test::copy(packet::tcp_reset(kGame, kPeer, {}).view());
      frame[kPayload + 13] = 0x02;  // SYN
      return frame;
  }
}

const Target kTarget("adapter_frame", body, sample);

}  // namespace
}  // namespace relan::fuzz::adapter_frame_fuzz
