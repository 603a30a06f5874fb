// Fuzzes both ends of a QUIC connection, at each stage of the handshake and after it. The input is a script
// that mixes forged packets with real traffic and with calls on streams.
#include "apps/reach/quic/connection.h"
#include "core/bytes/reader.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::quic_connection_fuzz {
namespace {

using quic::Connection;

enum Action : uint8_t { kForge, kForgePadded, kForgeFrames, kDeliver, kLose, kWait, kWrite, kEnd, kActions };

struct End {
  Connection connection;
  std::vector<quic::StreamId> held;
  uint8_t forged_number = 100;
};

void drain(End& from, End* to, Time now) {
  for (size_t count = 0; const auto packet = from.connection.poll_packet(now); ++count) {
    check(!packet->empty() && packet->size() <= quic::kMaxPacket && count < 10'000);
    if (to != nullptr) to->connection.handle_packet(*packet, now);
  }
  while (const auto id = from.connection.accept()) from.held.push_back(*id);
  check(from.held.size() <= Connection::kMaxStreams);
}

void use_stream(End& end, bool write, uint8_t choice) {
  Connection& connection = end.connection;
  if (end.held.empty() || choice % 8 == 0) {
    if (const auto id = connection.open()) end.held.push_back(*id);
  }
  if (end.held.empty()) return;
  const quic::StreamId id = end.held[choice % end.held.size()];
  connection.consume(id, std::min<size_t>(connection.peek(id).size(), choice));
  if (write) return connection.write(id, Bytes(std::min(connection.space(id), size_t{choice} * 40)));
  if ((choice & 0x40) != 0) connection.finish(id);
  if ((choice & 0x80) == 0) return;
  connection.close(id);
  std::erase(end.held, id);
}

void forge(End& end, int action, ByteView bytes, Time now) {
  Bytes packet(bytes.begin(), bytes.end());
  if (action == kForgeFrames) packet = test::join({Bytes{0x41, 0, end.forged_number++}, bytes});
  if (action == kForgePadded) packet.resize(quic::kMaxPacket);
  end.connection.handle_packet(packet, now);
}

void body(ByteView input) {
  Random random(1);
  const auto fill = [&](MutableBytes out) { random.fill(out); };
  Time now;
  End client{{Connection::Role::kClient, fill, now}};
  End server{{Connection::Role::kServer, fill, now}};
  Reader script(input);
  for (int flight = 0, flights = script.u8() % 6; flight < flights; ++flight) {
    now += std::chrono::milliseconds(10);
    drain(flight % 2 == 0 ? client : server, flight % 2 == 0 ? &server : &client, now);
  }
  while (script.remaining() > 0) {
    const uint8_t code = script.u8();
    End& end = code % 2 == 0 ? client : server;
    const int action = code / 2 % kActions;
    if (action <= kForgeFrames) {
      forge(end, action, script.bytes(script.u8()), now);
    } else if (action <= kLose) {
      drain(end, action == kLose ? nullptr : &end == &client ? &server : &client, now);
    } else if (action == kWait) {
      now += Duration(int64_t{1} << script.u8() % 24);
    } else {
      use_stream(end, action == kWrite, script.u8());
    }
  }
}

// Returns a frame type and small numbers, which are well-formed fields of many frames.
Bytes frame(Random& random) {
  Bytes bytes{random.byte(0x1F)};
  for (size_t count = random.between(3, 5); count > 0; --count) bytes.push_back(random.byte(5));
  return bytes;
}

Bytes sample(Random& random) {
  Bytes script{random.byte()};
  for (size_t steps = random.below(40); steps > 0; --steps) {
    const uint8_t action = random.byte(kActions);
    script.push_back(static_cast<uint8_t>(action * 2 + random.byte(2)));
    if (action == kForge) {  // a Handshake packet
      append_counted(script, test::join({Bytes{0xE0, 0, 0, 0, 1, 0, 0, 20, random.byte(4)}, frame(random)}));
    } else if (action == kForgePadded) {  // an Initial packet
      append_counted(script, test::join({Bytes{0xC0, 0, 0, 0, 1, 0, 0, 0, 30, random.byte(4)},
                                         random.one_in(2) ? Bytes{6, 0, 1, 1} : frame(random)}));
    } else if (action == kForgeFrames) {
      append_counted(script, frame(random));
    } else if (action >= kWait) {
      script.push_back(random.byte());
    }
  }
  return script;
}

const Target kTarget("connection", body, sample);

}  // namespace
}  // namespace relan::fuzz::quic_connection_fuzz
