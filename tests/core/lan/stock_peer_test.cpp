// The exact bytes of LAN frames, tested against scripted peers: OpenNFSPU, and peers that misbehave.
#include "support/stock_peer.h"

#include <gtest/gtest.h>

#include "support/sim_member.h"

namespace relan::test::stock_peer_test {
namespace {

using namespace std::chrono_literals;
using lan::Drop;
using State = lan::Streams::State;

// OpenNFSPU's vectors, between A (10.0.0.1, port 9400) and B (10.0.0.2, port 49152).
constexpr const char* kBroadcast = "ff ff ff ff 50 00 50 00 00 6e 66 73 35 2d 30 00";
constexpr const char* kUdp = "0a 00 00 01 24 b8 c0 00 00 68 69";
constexpr const char* kSyn = "0a 00 00 01 24 b8 c0 00 01";
constexpr const char* kSynAck = "0a 00 00 02 c0 00 24 b8 02";
constexpr const char* kRefusal = "0a 00 00 02 c0 00 24 b8 05";
constexpr const char* kData = "0a 00 00 01 24 b8 c0 00 03 00 02 68 69";
constexpr const char* kFin = "0a 00 00 01 24 b8 c0 00 04";
constexpr const char* kSapQuery = "ff ff ff ff 04 52 c0 00 06 00 01 08 be";
constexpr const char* kPing = "0a 00 00 02 00 00 00 00 07 01 00 00 00 61 62";
constexpr const char* kPingReply = "0a 00 00 01 00 00 00 00 08 01 00 00 00 61 62";

constexpr Endpoint kA{ipv4(10, 0, 0, 1), 9400};
constexpr Endpoint kB{ipv4(10, 0, 0, 2), 49152};

std::string relay_name(const testing::TestParamInfo<bool>& test) {
  return test.param ? "StockRelay" : "OurRelay";
}

// A frame from B to A's port, from its kind onwards.
Bytes to_a(std::string_view rest, ByteView data = {}) {
  return join({hex("0a 00 00 01 24 b8 c0 00"), hex(rest), data});
}

TEST(LanFrame, CarriesTheSapVectors) {
  const Bytes query = hex(kSapQuery);
  const lan::Frame frame = lan::parse_frame(query).value();
  EXPECT_EQ(frame.header, (lan::Header{kLimitedBroadcast, 0x0452, 0xC000, lan::Kind::kIpx}));
  EXPECT_EQ(spaced(frame.data), "00 01 08 be");

  const Bytes answer = join({hex("0a 00 00 02 c0 00 04 52 06 00 02 08 be 47"), Bytes(47),
                             hex("00 00 00 00 00 00 0a 00 00 01 c0 00 00 01")});
  const lan::Header header{kB.address, 0xC000, 0x0452, lan::Kind::kIpx};
  EXPECT_EQ(lan::parse_frame(answer).value().header, header);
  EXPECT_EQ(lan::parse_frame(answer).value().data.size(), 66U);
  EXPECT_EQ(spaced(lan::encode(header).view()), spaced(ByteView(answer).first(9)));
}

TEST(LanFrame, HasAHeaderAndAtMostWhatAStockPeerCanRead) {
  EXPECT_FALSE(lan::parse_frame(Bytes(8)));
  EXPECT_TRUE(lan::parse_frame(Bytes(9)));
  EXPECT_TRUE(lan::parse_frame(Bytes(9 + 65525)));
  EXPECT_FALSE(lan::parse_frame(Bytes(9 + 65526)));
}

class WeAreA : public testing::TestWithParam<bool> {
 protected:
  WeAreA() { room.settle(); }

  // Returns the frames that B has received once the room is idle.
  Lines received() {
    room.settle();
    return b.take_frames();
  }

  SimMember::Socket& accept(std::string_view window = "") {
    b.send(join({hex(kSyn), hex(window)}));
    received();
    return a.sockets.at(a.sockets.size() - 1);
  }

