// Fuzzes Blur's datagram parsers: packets round-trip, the dissector's output is printable, and a datagram
// from an unknown sender creates no state.
#include "games/blur/protocol/dissector.h"
#include "games/blur/protocol/router.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::blur_datagram_fuzz {
namespace {

void body(ByteView input) {
  const auto found = blur::parse_discovery(input);
  if (const auto* reply = std::get_if<blur::LanReply>(&found)) check(encode(*reply) == test::copy(input));
  if (const auto* request = std::get_if<blur::LanRequest>(&found))
    check(encode(*request) == test::copy(input));
  if (const auto packet = blur::parse_packet(input)) {
    const Bytes again = encode(*packet);
    check(again.size() == input.size() && encode(blur::parse_packet(again).value()) == again);
  }

  blur::Dissector dissector;
  dissector.describe(encode(blur::Init()));
  const std::string text = dissector.describe(input);
  check(is_utf8(bytes_of(text)) &&
        std::ranges::none_of(text, [](char c) { return c >= 0 && c < ' ' && c != '\n'; }));

  size_t answered = 0;
  blur::DtlsRouter router({.entropy = [](MutableBytes bytes) { std::ranges::fill(bytes, 7); },
                           .send = [&](Endpoint, ByteView datagram) { answered += datagram.size(); }});
  router.handle_datagram({kLoopback, 1}, input, {});
  check(router.associations() == 0 && answered <= 38);
}

Bytes sample(Random& random) {
  blur::PublicKey key;
  std::ranges::copy(random.bytes(random.between(26, 28)), key.x.rbegin());
  const Bytes masked = test::hex("01 02 37 00 0d 00 00 00 aa bb cc 01 01 01 01 01");
  blur::LanReply reply{.name = blur::block_of<32>(random.bytes(random.below(33)))};
  switch (random.below(4)) {
    case 0: return random.one_in(2) ? encode(reply) : encode(blur::LanRequest());
    case 1: return encode(blur::DataPacket{.size = 11, .body = masked});
    default:
      return encode(random.pick<blur::PeerPacket>({blur::Probe(), blur::Init(), blur::InitAck(),
                                                   blur::CookieEcho{.key = key}, blur::CookieAck{.key = key},
                                                   blur::DtlsError()}));
  }
}

const Target kTarget("blur_datagram", body, sample);

}  // namespace
}  // namespace relan::fuzz::blur_datagram_fuzz
