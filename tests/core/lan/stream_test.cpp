// Streams between relan members.
#include <gtest/gtest.h>

#include "support/sim_member.h"

namespace relan::test::stream_test {
namespace {

using namespace std::chrono_literals;
using lan::Streams;
using State = Streams::State;
using Socket = SimMember::Socket;

class Stream : public testing::TestWithParam<bool> {
 protected:
  // Ann's end and Bob's.
  std::pair<Socket&, Socket&> open(uint16_t source_port = 1000) {
    Socket& near = ann.connect(source_port, {bob.address(), 80});
    room.settle();
    return {near, bob.sockets.at(bob.sockets.size() - 1)};
  }

  Streams::Error connect_error(uint16_t source_port, Ipv4 to) {
    return std::get<Streams::Error>(ann.stack().connect(source_port, {to, 80}, room.now()));
  }

  SimRoom room{{.stock_relay = GetParam()}};
  SimMember& ann = add_member(room, "ann");
  SimMember& bob = add_member(room, "bob");
};

INSTANTIATE_TEST_SUITE_P(On, Stream, testing::Bool(),
                         [](const auto& test) { return test.param ? "StockRelay" : "OurRelay"; });

TEST_P(Stream, CarriesBytesBothWaysAtOnce) {
  const auto [near, far] = open();
  EXPECT_EQ(bob.streams().key(far.id), (Streams::Key{.peer = 0, .remote_port = 1000, .local_port = 80}));
  ann.write(near, noise(3 * kMiB, 1));
  bob.write(far, noise(2 * kMiB, 2));
  room.run_for(2s);
  EXPECT_TRUE(far.received == noise(3 * kMiB, 1));
  EXPECT_TRUE(near.received == noise(2 * kMiB, 2));
  EXPECT_EQ(ann.stack().drops().summary() + bob.stack().drops().summary(), "");
}

TEST_P(Stream, MarksUrgentBytesUpToALimitAndLosesNone) {
  constexpr size_t kCount = lan::UrgentMarks::kMaxMarks + 3;
  const auto [near, far] = open();
  bob.set_reading(far, false);
  ann.write(near, bytes_of("abc"));
  for (size_t i = 0; i < kCount; ++i) {
    ann.streams().write_urgent(near.id, '!', room.now());
    room.settle();
  }
  EXPECT_EQ(bob.streams().urgent_marks(far.id).first(), 3U);
  EXPECT_EQ(bob.dropped(lan::Drop::kUrgentMark), 3U);
  bob.set_reading(far, true);
  EXPECT_EQ(text_of(far.received), "abc" + std::string(kCount, '!'));
  EXPECT_EQ(bob.streams().urgent_marks(far.id).first(), std::nullopt);
}

TEST_P(Stream, IsRefusedByAClose) {
  bob.answer = SimMember::Answer::kRefuse;
  Socket& near = ann.connect(1000, {bob.address(), 80});
  EXPECT_EQ(ann.state(near), State::kConnecting);
  EXPECT_EQ(ann.streams().writable(near.id), 0U);
  room.settle();
  EXPECT_EQ(ann.state(near), State::kRefused);
  EXPECT_EQ(bob.streams().count(), 0U);
}

TEST_P(Stream, StillReceivesAfterAHalfClose) {
  const auto [near, far] = open();
  ann.write(near, bytes_of("request"));
  ann.finish(near);
  EXPECT_EQ(ann.streams().writable(near.id), 0U);
  room.settle();
  EXPECT_EQ(text_of(far.received), "request");
  EXPECT_TRUE(bob.streams().peer_finished(far.id));
  EXPECT_FALSE(ann.streams().peer_finished(near.id));

  bob.write(far, noise(kMiB));
  bob.finish(far);
  room.run_for(1s);
  bob.close(far);
  room.settle();
  EXPECT_TRUE(near.received == noise(kMiB));
  EXPECT_TRUE(ann.streams().peer_finished(near.id));
  EXPECT_EQ(ann.state(near), State::kOpen);
}

TEST_P(Stream, FreesItsPortsWhenBothHaveFinished) {
  const auto [near, far] = open();
  EXPECT_EQ(connect_error(1000, bob.address()), Streams::Error::kInUse);
  ann.finish(near);
  bob.finish(far);
  room.settle();

  const auto [second_near, second_far] = open();
  ann.close(near);
  bob.close(far);
  ann.write(second_near, bytes_of("again"));
  room.settle();
  EXPECT_EQ(text_of(second_far.received), "again");
  EXPECT_TRUE(far.received.empty());
}

TEST_P(Stream, AResetFollowsTheBytesBeforeIt) {
  const auto [near, far] = open();
  bob.set_reading(far, false);
  ann.write(near, bytes_of("last words"));
  ann.close(near);
  room.settle();
  EXPECT_EQ(bob.state(far), State::kReset);
  EXPECT_EQ(bob.streams().writable(far.id), 0U);
  EXPECT_EQ(text_of(bob.streams().unread(far.id)), "last words");
}

TEST_P(Stream, IsResetAtBothEndsWhenOneLosesItsSeat) {
  const auto [near, far] = open();
  auto& cat = add_member(room, "cat");
  Socket& other = ann.connect(1000, {cat.address(), 80});
  bob.answer = SimMember::Answer::kIgnore;
  const auto [connecting, incoming] = open(1001);
  bob.vanish();
  room.settle();
  EXPECT_EQ(ann.state(near), State::kReset);
  // A relan relay holds the membership for longer than the connect timeout.
  EXPECT_EQ(ann.state(connecting), GetParam() ? State::kReset : State::kTimedOut);
  EXPECT_EQ(bob.state(far), State::kReset);
  EXPECT_EQ(bob.state(incoming), State::kReset);
  EXPECT_EQ(ann.state(other), State::kOpen);
}

TEST_P(Stream, DoesNotPassToWhoeverInheritsTheAddress) {
  const auto [near, far] = open();
  bob.vanish();
  room.settle();
  auto& heir = add_member(room, "heir");
  Socket& fresh = ann.connect(1000, {heir.address(), 80});
  ann.close(near);
  room.settle();
  EXPECT_EQ(heir.address(), bob.address());
  EXPECT_EQ(ann.state(fresh), State::kOpen);
  EXPECT_EQ(heir.state(heir.sockets.at(0)), State::kOpen);
}

TEST_P(Stream, ToAnAbsentAddressFailsAtOnce) {
  for (const Ipv4 to : {ipv4(10, 0, 0, 3), ann.address(), lan::kSubnetBroadcast, ipv4(192, 0, 2, 1)}) {
    EXPECT_EQ(connect_error(1000, to), Streams::Error::kUnreachable) << to_string(to);
  }
}

TEST_P(Stream, TimesOutAfter21SecondsAndTellsThePeer) {
  bob.answer = SimMember::Answer::kIgnore;
  const Time start = room.now();
  Socket& near = ann.connect(1000, {bob.address(), 80});
  ASSERT_TRUE(room.run_until([&] { return ann.state(near) != State::kConnecting; }));
  EXPECT_EQ(ann.state(near), State::kTimedOut);
  EXPECT_EQ(room.now() - start, 21s);
  room.settle();
  EXPECT_EQ(bob.state(bob.sockets.at(0)), State::kReset);
}

TEST_P(Stream, ThatIsOpenNeverTimesOut) {
  const auto [near, far] = open();
  room.run_for(2min);
  EXPECT_EQ(ann.state(near), State::kOpen);
  EXPECT_EQ(bob.state(far), State::kOpen);
}

TEST_P(Stream, OpensWhenBothEndsConnectAtOnce) {
  Socket& near = ann.connect(1, {bob.address(), 2});
  Socket& far = bob.connect(2, {ann.address(), 1});
  ann.write(near, noise(200 * kKiB));
  room.run_for(1s);
  EXPECT_TRUE(far.received == noise(200 * kKiB));
  EXPECT_EQ(ann.streams().count() + bob.streams().count(), 2U);
}

TEST_P(Stream, AStalledReaderStopsItsSenderAndNoOtherStream) {
  const auto [near, far] = open();
  const auto [other_near, other_far] = open(1001);
  bob.set_reading(far, false);
  ann.write(near, noise(6 * kMiB));
  ann.write(other_near, noise(kMiB));
  room.run_for(1min);
  EXPECT_EQ(bob.streams().unread(far.id).size(), Streams::kFirstWindow);
  EXPECT_EQ(near.unsent.size(), 6 * kMiB - Streams::kFirstWindow);
  EXPECT_EQ(other_far.received.size(), kMiB);

  bob.set_reading(far, true);
  room.run_for(5s);
  EXPECT_TRUE(far.received == noise(6 * kMiB));
}

TEST_P(Stream, ManyStalledReadersShareOneBoundedPool) {
  const Bytes data(48 * kKiB);
  for (uint16_t port = 0; port < 300; ++port) ann.connect(port, {bob.address(), 80});
  room.settle();
  for (Socket& socket : bob.sockets) bob.set_reading(socket, false);
  for (Socket& socket : ann.sockets) ann.write(socket, data);
  room.run_for(5s);

  size_t held = 0;
  for (const Socket& socket : bob.sockets) held += bob.streams().unread(socket.id).size();
  EXPECT_GT(held, Streams::kWindowPool);
  EXPECT_LE(held, 300 * Streams::kBaseWindow + Streams::kWindowPool);

  for (Socket& socket : bob.sockets) bob.close(socket);
  room.settle();
  const auto [near, far] = open();
  EXPECT_EQ(ann.streams().writable(near.id), Streams::kFirstWindow);
}

TEST_P(Stream, CountIsLimited) {
  for (uint16_t port = 0; port < Streams::kMaxStreamsPerPeer; ++port) ann.connect(port, {bob.address(), 80});
  EXPECT_EQ(connect_error(1000, bob.address()), Streams::Error::kTooMany);
  room.settle();
  ann.close(ann.sockets.front());
  bob.close(bob.sockets.front());
  const auto [near, far] = open();
  EXPECT_EQ(ann.state(near), State::kOpen);
}

}  // namespace
}  // namespace relan::test::stream_test
