// Checks that, for any input, the gateway sends only well-formed packets from nodes that it assigned.
#include "core/bytes/reader.h"
#include "support/fuzz_target.h"
#include "support/sim_gateway.h"

namespace relan::fuzz::ipx_gateway_fuzz {
namespace {

constexpr uint8_t kClients = 4;
constexpr uint8_t kRemoveClient = 0x80;

// The input is a sequence of steps: a byte that selects the client, then a length-prefixed datagram.
void body(ByteView input) {
  test::SimRoom room;
  auto& dos = room.add<test::SimGateway>();
  for (Reader script(input); script.remaining() > 0;) {
    const uint8_t choice = script.u8();
    dos.send_from(choice % kClients, script.bytes(script.u8()));
    if (choice >= kRemoveClient) dos.remove(choice % kClients);
    room.settle();
  }
  check(dos.failures.empty() && dos.gateway().quiet_clients(kNever).size() <= kClients);
  for (const auto& [client, datagrams] : dos.received) {
    for (const Bytes& datagram : datagrams) {
      const auto packet = ipx::parse(datagram);
      check(packet && ipx::encode(*packet) == datagram);
      check(packet->from.node == 1 || packet->from.node >> 8 == 0x0A0000);
    }
  }
}

Bytes sample(Random& random) {
  Bytes script;
  for (size_t i = random.between(1, 12); i > 0; --i) {
    const auto node = random.pick<uint64_t>({0, 0, 0x0A000001, 0x0A000002, 0x7F000001, ipx::kEveryNode});
    const Bytes data = random.bytes(random.below(9));
    script.push_back(random.byte(kRemoveClient + 20));
    append_counted(script, ipx::encode({random.byte(), {0, node, 2}, {0, random.byte(), 2}, data}));
  }
  return script;
}

const Target kTarget("ipx_gateway", body, sample);

}  // namespace
}  // namespace relan::fuzz::ipx_gateway_fuzz