  SimRoom room{{.stock_relay = GetParam()}};
  SimMember& a = add_member(room, "ann");
  StockPeer& b = room.add<StockPeer>();
};

INSTANTIATE_TEST_SUITE_P(On, WeAreA, testing::Bool(), relay_name);

TEST_P(WeAreA, DatagramsAndEcho) {
  a.send(0x5000, {kLimitedBroadcast, 0x5000}, hex("6e 66 73 35 2d 30 00"));
  EXPECT_EQ(received(), Lines{kBroadcast});
  a.stack().send_echo(kB.address, hex("01 00 00 00 61 62"), room.now());
  EXPECT_EQ(received(), Lines{kPing});
  b.send(kUdp);
  b.send(kPingReply);
  room.settle();
  EXPECT_EQ(a.datagrams.at(0).from, kB);
  EXPECT_EQ(a.datagrams.at(0).to, kA);
  EXPECT_EQ(text_of(a.datagrams.at(0).data), "hi");
  EXPECT_EQ(spaced(a.echo_replies.at(0).data), "01 00 00 00 61 62");
  EXPECT_EQ(a.stack().send_echo(kB.address, Bytes(4 + 257), room.now()), lan::LanStack::Sent::kTooLarge);
}

TEST_P(WeAreA, AcceptingAStream) {
  for (const char* frame : {kSyn, kSyn, kData, kFin, kFin}) b.send(frame);
  EXPECT_EQ(received(), Lines{kSynAck});
  ASSERT_EQ(a.sockets.size(), 1U);
  EXPECT_EQ(spaced(a.sockets[0].received), "00 02 68 69");
  EXPECT_TRUE(a.streams().peer_finished(a.sockets[0].id));
  a.finish(a.sockets[0]);
  a.close(a.sockets[0]);
  EXPECT_EQ(received(), Lines{"0a 00 00 02 c0 00 24 b8 04"});
}

TEST_P(WeAreA, RefusingAStream) {
  a.answer = SimMember::Answer::kRefuse;
  b.send(kSyn);
  EXPECT_EQ(received(), Lines{kRefusal});
}

TEST_P(WeAreA, APeerThatBelievesInAnUnknownStreamIsReset) {
  for (const char* rest : {"04", "05", "0a 00 00 10 00"}) b.send(to_a(rest));
  EXPECT_EQ(received(), Lines{});
  for (const char* rest : {"02", "02 00 00 10 00", "03 68"}) b.send(to_a(rest));
  EXPECT_EQ(received(), Lines(3, kRefusal));
  EXPECT_EQ(a.dropped(Drop::kUnknownStream), 3U);
}

TEST_P(WeAreA, PortsCanBeUsedAgainAfterAStockClose) {
  auto& first = accept();
  b.send(kFin);
  auto& second = accept();
  EXPECT_EQ(a.state(first), State::kReset);
  a.close(first);
  b.send(kData);
  EXPECT_EQ(received(), Lines{});
  EXPECT_EQ(second.received.size(), 4U);
}

TEST_P(WeAreA, AStockStreamHasNoWindowAndGetsNoCredit) {
  auto& socket = accept();
  for (int i = 0; i < 80; ++i) b.send(to_a("03", Bytes(65525)));
  room.run_for(1s);
  EXPECT_EQ(received(), Lines{});
  EXPECT_EQ(socket.received.size(), 80U * 65525);

  a.write(socket, Bytes(100 * kKiB));
  size_t total = 0;
  for (const std::string& frame : received()) total += lan::parse_frame(hex(frame)).value().data.size();
  EXPECT_EQ(total, 100 * kKiB);
}

TEST_P(WeAreA, AStockStreamThatIsNotReadIsResetAtALimit) {
  auto& socket = accept();
  a.set_reading(socket, false);
  for (int i = 0; i < 65; ++i) b.send(to_a("03", Bytes(65525)));
  room.run_for(1s);
  EXPECT_EQ(received(), Lines{kRefusal});
  EXPECT_EQ(a.state(socket), State::kReset);
  EXPECT_EQ(a.streams().unread(socket.id).size(), 64U * 65525);
  EXPECT_EQ(a.dropped(Drop::kStreamOverrun), 1U);

  a.close(socket);
  auto& next = accept();
  b.send(to_a("03", Bytes(65525)));
  EXPECT_EQ(received(), Lines{});
  EXPECT_EQ(next.received.size(), 65525U);
}

TEST_P(WeAreA, WindowAndCreditOnTheWire) {
  b.send(to_a("01 00 00 00 02"));
  EXPECT_EQ(received(), Lines{"0a 00 00 02 c0 00 24 b8 02 00 00 80 00"});
  a.write(a.sockets.at(0), hex("01 02 03 04 05"));
  EXPECT_EQ(received(), Lines{"0a 00 00 02 c0 00 24 b8 03 01 02"});
  b.send(to_a("0a 00 00 00 01"));
  EXPECT_EQ(received(), Lines{"0a 00 00 02 c0 00 24 b8 03 03"});

  // The credit is the consumed quarter of the window, doubled because the reader keeps up.
  b.send(to_a("03", Bytes(8 * kKiB)));
  EXPECT_EQ(received(), Lines{"0a 00 00 02 c0 00 24 b8 0a 00 00 40 00"});
}

TEST_P(WeAreA, APeerThatOverrunsItsWindowIsReset) {
  auto& socket = accept("00 00 10 00");
  a.set_reading(socket, false);
  b.send(to_a("03", Bytes(lan::Streams::kFirstWindow)));
  EXPECT_EQ(received(), Lines{});
  b.send(to_a("03 00"));
  EXPECT_EQ(received(), Lines{kRefusal});
  EXPECT_EQ(a.dropped(Drop::kStreamOverrun), 1U);
}

TEST_P(WeAreA, OnePeerCannotTakeEveryStream) {
  for (uint16_t port = 0; port < 600; ++port) {
    b.send(lan::encode({kA.address, 1, port, lan::Kind::kSyn}).view());
  }
  room.settle();
  EXPECT_EQ(a.sockets.size(), lan::Streams::kMaxStreamsPerPeer);
  EXPECT_EQ(a.dropped(Drop::kTooManyStreams), 600 - lan::Streams::kMaxStreamsPerPeer);
  auto& cat = add_member(room, "cat");
  auto& socket = cat.connect(1, kA);
  room.settle();
  EXPECT_EQ(cat.state(socket), State::kOpen);
}

TEST_P(WeAreA, ProvokedAnswersCannotFillOurQueue) {
  a.wire().up.set_stalled(true);
  const Bytes frame = hex(kData);
  for (int i = 0; i < 60000; ++i) {
    a.stack().handle_event(transport::Message{.from = {.member = {.index = 1}}, .payload = frame},
                           room.now());
  }
  EXPECT_LT(a.transport().backlog(), lan::LanContext::kMaxBacklogForReplies + 100);
  EXPECT_GT(a.dropped(Drop::kLinkBacklog), 0U);
}

TEST_P(WeAreA, BadFramesAreCountedAndNotAnswered) {
  const std::vector<std::pair<Bytes, Drop>> cases = {
      {{}, Drop::kMalformedFrame},
      {to_a(""), Drop::kMalformedFrame},
      {to_a("00", Bytes(65526)), Drop::kMalformedFrame},
      {to_a("07 01 00 00"), Drop::kMalformedFrame},
      {to_a("09 01 03 61 2e 62"), Drop::kMalformedFrame},
      {to_a("0b e0 00 00"), Drop::kMalformedFrame},
      {to_a("0b 0a 00 00 01 68"), Drop::kMalformedFrame},
      {hex("ff ff ff ff 24 b8 c0 00 01"), Drop::kMalformedFrame},
      {hex("ff ff ff ff 00 00 00 00 07 01 00 00 00"), Drop::kMalformedFrame},
      {to_a("00", Bytes(65508)), Drop::kTooLarge},
      {to_a("07", Bytes(4 + 65508)), Drop::kTooLarge},
      {to_a("0e"), Drop::kUnknownKind},
      {hex("ff ff ff ff 00 00 00 00 ff"), Drop::kUnknownKind},
      {hex("0a 00 00 07 24 b8 c0 00 00"), Drop::kForAnotherMember},
      {hex("02 78 00 00 00 b8 01 75 9b"), Drop::kOtherProtocol},
      {to_a("0c"), Drop::kMalformedFrame},
      {to_a("0d"), Drop::kMalformedFrame},
      {to_a("0d 00 68"), Drop::kMalformedFrame},
      {hex("ff ff ff ff 24 b8 c0 00 0d 01"), Drop::kMalformedFrame},
  };
  lan::Drops expected;
  for (const auto& [frame, drop] : cases) {
    b.send(frame);
    expected.add(drop);
    EXPECT_EQ(received(), Lines{});
    ASSERT_EQ(a.stack().drops().summary(), expected.summary()) << spaced(frame).substr(0, 50);
  }
  EXPECT_TRUE(a.datagrams.empty() && a.sockets.empty());
}

TEST_P(WeAreA, IpxKeepsItsPacketTypeOnlyAmongThoseWhoKnowOfIt) {
  auto& cat = add_member(room, "cat");
  b.send(hex(kSapQuery));
  b.send(to_a("0c 04 68"));
  received();
  using Packets = decltype(a.ipx);
  EXPECT_EQ(a.ipx, (Packets{{0, hex("00 01 08 be")}, {4, hex("68")}}));

  cat.ipx.clear();
  a.stack().send_ipx(1, {kB.address, 2}, 4, hex("68"), room.now());
  a.stack().send_ipx(1, {kLimitedBroadcast, 2}, 4, hex("69"), room.now());
  EXPECT_EQ(received(), (Lines{"0a 00 00 02 00 02 00 01 06 68", "ff ff ff ff 00 02 00 01 06 69"}));
  EXPECT_EQ(cat.ipx, (Packets{{GetParam() ? 0 : 4, hex("69")}}));
}

TEST_P(WeAreA, SpxHasPortsOfItsOwnAndWrapsAStreamsFrames) {
  accept();
  b.send(to_a("0d 01"));
  EXPECT_EQ(received(), Lines{"0a 00 00 02 c0 00 24 b8 0d 02"});
  EXPECT_EQ(a.sockets.size(), 2U);
}

TEST_P(WeAreA, AMixedRoomHearsASubnetBroadcastOnce) {
  auto& cat = add_member(room, "cat");
  a.send(1, {lan::kSubnetBroadcast, 2}, hex("68"));
  EXPECT_EQ(received(), Lines{"ff ff ff ff 00 02 00 01 00 68"});
  ASSERT_EQ(cat.datagrams.size(), 1U);
  // Without unicast, everyone has to get the form that the stock peer knows.
  EXPECT_EQ(cat.datagrams[0].to.address, GetParam() ? kLimitedBroadcast : lan::kSubnetBroadcast);

  b.send("0a 00 00 ff 00 02 00 01 00 69");
  room.settle();
  EXPECT_EQ(a.datagrams.size(), 1U);
  EXPECT_EQ(cat.datagrams.size(), 2U);
}

TEST_P(WeAreA, AMixedRoomKeepsMulticastFromAStockPeer) {
  auto& cat = add_member(room, "cat");
  a.send(1, {ipv4(224, 0, 0, 251), 2}, hex("68"));
  EXPECT_EQ(received(), GetParam() ? Lines{"ff ff ff ff 00 02 00 01 0b e0 00 00 fb 68"} : Lines{});
  EXPECT_EQ(cat.datagrams.size(), 1U);
}

class WeAreB : public testing::TestWithParam<bool> {
 protected:
  Lines received() {
    room.settle();
    return a.take_frames();
  }

