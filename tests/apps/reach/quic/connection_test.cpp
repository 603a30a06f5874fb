#include "apps/reach/quic/connection.h"

#include <gtest/gtest.h>

#include "apps/reach/quic/network.h"
#include "core/bytes/writer.h"
#include "support/schedules.h"

namespace relan::test::quic_connection_test {
namespace {

using namespace quic_network;

// Opens a stream that both ends hold, with nothing left to read.
StreamId open_stream(Network& net) {
  std::optional<StreamId> id;
  require(net.run(30s, [&] { return (id = net.client.open()).has_value(); }));
  net.client.write(*id, bytes_of("x"));
  require(net.run(30s, [&] { return net.server.accept() == id; }));
  net.server.consume(*id, 1);
  return *id;
}

// Copies `data` from one end of a stream to the other, a step at a time.
struct Flow {
  bool step() {
    const size_t count = std::min(from.space(id), data.size() - written);
    from.write(id, data.subspan(written, count));
    written += count;
    const ByteView got = to.peek(id);
    require(got.size() <= data.size() - read);
    require(got.empty() || std::memcmp(got.data(), &data[read], got.size()) == 0);
    read += got.size();
    to.consume(id, got.size());
    return read == data.size();
  }

  Connection& from;
  Connection& to;
  StreamId id;
  ByteView data;
  size_t written = 0;
  size_t read = 0;
};

ByteView sample(size_t size) {
  static const Bytes kData = Random(1).bytes(10'000'000);
  return ByteView(kData).first(size);
}

// Returns the milliseconds that an upload takes.
int64_t upload(Network& net, StreamId id, size_t size) {
  const Time start = net.now;
  Flow flow{net.client, net.server, id, sample(size)};
  EXPECT_TRUE(net.run(60s, [&] { return flow.step(); }));
  return (net.now - start) / 1ms;
}

// Also proves that every earlier stream has returned its credit.
void expect_all_streams_free(Network& net) {
  net.wait(10s);
  for (size_t i = 0; i < Connection::kMaxStreams; ++i) ASSERT_TRUE(net.client.open()) << i;
  EXPECT_FALSE(net.client.open());
  EXPECT_FALSE(net.client.has_failed() || net.server.has_failed());
}

TEST(QuicConnection, SendsDataAfterOneRoundTrip) {
  Network net;
  EXPECT_FALSE(net.client.open());
  open_stream(net);
  EXPECT_LE(net.now, Time(121ms));
  EXPECT_FALSE(net.server.open());
}

TEST(QuicConnection, HasNoTimeoutAndNoTimerWhileIdle) {
  Network net({.loss_percent = 100});
  net.wait(20s);
  net.path = {};
  const StreamId id = open_stream(net);
  net.wait(10h);
  EXPECT_EQ(std::min(net.client.next_deadline(), net.server.next_deadline()), kNever);
  EXPECT_EQ(upload(net, id, 100), 40);
  net.wait(1s);
  net.client.write(id, sample(50));
  EXPECT_LE(net.client.poll_packet(net.now).value().size(), 50U + 8);
}

TEST(QuicConnection, CompletesTheHandshakeUnderHeavyLoss) {
  for (uint64_t seed = 0; seed < schedule_count(100); ++seed) {
    Network net({.loss_percent = 30, .jitter = 300ms, .duplicate_percent = 20}, seed);
    std::optional<StreamId> id;
    ASSERT_TRUE(net.run(1h, [&] { return (id = net.client.open()).has_value(); })) << seed;
    net.client.finish(*id);
    ASSERT_TRUE(net.run(1h, [&] { return net.server.accept() == id; })) << seed;
    net.wait(10s);
    ASSERT_FALSE(net.client.has_failed() || net.server.has_failed()) << seed;
  }
}

TEST(QuicConnection, KeepsDataIntactOnABadNetwork) {
  for (uint64_t seed = 0; seed < schedule_count(5); ++seed) {
    Network net({.loss_percent = 10, .megabits = 20, .jitter = 30ms, .duplicate_percent = 10}, seed);
    std::vector<Flow> flows;
    for (size_t i = 0; i < 3; ++i) {
      const StreamId id = open_stream(net);
      flows.push_back({net.client, net.server, id, sample(50'000).subspan(i)});
      flows.push_back({net.server, net.client, id, sample(50'000).subspan(i + 10)});
    }
    EXPECT_TRUE(net.run(60s, [&] { return std::ranges::count_if(flows, &Flow::step) == 6; })) << seed;
  }
}

TEST(QuicConnection, DeliversDataBeforeAFinishEvenAfterClose) {
  for (const bool client_writes : {true, false}) {
    Network net({.loss_percent = 20});
    const StreamId id = open_stream(net);
    Connection& writer = client_writes ? net.client : net.server;
    Connection& reader = client_writes ? net.server : net.client;
    writer.write(id, sample(16'000));
    writer.finish(id);
    writer.close(id);
    net.wait(10s);
    EXPECT_TRUE(std::ranges::equal(reader.peek(id), sample(16'000)));
    EXPECT_FALSE(reader.at_end(id));
    reader.consume(id, 16'000);
    EXPECT_TRUE(reader.at_end(id));
    reader.close(id);
    expect_all_streams_free(net);
  }
}

TEST(QuicConnection, AnswersAfterTheOtherEndHasFinished) {
  Network net;
  const StreamId id = open_stream(net);
  net.client.finish(id);
  ASSERT_TRUE(net.run(1s, [&] { return net.server.at_end(id); }));
  Flow answer{net.server, net.client, id, sample(30'000)};
  EXPECT_TRUE(net.run(1s, [&] { return answer.step(); }));
  EXPECT_FALSE(net.client.at_end(id));
}

TEST(QuicConnection, ResetEndsTheStreamAndDiscardsWhatTheOtherEndWrites) {
  Network net;
  const StreamId id = open_stream(net);
  net.server.close(id);
  ASSERT_TRUE(net.run(41ms, [&] { return net.client.at_end(id); }));
  net.client.write(id, sample(net.client.space(id)));
  net.wait(1s);
  EXPECT_GT(net.client.space(id), 0U);
  net.client.close(id);
  expect_all_streams_free(net);
}

// Writes to, finishes or closes one of `held`.
void act_at_random(Random& random, Connection& end, std::vector<StreamId>& held) {
  if (held.empty()) return;
  const size_t index = random.below(held.size());
  const StreamId id = held[index];
  end.consume(id, random.below(end.peek(id).size() + 1));
  if (random.one_in(2)) end.write(id, sample(std::min(end.space(id), random.below(3000))));
  if (random.one_in(4)) end.finish(id);
  if (!random.one_in(3)) return;
  end.close(id);
  std::erase(held, id);
}

TEST(QuicConnection, ReturnsStreamCreditAfterEveryOrderOfEndings) {
  for (uint64_t seed = 0; seed < schedule_count(3); ++seed) {
    Network net({.delay = 5ms, .loss_percent = 10, .jitter = 5ms, .duplicate_percent = 5}, seed);
    std::vector<StreamId> opened;
    std::vector<StreamId> accepted;
    size_t left = 150;
    const auto step = [&] {
      const auto id = left > 0 && net.random.one_in(3) ? net.client.open() : std::nullopt;
      if (id) opened.push_back(*id);
      if (id) --left;
      while (const auto next = net.server.accept()) accepted.push_back(*next);
      act_at_random(net.random, net.client, opened);
      act_at_random(net.random, net.server, accepted);
      return false;
    };
    for (int i = 0; i < 1000; ++i) net.run(i < 900 ? 10ms : 100ms, step);
    ASSERT_EQ(left + opened.size() + accepted.size(), 0U) << seed;
    expect_all_streams_free(net);
  }
}

TEST(QuicConnection, StopsTheWriterOfAnUnreadStreamOnly) {
  Network net({.delay = 1ms});
  const StreamId id = open_stream(net);
  EXPECT_LE(net.client.space(id), 256 * kKiB);
  Flow flow{net.client, net.server, id, sample(5 * kMiB)};
  net.run(2s, [&] {
    const size_t count = std::min(net.client.space(id), flow.data.size() - flow.written);
    net.client.write(id, flow.data.subspan(flow.written, count));
    flow.written += count;
    return false;
  });
  EXPECT_EQ(net.server.peek(id).size(), 4 * kMiB - 1);
  EXPECT_EQ(net.client.space(id), 0U);
  EXPECT_LE(upload(net, open_stream(net), 100), 1);
  EXPECT_TRUE(net.run(2s, [&] { return flow.step(); }));
}

TEST(QuicConnection, ResendsALostMessageSoon) {
  Network net;
  const StreamId id = open_stream(net);
  for (int i = 0; i < 20; ++i) {
    EXPECT_EQ(upload(net, id, 100), 40);
    net.wait(1s);
  }
  net.client.write(id, sample(100));
  ASSERT_TRUE(net.client.poll_packet(net.now));  // and lose the packet
  EXPECT_TRUE(net.run(140ms, [&] { return !net.server.peek(id).empty(); }));
}

TEST(QuicConnection, RecoversSoonAfterAnOutage) {
  for (const size_t size : {size_t{100}, size_t{1'000'000}}) {
    for (const Duration outage : {3500ms, 7000ms}) {
      Network net({.megabits = 10});
      Flow flow{net.client, net.server, open_stream(net), sample(size)};
      const auto step = [&] { return flow.step(); };
      if (size > 100) net.run(600ms, step);
      net.path.loss_percent = 100;
      net.run(outage, step);
      net.path.loss_percent = 0;
      const size_t before = flow.read;
      EXPECT_TRUE(net.run(500ms, [&] { return flow.step() || flow.read > before; })) << size;
      EXPECT_TRUE(net.run(2s, step)) << size;
    }
  }
}

TEST(QuicConnection, FillsALossyBottleneckAfterALongQuietTimeWithACoarseTimer) {
  Network net({.loss_percent = 2, .megabits = 50, .timer = 15'625us});
  const StreamId id = open_stream(net);
  for (int i = 0; i < 300; ++i) {
    upload(net, id, 100);
    net.wait(1s);
  }
  EXPECT_LT(upload(net, id, 10'000'000), 2600);  // the bottleneck alone takes 1600 ms
}

TEST(QuicConnection, KeepsTheQueueAtTheBottleneckShort) {
  Network net({.loss_percent = 1, .megabits = 20});
  EXPECT_LT(upload(net, open_stream(net), 10'000'000), 4800);  // the bottleneck alone takes 4000 ms
  std::vector<Duration>& delays = net.queue_delays;
  const auto median = delays.begin() + std::ssize(delays) / 2;
  std::nth_element(delays.begin(), median, delays.end());
  EXPECT_LT(*median / 1ms, 40);
}

TEST(QuicConnection, YieldsToDatagramsAndStillFillsALossyBottleneck) {
  for (const size_t megabits : {size_t{2}, size_t{20}}) {
    Network net({.loss_percent = 2, .megabits = megabits});
    Flow flow{net.client, net.server, open_stream(net), sample(megabits * 500'000)};
    EXPECT_TRUE(net.run(7s, [&] {  // the bottleneck alone takes 4 s
      net.client.yield_to_datagrams(net.now);
      return flow.step();
    }));
    std::ranges::sort(net.queue_delays);
    EXPECT_LT(net.queue_delays[net.queue_delays.size() * 95 / 100] / 1ms, 40) << megabits;
  }
}

TEST(QuicConnection, FailsBeforeTinyFragmentsUseUnboundedMemory) {
  Network net;
  open_stream(net);
  // Each byte costs ngtcp2 a block of 8 KiB. Closing a stream returns its credit, but not those blocks.
  uint32_t number = 50;
  uint16_t streams = 1;
  for (; streams < Connection::kMaxStreams && !net.server.has_failed(); ++streams) {
    for (uint32_t offset = 0; offset < 4 * kMiB; offset += 8192) {
      Writer<32> packet;
      packet.u8(0x43).u32(number++).u8(0x0E).u16(static_cast<uint16_t>(0x4000 | streams * 4));
      net.server.handle_packet(packet.u32(0x8000'0000 | offset).u8(1).u8(0).view(), net.now);
    }
    net.server.close(net.server.accept().value());
    net.now += 10ms;
    while (net.server.poll_packet(net.now)) continue;
  }
  EXPECT_TRUE(net.server.has_failed());
  EXPECT_EQ(streams, 9);  // eight streams of 4 MiB reach the limit
}

TEST(QuicConnection, FailsOnAnEarlyHandshakeDone) {
  Network net;
  net.server.handle_packet(net.client.poll_packet(net.now).value(), net.now);
  net.client.handle_packet(net.server.poll_packet(net.now).value(), net.now);
  for (uint8_t number = 0; number < 2; ++number) {
    net.client.handle_packet(Bytes{0x40, number, 0x1E, 0, 0, 0}, net.now);
  }
  EXPECT_TRUE(net.client.has_failed());
}

TEST(QuicConnection, FailsOnAnUnknownFrame) {
  Network net;
  const StreamId id = open_stream(net);
  net.server.handle_packet(Bytes{0x40, 50, 0x3F, 0, 0, 0}, net.now);
  EXPECT_TRUE(net.server.has_failed());
  EXPECT_FALSE(net.server.poll_packet(net.now));
  EXPECT_EQ(net.server.next_deadline(), kNever);
  net.server.close(id);
}

}  // namespace
}  // namespace relan::test::quic_connection_test
