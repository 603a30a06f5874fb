// Fuzzes Relay: however some clients send, stall, disconnect or resume, the others see a consistent room.
#include "core/bytes/reader.h"
#include "core/room/room_client.h"
#include "support/bare_relay.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::relay_input_fuzz {
namespace {

using test::BareRelay;

enum class Step : uint8_t { kMessage, kBytes, kReconnect, kResume, kFlush, kBlock, kRead, kWait, kCount };

struct Peer {
  BareRelay::Client* link = nullptr;
  room::RoomClient client;
  bool honest = true;  // has sent no ACK or RESUME except those that `client` generated
};

void reconnect(BareRelay& relay, Peer& peer, size_t kind) {
  if (peer.link != nullptr) peer.link->disconnect();
  peer.link = &relay.connect(std::array{"/room", "/room?relan=1", "/room?relan=1&hold=9"}.at(kind % 3));
  peer.client.reset();
}

// The old connection may be left open, as happens after a change of address.
void resume(BareRelay& relay, Peer& peer, size_t kind) {
  const auto& ticket = peer.client.ticket();
  if (!ticket) return;
  if (kind % 2 == 0) peer.link->disconnect();
  const room::JoinRequest request{.extended = true, .hold_seconds = 9, .resume = ticket->token};
  peer.link = &relay.connect(room::add_parameters("/room", request));
  if (peer.client.state() != room::RoomClient::State::kInRoom) peer.client.reset();
  peer.client.begin_resume(true);
  if (kind % 5 != 0) peer.link->send(peer.client.poll_message(relay.now()).value());
}

// RoomClient counts data from an absent member, and out-of-order membership events, as kUnknownMessage.
void receive(Peer& peer, Time now) {
  Bytes bytes = peer.link->read_bytes();
  MutableBytes input = bytes;
  websocket::Decoder decoder(websocket::Decoder::Role::kClient, kKiB);
  while (const auto message = decoder.next(input)) {
    if (message->opcode != websocket::Opcode::kBinary) continue;
    if (peer.client.ends_membership(message->payload)) peer.client.reset();
    peer.client.handle_message(message->payload, now);
  }
  check(decoder.error() == websocket::CloseCode::kNone);
  check(!peer.honest || peer.client.drops()[room::Drop::kUnknownMessage] == 0);
}

void send(Peer& peer, ByteView message, Time now) {
  const auto data = room::parse_data(message, room::Direction::kToRelay);
  if (data && peer.client.state() == room::RoomClient::State::kInRoom) {
    peer.client.send(data->message_class, data->peer, {}, data->payload, now);
  } else {
    peer.honest =
        peer.honest && !peer.client.ticket() && peer.client.state() == room::RoomClient::State::kInRoom;
    peer.link->send(message);
  }
}

void flush(Peer& peer, Time now) {
  while (const auto message = peer.client.poll_message(now)) peer.link->send(*message);
}

void check_end(BareRelay& relay, std::span<Peer> peers) {
  for (Peer& peer : peers) {
    receive(peer, relay.now());
    if (peer.link->state() != room::RelayConnection::State::kOpen || !peer.honest || peer.client.ticket())
      continue;
    const room::Roster& roster = peer.client.roster();
    check(roster.members().size() + roster.unidentified() + 1 == relay.relay().member_count());
  }
  relay.disconnect_all();
  relay.wait(std::chrono::seconds(10));
  room::Relay& core = relay.relay();
  check(core.member_count() + core.room_count() + core.hold_count() == 0);
  check(core.poll_ready() == nullptr && core.next_deadline() == kNever);
}

// The input is a script. Each step is an action, a peer and length-prefixed bytes.
void body(ByteView input) {
  BareRelay relay({.max_peers = 4,
                   .max_message = 200,
                   .max_queue_bytes = 1000,
                   .max_queue_messages = 12,
                   .max_queue_total = 2000,
                   .max_rate = 1000});
  std::array<Peer, 5> peers;
  for (size_t i = 0; i < peers.size(); ++i) {
    reconnect(relay, peers[i], i + 2);
    receive(peers[i], relay.now());
  }
  for (Reader script(input); script.remaining() > 0;) {
    const auto step = static_cast<Step>(script.u8() % static_cast<uint8_t>(Step::kCount));
    Peer& peer = peers[script.u8() % peers.size()];
    const ByteView bytes = script.bytes(script.u8());
    switch (step) {
      case Step::kMessage: send(peer, bytes, relay.now()); [[fallthrough]];
      case Step::kFlush: flush(peer, relay.now()); break;
      case Step::kBytes:
        peer.honest = false;
        peer.link->send_bytes(test::copy(bytes));
        break;
      case Step::kReconnect: reconnect(relay, peer, bytes.size()); break;
      case Step::kResume: resume(relay, peer, bytes.size()); break;
      case Step::kBlock: peer.link->set_blocked(true); break;
      case Step::kRead: receive(peer, relay.now()); break;
      default: relay.wait(std::chrono::milliseconds(200) * bytes.size());
    }
    if (bytes.size() % 3 == 0) relay.relay().poll_ready();
  }
  check_end(relay, peers);
}

Bytes sample(Random& random) {
  Bytes script;
  for (size_t i = random.between(1, 50); i > 0; --i) {
    const uint8_t step = random.one_in(2) ? 0 : random.byte(static_cast<size_t>(Step::kCount));
    Bytes bytes = {0x11, random.byte(3), random.one_in(2) ? room::kEveryone : random.byte(5)};
    if (random.one_in(3)) bytes = {random.pick<uint8_t>({0x10, 0x10, 0x10, 0x05, 0x06})};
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
}  // namespace relan::fuzz::relay_input_fuzz
