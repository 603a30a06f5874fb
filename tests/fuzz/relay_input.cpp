// Whatever some clients send, and however they stall or vanish, the others hear a coherent room.
#include "fuzz/target.h"
#include "room/client.h"
#include "support/bare_relay.h"
#include "wire/reader.h"

namespace relan::fuzz {
namespace {

using test::BareRelay;

enum class Step : uint8_t { kMessage, kBytes, kReconnect, kBlock, kRead, kWait, kCount };

struct Peer {
  BareRelay::Client* port = nullptr;
  room::Client listener;
};

void reconnect(BareRelay& relay, Peer& peer, bool extended) {
  if (peer.port != nullptr) peer.port->disconnect();
  peer.port = &relay.connect(extended ? "/room?relan=1" : "/room");
  peer.listener.reset();
}

// A client gives no event for data from an absent member, or for a JOIN or LEAVE out of turn.
void listen(Peer& peer) {
  Bytes bytes = peer.port->read_bytes();
  MutableBytes input = bytes;
  ws::Decoder decoder(ws::Decoder::Role::kClient, kKiB);
  while (const auto message = decoder.next(input)) {
    if (message->opcode != ws::Opcode::kBinary) continue;
    const bool understood = peer.listener.handle_message(message->payload).has_value();
    check(understood || peer.listener.state() == room::Client::State::kRoomFull);
  }
  check(decoder.error() == ws::CloseCode::kNone);
}

// A script of steps: what to do, to whom, and counted bytes.
void body(ByteView input) {
  BareRelay relay({.max_peers = 4, .max_message = 200, .max_queue_bytes = 1000, .max_queue_messages = 12});
  std::array<Peer, 5> peers;
  for (size_t i = 0; i < peers.size(); ++i) reconnect(relay, peers[i], i != 1);

  for (Reader script(input); script.remaining() > 0;) {
    const auto step = static_cast<Step>(script.u8() % static_cast<uint8_t>(Step::kCount));
    Peer& peer = peers[script.u8() % peers.size()];
    const ByteView bytes = script.bytes(script.u8());
    switch (step) {
      case Step::kMessage: peer.port->send(bytes); break;
      case Step::kBytes: peer.port->send_bytes(test::copy(bytes)); break;
      case Step::kReconnect: reconnect(relay, peer, bytes.size() % 2 == 0); break;
      case Step::kBlock: peer.port->set_blocked(true); break;
      case Step::kRead: listen(peer); break;
      default: relay.wait(std::chrono::milliseconds(200) * bytes.size());
    }
    if (bytes.size() % 3 == 0) relay.relay().poll_port();
  }

  for (Peer& peer : peers) {
    listen(peer);
    if (peer.port->state() != room::Port::State::kOpen) continue;
    const room::Roster& roster = peer.listener.roster();
    check(roster.members().size() + roster.unidentified() + 1 == relay.relay().member_count());
  }
  for (Peer& peer : peers) peer.port->disconnect();
  check(relay.relay().member_count() == 0 && relay.relay().room_count() == 0);
  check(relay.relay().poll_port() == nullptr && relay.relay().next_deadline() == kNever);
}

Bytes sample(Random& random) {
  Bytes script;
  for (size_t i = random.between(1, 50); i > 0; --i) {
    const uint8_t step = random.one_in(2) ? 0 : random.byte(static_cast<size_t>(Step::kCount));
    Bytes bytes = {0x11, random.byte(3), random.one_in(2) ? room::kEveryone : random.byte(5)};
    if (random.one_in(3)) bytes = {0x10};
    bytes = test::join({bytes, random.bytes(random.below(60))});
    if (static_cast<Step>(step) == Step::kBytes) {
      bytes = test::client_frame(random.pick<uint8_t>({0x82, 0x82, 0x02, 0x80, 0x88, 0x89, 0x8A}), bytes);
    }
    script.insert(script.end(), {step, random.byte()});
    append_counted(script, bytes);
  }
  return script;
}

const Target kTarget("relay_input", body, sample);

}  // namespace
}  // namespace relan::fuzz
