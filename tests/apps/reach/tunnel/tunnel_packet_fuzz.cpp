// Packets from someone who lacks the secret must get no answer from a host, and open no session. Whatever an
// authenticated guest puts in a DATA packet must be harmless too.
#include "apps/reach/tunnel/host.h"
#include "platform/tls/digest.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::tunnel_packet_fuzz {
namespace {

void body(ByteView input) {
  if (input.size() > tunnel::Session::kMaxDatagram) return;
  Random random(1);
  std::vector<Bytes> sent;
  const tunnel::Setup setup{
      room::RoomSecret(test::noise(room::RoomSecret::kSize)), [&](MutableBytes bytes) { random.fill(bytes); },
      link::sha1, [&](const tunnel::Path& /*path*/, ByteView packet) { sent.push_back(test::copy(packet)); }};
  const tunnel::Path path{0, IpEndpoint::of({ipv4(11, 0, 0, 1), 1})};
  tunnel::Host host(setup, {});
  check(!host.handle_packet(path, input, {}) && sent.empty() && host.sessions().empty());

  const tunnel::Initiator guest(setup, 1);
  check(!guest.finish(input) && !guest.is_knock(input));
  host.handle_packet(path, guest.hello(), {});
  const tunnel::TransportKeys keys = guest.finish(sent.at(0)).value();
  const Bytes header = test::hex("13 00 00 00 01 00 00 00 00 00 00 00 00");
  Bytes packet = test::join({header, input, Bytes(crypto::kTagSize)});
  crypto::seal(keys.to_responder, 0, {}, MutableBytes(packet).subspan(header.size()));
  const auto received = host.handle_packet(path, packet, {});
  check(!received || std::ranges::equal(received->datagram.data, input.subspan(3)));
  check(host.sessions().front().is_confirmed() == !input.empty());
  host.run({});
  host.flush({});
}

Bytes sample(Random& random) {
  const auto first = random.pick<uint8_t>({0, 1, 2, 3, 0x10, 0x11, 0x12, 0x13, 'd'});
  return test::join({{&first, 1}, random.bytes(random.pick<size_t>({1, tunnel::kProbeSize - 1, 100}))});
}

const Target kTarget("tunnel_packet", body, sample);

}  // namespace
}  // namespace relan::fuzz::tunnel_packet_fuzz
