// Measures the CPU cost of one Lockstep frame at one of eight players: all inputs, the frame, its hash, and
// the hash batches. The baseline passes the same messages through a queue and sums them.
#include "core/netcode/lockstep.h"

#include <cstdio>
#include <list>

#include "core/room/payloads.h"
#include "platform/os/event_loop.h"

namespace {

using namespace relan;

constexpr uint8_t kPlayers = 8;
constexpr uint32_t kFrames = 100'000;

// All messages sent so far, in order. Each player has its own read position.
struct Room {
  struct Message {
    room::Index from;
    room::Index to;
    size_t start;
    size_t size;
  };

  void add(room::Index from, room::Index to, ByteView payload) {
    messages.push_back({from, to, bytes.size(), payload.size()});
    bytes.insert(bytes.end(), payload.begin(), payload.end());
  }

  [[nodiscard]] ByteView payload(const Message& message) const {
    return ByteView(bytes).subspan(message.start, message.size);
  }

  std::vector<Message> messages;
  Bytes bytes;
  Time now{std::chrono::hours(1)};
};

struct Player final : transport::PeerSender {
  Player(Room& shared, room::Index own)
      : room(shared),
        index(own),
        match(*this, {{.max_players = kPlayers, .start_with = kPlayers, .delay = 3}}) {
    transport::RoomEntered entered{.index = own, .extended = true};
    for (uint8_t other = 0; other < kPlayers; ++other) {
      if (other != own)
        entered.peers.push_back({other + 1U, {.index = other, .tag = room::payload::kLockstep}});
    }
    match.handle_room_entered(entered);
  }

  bool send(room::Class /*message_class*/, room::Index to, ByteView payload) override {
    room.add(index, to, payload);
    return true;
  }
  [[nodiscard]] size_t backlog() const override { return 0; }
  [[nodiscard]] Time now() const override { return room.now; }
  uint32_t random() override { return index + 1U; }

  void tick() {
    for (; place < room.messages.size(); ++place) {
      const Room::Message message = room.messages[place];
      if (message.from == index || (message.to != room::kEveryone && message.to != index)) continue;
      const ByteView payload = room.payload(message);
      input.assign(payload.begin(), payload.end());
      match.handle_data(message.from, input);
    }
    match.handle_timeout();
    while (const auto number = match.wanted_input()) match.give_input(std::array{*number / 8 + index});
    if (match.ready() == 0) return;
    match.take_frame(frame);
    match.give_hash(frame.number + frame.inputs[7][0]);
  }

  Room& room;
  room::Index index;
  netcode::Lockstep match;
  size_t place = 0;
  Bytes input;
  netcode::InputFrame frame;
};

double microseconds_a_frame(Time start) {
  return static_cast<double>((os::clock_now() - start).count()) / kFrames / kPlayers;
}

}  // namespace

int main() {
  Room room;
  std::list<Player> players;
  for (uint8_t index = 0; index < kPlayers; ++index) players.emplace_back(room, index);
  Time start = os::clock_now();
  for (uint32_t tick = 0; players.back().match.next_frame() < kFrames; ++tick) {
    require(tick < 2 * kFrames);
    room.now += Duration(16'667);
    for (Player& player : players) player.tick();
  }
  const double ours = microseconds_a_frame(start);
  for (const Player& player : players) require(!player.match.desync_detector().desync());

  start = os::clock_now();
  Room again;
  uint32_t sum = 0;
  for (const Room::Message& message : room.messages) {
    again.add(message.from, message.to, room.payload(message));
    for (int reader = 1; reader < (message.to == room::kEveryone ? kPlayers : 2); ++reader) {
      for (const uint8_t byte : again.payload(again.messages.back())) sum = sum * 31 + byte;
    }
  }
  const double floor = microseconds_a_frame(start);
  std::printf("lockstep %.2f us a frame, yardstick %.2f us, ratio %.1f (sum %u)\n", ours, floor, ours / floor,
              sum);
}
