// Fuzzes a member of a keyed room with what its relay can do: invent room messages, and repeat, alter or
// withhold real ones. The member must accept only what its peer sent, once, and reliable messages with no
// gap.
#include <set>

#include "support/fuzz_target.h"
#include "support/keyed_player.h"

namespace relan::fuzz::keyed_link_fuzz {
namespace {

enum class Step : uint8_t { kSend, kInvent, kRepeat, kAlter, kWithhold, kWait, kCount };

// A payload is its lane (class and destination) and its number in that lane.
void check_received(const test::KeyedPlayer& player, const std::array<uint8_t, 6>& sent) {
  const bool has_rejoined = std::ranges::count(player.events, "entered") > 1;
  std::set<Bytes> seen;
  std::array<std::optional<uint8_t>, 6> last;
  for (const auto& message : player.received) {
    check(message.payload.size() == 2);
    const uint8_t lane = message.payload[0];
    const uint8_t number = message.payload[1];
    check(lane < sent.size() && number < sent[lane] &&
          message.message_class == static_cast<room::Class>(lane / 2));
    if (has_rejoined) continue;
    check(seen.insert(message.payload).second);
    check(message.message_class == room::Class::kDatagram || !last[lane] || number == *last[lane] + 1);
    last[lane] = number;
  }
}

// The input is a script. Each step is an action, an argument and length-prefixed bytes.
void body(ByteView input) {
  test::KeyedRoom keyed;
  test::KeyedPlayer& alice = keyed.add(test::Nat::kNoUdp);
  test::KeyedPlayer& bob = keyed.add(test::Nat::kNoUdp);
  check(keyed.room.run_until(
      [&] { return bob.transport.in_room() && !alice.transport.roster().members().empty(); }));
  std::array<uint8_t, 6> sent{};
  Reader script(input);
  for (int steps = 0; steps < 100 && script.remaining() > 0; ++steps) {
    const auto step = static_cast<Step>(script.u8() % static_cast<uint8_t>(Step::kCount));
    const uint8_t argument = script.u8();
    const ByteView bytes = script.bytes(script.u8());
    Bytes earlier = bob.link_input[bob.link_input.size() - 1 - argument % bob.link_input.size()];
    if (const uint8_t lane = argument % 6; step == Step::kSend)
      alice.send(static_cast<room::Class>(lane / 2), lane % 2 == 0 ? 1 : room::kEveryone,
                 Bytes{lane, sent[lane]++});
    if (step == Step::kAlter)
      earlier[Reader(bytes).u8() % earlier.size()] ^= static_cast<uint8_t>(bytes.size());
    if (step == Step::kInvent) bob.injected.push_back(test::copy(bytes));
    if (step == Step::kRepeat || step == Step::kAlter) bob.injected.push_back(earlier);
    if (step == Step::kWithhold)
      bob.drops_input = [left = argument % 3](ByteView) mutable { return left-- > 0; };
    keyed.room.run_for(std::chrono::milliseconds(step == Step::kWait ? 10 * argument : 15));
    bob.injected.clear();
  }
  check_received(bob, sent);
}

Bytes sample(Random& random) {
  Bytes script;
  for (size_t i = random.between(1, 20); i > 0; --i) {
    script.push_back(random.one_in(2) ? 0 : random.byte(static_cast<size_t>(Step::kCount)));
    script.push_back(random.byte(12));
    const Bytes start{random.pick<uint8_t>({0x11, 0x11, 0x02, 0x07}), random.byte(3), 0,
                      static_cast<uint8_t>(0xD0 + random.byte(11))};
    append_counted(script, test::join({start, random.bytes(random.below(60))}));
  }
  return script;
}

const Target kTarget("keyed_link", body, sample);

}  // namespace
}  // namespace relan::fuzz::keyed_link_fuzz
