// Feeds arbitrary fragments to a Reassembler, which must then still join a large datagram.
#include "apps/launcher/linux/packet_fragments.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::packet_fragments_fuzz {
namespace {

namespace packet = launcher::packet;

constexpr size_t kHeadersSize = packet::kEthernetSize + packet::kIpv6Size;

packet::Head head_for(ByteView data) {
  const Ipv4 game = ipv4(10, 0, 0, 1);
  return packet::head_of(game, {.ip = {.from = ipv4(10, 0, 0, 2), .to = game, .ipv6 = true}, .data = data});
}

// The input is a list of length-prefixed frames.
void body(ByteView input) {
  launcher::Drops drops;
  packet::Reassembler reassembler(drops);
  for (Reader script(input); script.remaining() > 0;) {
    const ByteView frame = script.bytes(script.u8());
    if (!packet::Reassembler::is_fragment(frame)) continue;
    if (const auto whole = reassembler.add(frame))
      check(Reader(ByteView(*whole).subspan(packet::kEthernetSize + 4)).u16() ==
            whole->size() - kHeadersSize);
  }
  static const Bytes kData = test::noise(lan::kMaxDatagram);
  static const packet::Head kHead = head_for(kData);
  const auto parts = packet::split(kHead.view(), kData, 1);
  check(!reassembler.add(parts[0]) && reassembler.add(parts[1]) == test::join({kHead.view(), kData}));
}

Bytes sample(Random& random) {
  Bytes headers = test::copy(head_for({}).view().first(kHeadersSize));
  headers[packet::kEthernetSize + 6] = 44;  // a fragment header follows
  Bytes script;
  for (size_t i = random.between(1, 60); i > 0; --i) {
    const auto position = static_cast<uint8_t>(8 * random.below(2) + random.below(2));
    append_counted(
        script, test::join({headers, Bytes{17, 0, 0, position, 0, 0, 0, random.byte(4)}, random.bytes(8)}));
  }
  return script;
}

const Target kTarget("packet_fragments", body, sample);

}  // namespace
}  // namespace relan::fuzz::packet_fragments_fuzz