  SimRoom room{{.stock_relay = GetParam()}};
  StockPeer& a = room.add<StockPeer>();
  SimMember& b = add_member(room, "bob");
};

INSTANTIATE_TEST_SUITE_P(On, WeAreB, testing::Bool(), relay_name);

TEST_P(WeAreB, DatagramsAndEcho) {
  EXPECT_EQ(a.take_hellos(), Lines{"ff ff ff ff 00 00 00 00 09 01 03 62 6f 62"});
  b.send(kB.port, kA, bytes_of("hi"));
  a.send(kBroadcast);
  a.send(kPing);
  EXPECT_EQ(received(), (Lines{kUdp, kPingReply}));
  EXPECT_EQ(b.datagrams.at(0).from, (Endpoint{kA.address, 0x5000}));
  EXPECT_EQ(b.datagrams.at(0).to, (Endpoint{kLimitedBroadcast, 0x5000}));
  EXPECT_EQ(spaced(b.datagrams.at(0).data), "6e 66 73 35 2d 30 00");
}

TEST_P(WeAreB, OpeningAStream) {
  auto& socket = b.connect(kB.port, kA);
  b.write(socket, hex("00 02 68 69"));
  b.finish(socket);
  EXPECT_EQ(received(), Lines{kSyn});
  a.send(kSynAck);
  EXPECT_EQ(received(), (Lines{kData, kFin}));
}

TEST_P(WeAreB, BeingRefused) {
  auto& socket = b.connect(kB.port, kA);
  EXPECT_EQ(received(), Lines{kSyn});
  a.send(kRefusal);
  room.settle();
  EXPECT_EQ(b.state(socket), State::kRefused);
  b.close(socket);
  EXPECT_EQ(received(), Lines{});
}

TEST_P(WeAreB, LeftoversOfAnEarlierStreamDoNotReachANewOne) {
  auto& socket = b.connect(kB.port, kA);
  for (const char* frame : {"0a 00 00 02 c0 00 24 b8 03 ee", "0a 00 00 02 c0 00 24 b8 04", kSynAck}) {
    a.send(frame);
  }
  room.settle();
  EXPECT_EQ(b.state(socket), State::kOpen);
  EXPECT_TRUE(socket.received.empty());
  EXPECT_FALSE(b.streams().peer_finished(socket.id));
}

}  // namespace
}  // namespace relan::test::stock_peer_test
