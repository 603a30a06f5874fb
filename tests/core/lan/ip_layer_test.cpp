// IPv6, the TTL and "port unreachable" between members that have an IpLayer, and beside members that do not.
#include "core/lan/ip_layer.h"

#include <gtest/gtest.h>

#include "core/diagnostics/packet_info.h"
#include "support/sim_member.h"
#include "support/stock_peer.h"

namespace relan::test::ip_layer_test {
namespace {

using Sent = lan::LanStack::Sent;
using Type = lan::IpPacket::Type;

constexpr lan::Ipv6 kAllNodes{0xFF, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
constexpr lan::IpHeader kToAllNodes{.to = lan::kSubnetBroadcast, .ipv6 = true, .group = kAllNodes};

class IpMember : public SimMember {
 public:
  IpMember(SimRoom& room, std::string name) : SimMember(room, std::move(name)), sim_(room) {
    stack().announce_full_ip();
  }

  Sent send_ip(const lan::IpPacket& packet) { return layer.send(packet, sim_.now()); }
  // Returns a line for each packet since the last call: "TYPE SOURCE PORT > DESTINATION PORT ttl TTL SIZE".
  Lines take_packets() { return std::exchange(packets_, {}); }

  lan::IpLayer layer{stack(), [this](const lan::IpPacket& packet) { packets_.push_back(describe(packet)); }};

 private:
  static std::string describe(const lan::IpPacket& packet) {
    constexpr std::array kTypes{"udp ", "unreachable ", "request ", "reply "};
    const lan::IpHeader& ip = packet.ip;
    const auto end = [&](Ipv4 four, const lan::Ipv6& six, uint16_t port) {
      return (ip.ipv6 ? lan::ipv6_text(six) : to_string(four)) + " " + std::to_string(port);
    };
    return kTypes.at(static_cast<size_t>(packet.type)) + end(ip.from, ip.ipv6_source(), packet.source_port) +
           " > " + end(ip.to, ip.ipv6_destination(), packet.destination_port) + " ttl " +
           std::to_string(ip.effective_ttl()) + " " + std::to_string(packet.data.size());
  }

  SimRoom& sim_;
  Lines packets_;
};

class FullIp : public testing::TestWithParam<bool> {
 protected:
  IpMember& add(std::string name) {
    auto& member = room.add<IpMember>(std::move(name));
    room.settle();
    return member;
  }

  SimRoom room{{.stock_relay = GetParam()}};
  IpMember& ann = add("ann");
  IpMember& bob = add("bob");
};

INSTANTIATE_TEST_SUITE_P(On, FullIp, testing::Bool(),
                         [](const auto& test) { return test.param ? "StockRelay" : "OurRelay"; });

TEST_P(FullIp, AUnicastReachesOneMemberFromTheSendersOwnAddress) {
  IpMember& cat = add("cat");
  ann.send_ip({Type::kUdp, {.from = cat.address(), .to = bob.address(), .ipv6 = true}, 5, 6, noise(3)});
  room.settle();
  EXPECT_EQ(bob.take_packets(), Lines{"udp fe80::aff:fe00:1 5 > fe80::aff:fe00:2 6 ttl 64 3"});
  EXPECT_EQ(cat.take_packets(), Lines{});
}

TEST_P(FullIp, TheLargestMulticastReachesEveryoneElseWithItsHopLimit) {
  IpMember& cat = add("cat");
  lan::IpHeader ip = kToAllNodes;
  ip.ttl = 255;
  EXPECT_EQ(ann.send_ip({Type::kUdp, ip, 5, 6, noise(65507)}), Sent::kQueued);
  EXPECT_EQ(ann.send_ip({Type::kUdp, ip, 5, 6, noise(65508)}), Sent::kTooLarge);
  room.settle();
  for (IpMember* member : {&bob, &cat})
    EXPECT_EQ(member->take_packets(), Lines{"udp fe80::aff:fe00:1 5 > ff02::1 6 ttl 255 65507"});
  EXPECT_EQ(ann.take_packets(), Lines{});
}

TEST_P(FullIp, OnlyAnUnusualTtlNeedsTheNewFrame) {
  const Ipv4 group = ipv4(224, 0, 0, 251);
  ann.send_ip({.ip = {.to = bob.address(), .ttl = 64}});
  ann.send_ip({.ip = {.to = group, .ttl = 1}});
  ann.send_ip({.ip = {.to = bob.address(), .ttl = 1}});
  ann.send_ip({.ip = {.to = group, .ttl = 64}});
  room.settle();
  EXPECT_EQ(bob.datagrams.size(), 2U);
  EXPECT_EQ(bob.take_packets(),
            (Lines{"udp 10.0.0.1 0 > 10.0.0.2 0 ttl 1 0", "udp 10.0.0.1 0 > 224.0.0.251 0 ttl 64 0"}));
}

TEST_P(FullIp, AMemberWithoutTheLayerGetsEachIpv4DatagramOnceAndNothingElse) {
  SimMember& old = add_member(room, "old");
  for (const Ipv4 to : {old.address(), kLimitedBroadcast, lan::kSubnetBroadcast, ipv4(239, 1, 2, 3)}) {
    ann.send_ip({.ip = {.to = to, .ttl = 255}});
    room.settle();
    const auto received = std::exchange(old.datagrams, {});
    ASSERT_EQ(received.size(), 1U);
    EXPECT_EQ(received[0].to.address, to);
  }
  // A stock relay delivers one form to everyone.
  EXPECT_EQ(bob.take_packets().size(), GetParam() ? 0U : 3U);
  EXPECT_EQ(bob.datagrams.size(), GetParam() ? 3U : 0U);

  EXPECT_EQ(ann.send_ip({.ip = kToAllNodes}), Sent::kQueued);
  EXPECT_EQ(ann.send_ip({.ip = {.to = old.address(), .ipv6 = true}}), Sent::kUnreachable);
  EXPECT_EQ(ann.send_ip({Type::kPortUnreachable, {.to = old.address()}}), Sent::kUnreachable);
  EXPECT_EQ(std::get<lan::Streams::Error>(ann.layer.connect(1, {old.address(), 1}, room.now())),
            lan::Streams::Error::kUnreachable);
  room.settle();
  EXPECT_EQ(bob.take_packets().size(), 1U);
  EXPECT_EQ(ann.dropped(lan::Drop::kPeerLacksIp), 3U);
  EXPECT_EQ(
      old.datagrams.size() + old.dropped(lan::Drop::kUnknownKind) + old.dropped(lan::Drop::kMalformedFrame),
      0U);
}

TEST_P(FullIp, PortUnreachableIsLimitedForEachPeer) {
  IpMember& cat = add("cat");
  for (int i = 0; i < 100; ++i) ann.send_ip({Type::kPortUnreachable, {.to = bob.address()}, 5, 6});
  ann.send_ip({Type::kPortUnreachable, {.to = cat.address()}, 5, 6});
  room.settle();
  EXPECT_EQ(bob.take_packets().size(), 20U);
  EXPECT_EQ(ann.dropped(lan::Drop::kIcmpRate), 80U);
  EXPECT_EQ(cat.take_packets(), Lines{"unreachable 10.0.0.1 5 > 10.0.0.3 6 ttl 64 0"});
  ann.send_ip({Type::kPortUnreachable, {.to = bob.address()}, 5, 6});
  room.settle();
  EXPECT_EQ(bob.take_packets().size(), 1U);
}

TEST_P(FullIp, StreamsOfBothFamiliesCanHaveTheSamePorts) {
  SimMember::Socket& four = ann.connect(5, {bob.address(), 6});
  SimMember::Socket& six = ann.sockets.emplace_back(
      SimMember::Socket{std::get<lan::StreamId>(ann.layer.connect(5, {bob.address(), 6}, room.now()))});
  room.settle();
  ann.write(four, noise(100'000, 4));
  ann.write(six, noise(100'000, 6));
  ASSERT_EQ(bob.sockets.size(), 2U);
  ASSERT_TRUE(room.run_until(
      [&] { return bob.sockets[0].received.size() + bob.sockets[1].received.size() == 200'000; }));
  EXPECT_TRUE(bob.sockets[0].received == noise(100'000, 4) && !bob.streams().key(bob.sockets[0].id).ipv6);
  EXPECT_TRUE(bob.sockets[1].received == noise(100'000, 6) && bob.streams().key(bob.sockets[1].id).ipv6);
}

TEST_P(FullIp, FramesThatBreakTheRulesAreCounted) {
  auto& rogue = room.add<StockPeer>();
  room.settle();
  const std::string to_ann = "0a 00 00 01 00 06 00 05 ";
  const std::string to_group = "0a 00 00 ff 00 06 00 05 0e ";
  const Lines frames{to_ann + "0e",                 // no flags
                     to_ann + "0e 40",              // no TTL
                     to_ann + "0e 84 86 00 00 00",  // an unknown type
                     to_ann + "0e 01 45",           // an error with a quote of the sender's
                     to_ann + "0e 02 00 00 00 00",  // an echo in IPv4
                     to_ann + "0e 82 00",           // an echo without an id
                     to_ann + "0f 00",              // not a stream's kind
                     to_group + "00 0a 00 00 01",   // not a group
                     to_group + "01 e0 00 00 01",   // an error for a group
                     to_group + "80 " + spaced(lan::link_local_of(bob.address())),  // not a group
                     to_group + "80 ff 01 " + spaced(Bytes(14, 1)),          // a group within one machine
                     to_group + "83 " + spaced(kAllNodes) + " 00 00 00 00",  // a reply for a group
                     "ff ff ff ff 00 06 00 05 0e 00",
                     "ff ff ff ff 00 06 00 05 0f 01"};
  for (const std::string& frame : frames) rogue.send(frame);
  rogue.send(to_group + "c0 ff " + spaced(kAllNodes) + " 68 69");
  room.settle();
  EXPECT_EQ(ann.dropped(lan::Drop::kMalformedFrame), frames.size());
  EXPECT_EQ(ann.take_packets(), Lines{"udp fe80::aff:fe00:3 5 > ff02::1 6 ttl 255 2"});
  EXPECT_TRUE(ann.sockets.empty());
}

TEST(FullIpBesideAStockPeer, TheStockPeerGetsOnlyTheBroadcastAndTheWatcherSeesEachPacketOnce) {
  SimRoom room;
  auto& ann = room.add<IpMember>("ann");
  room.settle();
  auto& stock = room.add<StockPeer>();
  add_member(room, "old");
  Lines seen;
  ann.stack().set_watcher([&](Ipv4 from, const lan::Frame& frame, ByteView body, Time) {
    seen.push_back(diagnostics::PacketInfo::of(from, true, frame, body).value().trace(1, {}));
  });
  ann.send_ip({Type::kUdp, {.to = lan::kSubnetBroadcast, .ttl = 9}, 5, 6, hex("61")});
  ann.send_ip({Type::kUdp, kToAllNodes, 5, 6, hex("62")});
  room.settle();
  EXPECT_EQ(stock.take_frames(), Lines{"ff ff ff ff 00 06 00 05 00 61"});
  EXPECT_EQ(seen, (Lines{"0.000 out UDP 10.0.0.1:5 > 10.0.0.255:6 1 bytes",
                         "0.000 out UDP [fe80::aff:fe00:1]:5 > [ff02::1]:6 1 bytes"}));
}

TEST(Ipv6Text, ShortensTheFirstOfTheLongestRunsOfZeros) {
  EXPECT_EQ(lan::ipv6_text({}), "::");
  EXPECT_EQ(lan::ipv6_text({0xFF, 2}), "ff02::");
  EXPECT_EQ(lan::ipv6_text({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}), "::1");
  EXPECT_EQ(lan::ipv6_text({0, 1, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 3, 0, 0}), "1::2:0:0:3:0");
  EXPECT_EQ(lan::ipv6_text({0, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 4, 0x10, 0}), "1:0:2:0:3:0:4:1000");
}

}  // namespace
}  // namespace relan::test::ip_layer_test
