// Relay messages that parse must survive re-encoding, and no sequence of messages may corrupt the roster.
#include "core/bytes/reader.h"
#include "core/room/room_client.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::room_client_fuzz {
namespace {

void check_round_trips(ByteView message) {
  if (const auto welcome = room::parse_welcome(message)) {
    check(room::parse_welcome(encode(*welcome)) == welcome);
  }
  if (const auto member = room::parse_join(message)) {
    check(room::parse_join(encode_join(*member, true)) == member);
  }
  if (const auto resume = room::parse_resume(message))
    check(room::parse_resume(encode(*resume).view()) == resume);
  if (const auto data = room::parse_data(message, room::Direction::kToClient)) {
    check(std::ranges::equal(data->payload, message.subspan(message.front() == 0x10 ? 2 : 3)));
  }
}

void check_event(const room::RoomClient& client, const room::Event& event) {
  const room::Roster& roster = client.roster();
  if (const auto* data = std::get_if<room::Data>(&event)) check(roster.contains(data->peer));
  if (const auto* joined = std::get_if<room::Joined>(&event)) check(roster.contains(joined->member.index));
  if (const auto* left = std::get_if<room::Left>(&event)) check(!roster.may_contain(left->index));
  check(!roster.may_contain(client.index()) && !roster.may_contain(room::kEveryone));
  check(roster.unidentified() < room::kMaxMembers);

  std::array<bool, 256> seen{};
  for (const room::Member& member : roster.members()) {
    check(roster.contains(member.index) && !std::exchange(seen[member.index], true));
  }
}

// The input is a list of length-prefixed messages. It is also tried as one message, to reach a long WELCOME.
void body(ByteView input) {
  check_round_trips(input);
  room::RoomClient client;
  Time now(std::chrono::hours(1));
  for (Reader script(input); script.remaining() > 0;) {
    const ByteView message = script.bytes(script.u8());
    check_round_trips(message);
    if (client.ends_membership(message)) client.reset();
    const auto event = client.handle_message(message, now);
    if (event && !std::holds_alternative<room::MembershipEnded>(*event)) check_event(client, *event);

    client.send(static_cast<room::Class>(message.size() % 3), room::kEveryone, {}, message, now);
    if (message.size() % 7 == 0 && client.ticket()) client.begin_resume(true);
    now += std::chrono::milliseconds(100);
    while (client.poll_message(now)) check(client.unacknowledged() <= input.size() * 20);
    check(client.next_deadline() > now);
  }
}

Bytes sample(Random& random) {
  room::Welcome welcome{.index = random.byte(6), .count = static_cast<uint8_t>(random.between(1, 6))};
  if (random.one_in(2)) {
    welcome.extensions = {.epoch = random.next()};
    if (random.one_in(2)) welcome.extensions->ticket = {.hold = std::chrono::seconds(30)};
    for (size_t i = 1; i < welcome.count; ++i) {
      welcome.extensions->members.push_back({random.byte(8), random.one_in(2), random.byte()});
    }
    if (welcome.count <= 3 && random.one_in(2)) {
      welcome.extensions->keyed = {std::vector<room::Prekey>(welcome.count - 1U)};
      if (random.one_in(2)) welcome.extensions->keyed->udp = {random.next(), {.port = 9000}};
    }
  }
  Bytes script;
  append_counted(script, encode(welcome));
  for (size_t i = random.below(20); i > 0; --i) {
    const Bytes start = {random.pick<uint8_t>({0x02, 0x03, 0x07, 0x08, 0x10, 0x11}), random.byte(8),
                         random.byte(8)};
    append_counted(script, test::join({start, random.bytes(random.below(4))}));
    if (random.one_in(4)) append_counted(script, room::encode_ack(random.byte(4)).view());
  }
  return script;
}

const Target kTarget("room_client", body, sample);

}  // namespace
}  // namespace relan::fuzz::room_client_fuzz
