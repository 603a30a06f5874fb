// Checks that a parsed IP frame has the sender as its source, and encodes to an equivalent frame.
#include "core/lan/ip_packet.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::ip_packet_fuzz {
namespace {

using Type = lan::IpPacket::Type;

constexpr Ipv4 kSender = ipv4(10, 0, 0, 7);

Bytes frame_of(const lan::IpPacket& packet) { return test::join({encode_ip(packet).view(), packet.data}); }

void body(ByteView input) {
  const auto frame = lan::parse_frame(input);
  const auto packet = frame ? lan::parse_ip(kSender, *frame) : std::nullopt;
  if (!packet) return;
  const lan::IpHeader& ip = packet->ip;
  check(ip.from == kSender && lan::owner_of(ip.ipv6_source()) == kSender);
  check(packet->type <= Type::kEchoReply && (lan::is_group(ip.to) || lan::index_of(ip.to)));
  check(is_printable(lan::ipv6_text(ip.ipv6_destination())));

  const Bytes encoded = frame_of(*packet);
  const lan::IpPacket again = lan::parse_ip(kSender, lan::parse_frame(encoded).value()).value();
  check(again.type == packet->type && again.ip.ipv6 == ip.ipv6 && again.ip.to == ip.to);
  check(again.ip.group == ip.group && again.ip.effective_ttl() == ip.effective_ttl());
  check(again.source_port == packet->source_port && again.destination_port == packet->destination_port);
  check(std::ranges::equal(again.data, packet->data));
}

Bytes sample(Random& random) {
  const Bytes data = random.bytes(random.below(8));
  const lan::IpHeader ip{.to = random.pick({ipv4(10, 0, 0, 1), lan::kSubnetBroadcast, ipv4(224, 0, 0, 251)}),
                         .ipv6 = random.one_in(2),
                         .group = {0xFF, random.byte(6), 0, 0, random.byte(2)},
                         .ttl = random.pick<uint8_t>({1, 64, 255})};
  return frame_of({static_cast<Type>(random.byte(5)), ip, random.byte(), random.byte(), data});
}

const Target kTarget("ip_packet", body, sample);

}  // namespace
}  // namespace relan::fuzz::ip_packet_fuzz
