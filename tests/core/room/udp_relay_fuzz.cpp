// Fuzzes UdpRelay with raw and with authentic packets: no answer is larger than its cause, or goes to a
// stranger.
#include "support/fuzz_target.h"
#include "support/udp_requests.h"

namespace relan::fuzz::udp_relay_fuzz {
namespace {

// The input is a script. Each step is an action, a member and length-prefixed bytes.
void body(ByteView input) {
  room::UdpRelay relay(crypto::Key(), 1'000'000);
  std::array<test::UdpRequester, 3> members{{{1, 1, 0}, {2, 1, 1}, {3, 2, 0}}};
  for (const auto& one : members) relay.add(one.member);
  const IpEndpoint stranger = IpEndpoint::of({ipv4(11, 0, 0, 9), 9});
  for (Reader script(input); script.remaining() > 0;) {
    const uint8_t action = script.u8() % 8;
    test::UdpRequester& member = members[script.u8() % members.size()];
    const ByteView bytes = script.bytes(script.u8());
    const auto send = [&](const IpEndpoint& from, ByteView packet) {
      const auto output = relay.handle_packet({from}, packet, Time(std::chrono::hours(1)));
      check(!output || (output->packet.size() <= packet.size() && output->flow.remote != stranger));
      return output;
    };
    const IpEndpoint home = IpEndpoint::of({ipv4(11, 0, 0, 1), static_cast<uint16_t>(member.member.id)});
    if (action == 0) {
      check(!send(stranger, bytes));
    } else if (action == 1) {
      if (const auto answer = send(home, member.bind(Bytes(8))))
        send(home, member.bind(member.read_cookie(answer->packet)));
    } else if (action == 2 && bytes.empty()) {
      relay.remove(member.member.id);
    } else {
      send(home, member.request(static_cast<room::UdpType>(action - 2), bytes));
    }
  }
}

Bytes sample(Random& random) {
  Bytes script;
  for (size_t i = random.between(1, 12); i > 0; --i) {
    script.insert(script.end(), {random.pick<uint8_t>({0, 1, 1, 2, 3, 5, 5}), random.byte()});
    append_counted(script, test::join({Bytes{random.byte(4)}, random.bytes(random.below(60))}));
  }
  return script;
}

const Target kTarget("udp_relay", body, sample);

}  // namespace
}  // namespace relan::fuzz::udp_relay_fuzz
