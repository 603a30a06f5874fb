// Fuzzes DatagramRouter with what a peer that has the keys can send, and with raw UDP packets. The router's
// traffic must stay bounded, and only an address that has answered a probe may get more than probes.
#include "core/paths/datagram_router.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::peer_packets_fuzz {
namespace {

using paths::SealedType;

enum class Step : uint8_t { kRaw, kUdpFrames, kLinkFrames, kProbe, kAddresses, kPong, kSend, kWait, kCount };

constexpr size_t kProbePacketSize = 2 + paths::kSealedOverhead + 34;

class PeerSocket final : public link::UdpSocket {
 public:
  std::optional<Packet> receive() override {
    if (!std::exchange(has_input_, false)) return std::nullopt;
    return Packet{peer, input_};
  }

  bool send(const IpEndpoint& to, ByteView packet) override {
    check(packet.size() <= room::kMaxUdpPacket && to.is_unicast() && ++sent < 100'000);
    const bool is_probe =
        packet.size() == kProbePacketSize && packet[2] == static_cast<uint8_t>(SealedType::kProbe);
    check(to == peer || to == relay || is_probe);
    if (to == peer && is_probe) last_probe = test::copy(packet.subspan(2));
    return true;
  }

  std::vector<IpEndpoint> local_addresses() override { return {}; }

  void deliver(Bytes packet) {
    input_ = std::move(packet);
    has_input_ = true;
  }

  IpEndpoint peer = IpEndpoint::of({ipv4(11, 0, 0, 2), 5000});
  IpEndpoint relay = IpEndpoint::of({ipv4(11, 0, 0, 1), 9000});
  Bytes last_probe;
  size_t sent = 0;

 private:
  Bytes input_;
  bool has_input_ = false;
};

Bytes without_pong(ByteView probe) {
  Bytes copy = test::copy(probe);
  if (copy.size() >= 16) std::fill_n(copy.begin() + 8, 8, 0);
  return copy;
}

// The input is a script. Each step is an action and length-prefixed bytes.
void body(ByteView input) {
  const crypto::Key key(test::noise(32));
  PeerSocket socket;
  room::Drops drops;
  const auto discard = [](room::Index, ByteView, Time) { return true; };
  paths::DatagramRouter router({.socket = &socket,
                                .offer = room::UdpOffer{1, socket.relay},
                                .drops = &drops,
                                .send_datagram = discard,
                                .send_addresses = discard});
  Time now(std::chrono::hours(1));
  router.add_peer(1, key);
  router.set_receive_key(1, key);
  router.handle_link(true, {}, now);
  ByteQueue buffer;
  uint64_t counter = 0;
  const auto send_direct = [&](SealedType type, ByteView plain) {
    socket.deliver(test::join({test::hex("05 01"), paths::seal(key, {type, counter++}, {plain}, buffer)}));
  };
  for (Reader script(input); script.remaining() > 0;) {
    const auto step = static_cast<Step>(script.u8() % static_cast<uint8_t>(Step::kCount));
    const ByteView bytes = script.bytes(script.u8());
    const Bytes padded = test::join({bytes, Bytes(bytes.size() == 9 ? paths::kFragmentSize : 0)});
    if (step == Step::kRaw) socket.deliver(test::copy(bytes));
    if (step == Step::kUdpFrames) send_direct(SealedType::kUdpFrames, padded);
    if (step == Step::kLinkFrames)
      router.handle_link_message(1, paths::seal(key, {SealedType::kLinkFrames, counter++}, {padded}, buffer),
                                 now);
    // A real peer cannot guess the id of a probe that went elsewhere, and a fuzzer's comparison hints could.
    if (step == Step::kProbe) send_direct(SealedType::kProbe, without_pong(bytes));
    if (step == Step::kAddresses) router.handle_addresses(1, bytes, now);
    if (step == Step::kPong && !socket.last_probe.empty()) {
      const ByteView ping = paths::open(key, socket.last_probe, buffer).value().first(8);
      send_direct(SealedType::kProbe, test::join({Bytes(8), ping, Bytes(IpEndpoint::kWireSize)}));
    }
    if (step == Step::kSend) router.send(1, {Bytes(bytes.size() * bytes.size() / 4)}, now);
    now += std::chrono::milliseconds(step == Step::kWait ? 20 * bytes.size() : 3);
    while (const auto received = router.poll(now))
      check(received->from == 1 && received->datagram.size() <= paths::kMaxFragments * paths::kFragmentSize);
    router.flush(now);
    router.flush(now);  // the first may have scheduled new probes
    check(router.next_deadline() > now);
    check(router.path_to(1, now).loss.value_or(0) <= 1 && router.nat().kind <= paths::NatKind::kNoUdp);
  }
}

Bytes sample_frames(Random& random) {
  const uint8_t fragments = random.pick<uint8_t>({1, 1, 2, 3});
  const paths::DataFrame frame{random.byte(20), random.byte(fragments), fragments};
  if (frame.fragment + 1 < fragments) return test::copy(frame.header(paths::kFragmentSize).view());
  return test::join({paths::AckFrame{random.below(6), random.next()}.encode().view(), frame.header(3).view(),
                     random.bytes(3)});
}

Bytes sample(Random& random) {
  Bytes script;
  for (size_t i = random.between(1, 40); i > 0; --i) {
    const auto step = static_cast<Step>(random.below(static_cast<size_t>(Step::kCount)));
    Bytes bytes = test::join({Bytes{random.byte(6), 1}, random.bytes(random.below(100))});
    if (step == Step::kUdpFrames || step == Step::kLinkFrames) bytes = sample_frames(random);
    if (step == Step::kAddresses)
      bytes = test::join(
          {Bytes{random.byte(2), 1}, IpEndpoint::of({{random.byte() * 0x01010101U}, 7}).encode().view()});
    script.push_back(static_cast<uint8_t>(step));
    append_counted(script, bytes);
  }
  return script;
}

const Target kTarget("peer_packets", body, sample);

}  // namespace
}  // namespace relan::fuzz::peer_packets_fuzz
